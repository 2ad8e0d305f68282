"""Each training shape's paints as the generator holds them: in slots that mean the same across a category."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from taps3d_core.models.palette import CENTRE, FINISH, GRAIN, PATTERN
from taps3d_core.runtime.files import Arrays
from taps3d_core.scan.paints import BODY, SUPPORT, means

FIXED = SUPPORT + 1  # the body and the support keep their numbers
SPARE, UNLIKE = 2, 0.25  # slots beyond those of the richest shape, for accents this far from all of its own
LOOKS = 0.3  # the weight of an accent's colour and finish, beside its place
ROUNDS = 4
MOST_PALETTE = 1024


def own_paints(scan: Arrays, grains: np.ndarray) -> np.ndarray:
    """A scan's paints [P, PAINT_DIM], given each one's strength [P, GRAINS] of each grain."""
    paints = np.tile(CENTRE, (len(scan["looks"]), 1))
    paints[:, : FINISH.stop], paints[:, PATTERN], paints[:, GRAIN] = scan["looks"], scan["spread"][:, None] > 0, grains
    if not scan["share"][SUPPORT]:
        paints[SUPPORT] = paints[BODY]
    return paints


def paint_places(scan: Arrays, count: int) -> np.ndarray:
    """Where each paint lies [count, 6] in its shape's box: the means of how high, how far forward, how far to
    either end and side, and how much it faces up, and the spread of its height.
    """
    x, y, z = (scan["points"] / scan["box"]).T
    found = means(np.stack([y, x / 2, abs(x), abs(z), scan["normals"][:, 1] / 500, y**2], 1), scan["paint"], count)
    found[:, -1] = 2 * np.sqrt(np.maximum(found[:, -1] - found[:, 0] ** 2, 0))
    return found


def accent_slots(accents: Sequence[np.ndarray], most: int) -> list[np.ndarray]:
    """For one category, a slot [A] for each shape's accents [A, D], the largest first, given their looks and places.

    Like accents share a slot, so that windows are in the same one on every car. Where slots run out, the smallest
    accents join those most like them.
    """
    usual, everyone = max(accents, key=len)[:most], np.concatenate(accents)[:2000]
    for _ in range(min(SPARE, most - len(usual)) if len(usual) else 0):
        if len(others := everyone[cdist(everyone, usual).min(1) > UNLIKE]) > 1:
            usual = np.vstack([usual, others[(cdist(others, others) < UNLIKE).sum(1).argmax()]])
    kept = [own[:most] for own in accents]
    for _ in range(ROUNDS):
        slots = [linear_sum_assignment(cdist(own, usual, "cityblock"))[1] for own in kept]
        taken, members = np.concatenate(slots), np.concatenate(kept)
        for slot in np.unique(taken):
            usual = np.where(np.arange(len(usual))[:, None] == slot, np.median(members[taken == slot], 0), usual)
    return [
        np.append(slot, slot[cdist(own[most:], own[:most]).argmin(1)]) if len(slot) else np.full(len(own), -FIXED)
        for own, slot in zip(accents, slots, strict=True)
    ]


def in_slots(
    paints: Sequence[np.ndarray], places: Sequence[np.ndarray], most: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """For one category: each shape's paints [N, `most`, PAINT_DIM], and the slot [P] of each of its own.

    A slot that a shape has no use for holds the category's usual paint there.
    """
    accents = [np.hstack([LOOKS * x[:, : FINISH.stop], y])[FIXED:] for x, y in zip(paints, places, strict=True)]
    slots = [np.append(np.arange(FIXED), FIXED + slot) for slot in accent_slots(accents, most - FIXED)]
    rows, taken, members = np.tile(CENTRE, (len(paints), most, 1)), np.concatenate(slots), np.concatenate(paints)
    for slot in np.unique(taken):
        found = members[taken == slot][:2000]
        rows[:, slot] = found[cdist(found, found).sum(1).argmin()]
    for row, own, slot in zip(rows, paints, slots, strict=True):
        row[slot[:most]] = own[:most]
    return rows, slots


def collection_palette(scans: Sequence[Arrays]) -> np.ndarray:
    """The distinct colours and finishes [P, 5], those that cover most first."""
    looks, shares = (np.concatenate([scan[name] for scan in scans]) for name in ("looks", "share"))
    distinct, which = np.unique(np.rint(255 * looks[shares > 0]), axis=0, return_index=True, return_inverse=True)[1:]
    order = np.argsort(-np.bincount(which, shares[shares > 0]), kind="stable")
    return looks[shares > 0][distinct[order[:MOST_PALETTE]]]
