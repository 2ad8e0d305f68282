"""A shape made of two forms: a host, with everything beyond one plane taken from a guest.

A geometry code holds the host's form, the guest's, the graft's entries and the frame. The generator moves and scales
the guest until its cross-section lies on the host's. Places here are shares of a form's own box, from -0.5 to 0.5.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from scipy.ndimage import label, map_coordinates
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.models.box import FRAME_DIM

GRAFT_DIM = 6
ENTRIES = slice(-GRAFT_DIM - FRAME_DIM, -FRAME_DIM)  # of a geometry code
SECTION = 48  # points a side of a cross-section
SNUG = 0.08  # of the truncation: a point of one section that is this near to the other lies on it
OVERHANG = 0.55  # likewise: a ledge wider than this spoils a graft
FIRM = 0.75  # the least agreement of two sections that a generated graft may have
SWOLLEN = 1.45  # and the most by which its diagonal may exceed its host's
Distance = Callable[[Tensor], Tensor]  # one form's distances [N] at places [N, 3]


class Graft(NamedTuple):
    axis: int
    side: int  # 1 if the guest lies further along that axis than the host, else -1
    host_cut: float
    guest_cut: float
    length: float = 1  # of the guest's box along that axis, over the host's

    def entries(self) -> Tensor:
        """[GRAFT_DIM], of about unit scale. A shape with no graft has zeros."""
        direction = 2 * self.side * torch.eye(3)[self.axis]
        return torch.cat(
            [direction, torch.tensor([4 * self.host_cut, 4 * self.guest_cut, 2 * np.log(self.length)])]
        ).float()

    @staticmethod
    def of(entries: Tensor | np.ndarray) -> Graft | None:
        *direction, host_cut, guest_cut, length = entries.tolist()
        if not abs(direction[axis := int(np.abs(direction).argmax())]) > 1:
            return None
        cuts = np.clip([host_cut / 4, guest_cut / 4], -0.45, 0.45).tolist()
        return Graft(
            axis, int(np.sign(direction[axis])), cuts[0], cuts[1], float(np.exp(np.clip(length / 2, -1.5, 1.5)))
        )


def ungrafted(forms: Tensor, frames: Tensor) -> Tensor:
    """The geometry codes of forms [B, D] as they are."""
    return torch.cat([forms, forms, F.pad(frames, (GRAFT_DIM, 0))], 1)


def across(axis: int) -> list[int]:
    """The axes along the rows and the columns of a cross-section."""
    return [(axis + 1) % 3, (axis + 2) % 3]


def grid(size: int) -> Tensor:
    """Places [size, size, size, 3] that fill a box."""
    return torch.stack(torch.meshgrid([torch.linspace(-0.5, 0.5, size)] * 3, indexing="ij"), 3)


class Section(NamedTuple):
    distances: np.ndarray  # [SECTION, SECTION]
    centre: np.ndarray  # [2]
    spread: np.ndarray  # [2], the standard deviation of what it holds

    @staticmethod
    def of(distances: np.ndarray) -> Section:
        filled, steps = np.clip(0.5 + 3 * distances, 0, 1) + 1e-9, np.linspace(-0.5, 0.5, SECTION)
        weights = np.stack([filled.sum(1), filled.sum(0)]) / filled.sum()
        centre = weights @ steps
        return Section(distances, centre, np.sqrt(np.maximum(weights @ steps**2 - centre**2, 1e-4)))

    def lies_on(self, other: Section) -> float:
        """The least share of any of its separate patches that the other covers, once the two are lined up."""
        patches, count = label(self.distances > 0)
        places = np.argwhere(patches) / (SECTION - 1) - 0.5
        moved = other.centre + (places - self.centre) * other.spread / self.spread
        found = map_coordinates(other.distances, (moved.T + 0.5) * (SECTION - 1), order=1, cval=-1)
        if not count or found.min() < -OVERHANG:
            return 0.0
        names = patches[patches > 0] - 1
        return float((np.bincount(names, found > -SNUG) / np.bincount(names)).min())

    def agreement(self, other: Section) -> float:
        return min(self.lies_on(other), other.lies_on(self))


def section(distance: Distance, axis: int, cut: float, device: torch.device) -> Section:
    steps = torch.linspace(-0.5, 0.5, SECTION, device=device)
    places = F.pad(torch.cartesian_prod(steps, steps), (1, 0), value=cut).roll(axis, 1)
    return Section.of(distance(places).view(SECTION, SECTION).cpu().numpy())


def lined_up(graft: Graft, host: Section, guest: Section) -> tuple[np.ndarray, np.ndarray]:
    """The scale [3] and the offset [3] that take places in the host's box to those in the guest's."""
    scale = np.roll([1 / graft.length, *(guest.spread / host.spread).clip(0.25, 4)], graft.axis)
    ours, theirs = (
        np.roll([cut, *x.centre], graft.axis) for cut, x in ((graft.host_cut, host), (graft.guest_cut, guest))
    )
    return scale, theirs - scale * ours


def kept_bounds(distance: Distance, axis: int, side: int, cut: float, device: torch.device) -> np.ndarray:
    """The corners [2, 3], with a margin as a box has, of what a form holds on one side of a cut."""
    low, high, size = np.full(3, -0.5), np.full(3, 0.5), 24
    (low if side > 0 else high)[axis] = cut
    places = (grid(size).flatten(0, 2) + 0.5) * torch.tensor(high - low).float() + torch.tensor(low).float()
    near = places[distance(places.to(device)).cpu() > -0.5].numpy()
    if not len(near):
        return np.stack([low, high])
    step = (high - low) / (size - 1)
    return np.stack([near.min(0) - step, near.max(0) + step]).clip(low, high)


def layout(
    graft: Graft, sides: np.ndarray, host: Distance, guest: Distance, device: torch.device
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `box`, `maps` and `cut` of `CompactFields`, given the sides [3] of the host's box. The whole is centred."""
    parts = (host, -graft.side, graft.host_cut), (guest, graft.side, graft.guest_cut)
    scale, offset = lined_up(graft, *(section(form, graft.axis, cut, device) for form, _, cut in parts))
    ours, theirs = (kept_bounds(form, graft.axis, side, cut, device) for form, side, cut in parts)
    corners = np.vstack([ours, (theirs - offset) / scale])
    centre = (corners.min(0) + corners.max(0)) / 2
    maps = np.array([[1 / sides, centre], [scale / sides, scale * centre + offset]])
    cut = graft.side * np.append(np.eye(3)[graft.axis], (centre[graft.axis] - graft.host_cut) * sides[graft.axis])
    return np.ptp(corners, axis=0) * sides, maps, cut


def firmest(graft: Graft, sides: np.ndarray, host: Distance, guest: Distance, device: torch.device) -> Graft | None:
    """The graft, with its cuts moved a little if it is not sound there, or None if that does not help."""
    moves = (0, 0.02, -0.02, 0.05, -0.05)
    guests: dict[float, Section] = {}
    for host_move in moves:
        ours = section(host, graft.axis, graft.host_cut + host_move, device)
        for move in moves:
            if move not in guests:
                guests[move] = section(guest, graft.axis, graft.guest_cut + move, device)
            if ours.agreement(guests[move]) >= FIRM:
                moved = graft._replace(host_cut=graft.host_cut + host_move, guest_cut=graft.guest_cut + move)
                if np.linalg.norm(layout(moved, sides, host, guest, device)[0]) < SWOLLEN * np.linalg.norm(sides):
                    return moved
    return None
