"""Each training shape's paints as the generator holds them: in slots that mean the same across a category."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from taps3d_core.models.palette import CENTRE, FINISH, GRAIN, PATTERN
from taps3d_core.runtime.files import Arrays
from taps3d_core.scan.paints import BODY, SUPPORT

FIXED = SUPPORT + 1  # the body and the support keep their numbers
SPARE, UNLIKE = 2, 0.15  # slots beyond those of the richest shape, for accents this far from all of its own
MOST_PALETTE = 1024


def own_paints(scan: Arrays, grains: np.ndarray) -> np.ndarray:
    """A scan's paints [P, PAINT_DIM], given each one's strength [P, GRAINS] of each grain."""
    paints = np.tile(CENTRE, (len(scan["looks"]), 1))
    paints[:, : FINISH.stop], paints[:, PATTERN], paints[:, GRAIN] = scan["looks"], scan["spread"][:, None] > 0, grains
    if not scan["share"][SUPPORT]:
        paints[SUPPORT] = paints[BODY]
    return paints


def usual_paints(paints: Sequence[np.ndarray], most: int) -> np.ndarray:
    """A paint for each slot of one category: those of its richest shape, and a few common accents that it lacks."""
    usual = max(paints, key=len)[:most]
    accents = np.concatenate([own[FIXED:] for own in paints])[:2000]
    for _ in range(min(SPARE, most - len(usual))):
        if not len(accents) or len(others := accents[cdist(accents, usual[FIXED:]).min(1) > UNLIKE]) < 2:
            break
        usual = np.vstack([usual, others[(cdist(others, others) < UNLIKE).sum(1).argmax()]])
    return usual


def in_slots(paints: Sequence[np.ndarray], usual: np.ndarray, count: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """For one category: each shape's paints [N, count, PAINT_DIM], and the slot [P] of each of its own.

    Like accents share a slot, so that windows are in the same one on every car. A slot that a shape has no use for
    holds the `usual` paint. Where slots run out, the smallest paints join those most like them.
    """
    blank = np.vstack([usual, np.tile(CENTRE, (count - len(usual), 1))])
    rows, slots = np.tile(blank, (len(paints), 1, 1)), []
    for row, own in zip(rows, paints, strict=True):
        kept = own[:count]
        accents = linear_sum_assignment(cdist(kept[FIXED:], usual[FIXED:]))[1]
        slot = np.concatenate([np.arange(FIXED), FIXED + accents])
        row[slot] = kept
        slots.append(np.concatenate([slot, slot[cdist(own[count:], kept).argmin(1)]]))
    return rows, slots


def collection_palette(scans: Sequence[Arrays]) -> np.ndarray:
    """The distinct colours and finishes [P, 5], those that cover most first."""
    looks, shares = (np.concatenate([scan[name] for scan in scans]) for name in ("looks", "share"))
    distinct, which = np.unique(np.rint(255 * looks[shares > 0]), axis=0, return_index=True, return_inverse=True)[1:]
    order = np.argsort(-np.bincount(which, shares[shares > 0]), kind="stable")
    return looks[shares > 0][distinct[order[:MOST_PALETTE]]]
