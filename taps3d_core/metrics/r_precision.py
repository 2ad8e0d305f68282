"""CLIP-R-Precision (Park et al. 2021)."""

import numpy as np

RIVALS, PARTS = 99, 10


def hits(images: np.ndarray, texts: np.ndarray, own: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whether each image [N, D] scores its `own` row [N] of the distinct texts [M, D] above 99 random others."""
    scores, found = images @ texts.T, []
    for row, index in zip(scores, own, strict=True):
        rivals = rng.choice(np.delete(row, index), min(RIVALS, len(row) - 1), replace=False)
        found.append((row[index] > rivals).all())
    return np.array(found, bool)


def r_precision(found: np.ndarray, rng: np.random.Generator) -> dict[str, float]:
    """The share of hits [N] in percent, and its deviation over ten random parts."""
    parts = [part.mean() for part in np.array_split(rng.permutation(found), min(PARTS, len(found)))]
    return {"mean": round(100 * float(found.mean()), 1), "std": round(100 * float(np.std(parts)), 1), "n": len(found)}
