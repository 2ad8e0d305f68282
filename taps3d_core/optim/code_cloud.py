"""Where sound geometry codes lie: at the shapes' and their grafts', varied as neighbours vary, and stretched."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from taps3d_core.models.box import stretched
from taps3d_core.models.graft import ENTRIES

NEIGHBOURS, DECOYS = 6, 40  # the nearest shapes of a category: those that a code varies like, and is mistaken for
MISLED = 0.45  # the furthest that a form is moved towards a decoy's
FULL_ADVENTURE = 0.5  # from here on, every shape that has grafts gives one
TIMID = 0.88  # how much rarer a shape without grafts becomes there
TRIES = 6  # at a graft whose guest suits the text


class CodeCloud:
    def __init__(self, shapes: pd.DataFrame, blend: float, device: torch.device, grafts: Sequence[Tensor] = ()) -> None:
        """`grafts` has each shape's, as the ends of ranges of codes [K, 2, D], from the least new to the newest.

        `shapes` may have `marks`, with a bit for each feature that a shape has.
        """
        self.codes, self.blend = torch.tensor(np.stack(shapes.code), device=device), blend
        self.stretch = float(shapes.stretch.max())
        self.form_dim = len(self.codes.T[: ENTRIES.start]) // 2 if grafts else 0
        self.marks = torch.tensor(list(shapes.get("marks", [0] * len(shapes))), device=device)
        self.counts = torch.tensor([len(own) for own in grafts] or [0] * len(shapes), device=device)
        self.most = int(self.counts.max())
        self.plenty = min(self.most, 4)
        self.starts, self.grafts = self.counts.cumsum(0) - self.counts, torch.cat([*grafts, self.codes[[0, 0]][None]])
        guest = slice(self.form_dim, 2 * self.form_dim)
        self.guests = torch.cdist(self.grafts[:, 0, guest], self.codes[:, guest]).argmin(1)
        category = torch.tensor(pd.factorize(shapes.category)[0], device=device)
        distances = torch.cdist(self.codes, self.codes).masked_fill(category[:, None] != category, torch.inf)
        nearest, self.decoys = distances.topk(min(DECOYS, len(shapes)), largest=False)
        nearest, rows = nearest[:, : NEIGHBOURS + 1], self.decoys[:, : NEIGHBOURS + 1]
        # A shape unlike any other is its own neighbour.
        self.neighbours = torch.where(nearest < 1.5 * nearest[:, -1].median(), rows, rows[:, :1])

    def _suits(self, shapes: Tensor, places: Tensor, needs: Tensor | int) -> tuple[Tensor, Tensor]:
        """Whether the grafts at these places [K, B] among each shape's have a guest that it `needs`, or else itself."""
        guests = self.guests[(self.starts[shapes] + places).clamp(max=len(self.guests) - 1)]
        exists, own = places < self.counts[shapes], guests == shapes
        return exists & ~own & (self.marks[guests] & needs == needs), exists & own

    def adventures(self, shapes: Tensor, needs: Tensor | int = 0) -> Tensor:
        """One at random for each of these shapes [B]. The ends of the range come up often, to be learned exactly.

        A shape with few guests mostly gets a low one, so that a daring draw prefers the shapes that can vary.
        The others mostly get a high one, since there are many more grafts to learn than shapes.
        """
        adventure, chance = torch.rand(2, len(shapes), device=shapes.device)
        guests, own = self._suits(shapes, torch.arange(self.most, device=shapes.device)[:, None], needs)
        timid = chance < TIMID * (self.plenty - guests.sum(0) - own.any(0).int()) / max(self.plenty, 1)
        return (torch.where(timid, 0.48 * adventure, 1.2 * adventure.sqrt()) - 0.1).clamp(0, 1)

    def draw(self, shapes: Tensor, adventure: Tensor, needs: Tensor | int = 0) -> Tensor:
        """A code [B, D] near each of these shapes [B]. With more adventure [B], more are grafts, and newer ones.

        A guest is the host itself, or has all the marks that its row `needs` [B].
        """
        a, b = (self.neighbours[shapes, torch.randint_like(shapes, self.neighbours.shape[1])] for _ in range(2))
        daring, counts = (adventure / FULL_ADVENTURE).clamp(max=1), self.counts[shapes]
        ranks = torch.rand(TRIES, len(shapes), device=shapes.device) ** (2 ** (4 * (FULL_ADVENTURE - adventure)))
        places = (0.999 * ranks * counts).long()
        suits, first = torch.logical_or(*self._suits(shapes, places, needs)).max(0)
        grafted = (torch.rand_like(adventure) < daring) & suits
        low, high = self.grafts[self.starts[shapes] + places.gather(0, first[None])[0]].unbind(1)
        graft = low.lerp(high, torch.rand_like(adventure)[:, None])
        # Moving along the difference of two neighbours keeps the spread that moving towards one would shrink.
        varied = self.codes[shapes] + self.blend * (self.codes[a] - self.codes[b])
        codes = graft.where(grafted[:, None], varied)
        return stretched(codes, self.stretch * daring[:, None]) if self.stretch else codes

    def misled(self, shapes: Tensor, codes: Tensor) -> Tensor:
        """Codes [B, D] of these shapes [B], with both forms moved part of the way to a like shape's.

        A flow that has only seen true codes stays where it strays between two. From these it learns the way back.
        """
        rank, share = torch.rand(2, len(shapes), 2, device=shapes.device)
        decoys = self.decoys[shapes[:, None], ((self.decoys.shape[1] - 1) ** rank).long()]
        forms = codes[:, : 2 * self.form_dim].unflatten(1, (2, self.form_dim))
        forms = forms.lerp(self.codes[decoys, : self.form_dim], MISLED * share[..., None] ** 2)
        return torch.cat([forms.flatten(1), codes[:, 2 * self.form_dim :]], 1)
