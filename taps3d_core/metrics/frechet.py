"""The Frechet distance between Gaussians fitted to two sets of features: FID and FPD."""

import numpy as np


def frechet_distance(a: np.ndarray, b: np.ndarray) -> float:
    """For features [N, D] and [M, D], with N - 1 covariances.

    With C = X^T X, the trace of (C_a C_b)^(1/2) is the nuclear norm of X_a X_b^T. That needs no matrix square root, and
    holds with fewer samples than features.
    """
    a, b = a.astype(np.float64), b.astype(np.float64)
    x, y = (np.asarray(np.linalg.qr((f - f.mean(0)) / np.sqrt(len(f) - 1), "r")) for f in (a, b))
    return float(
        ((a.mean(0) - b.mean(0)) ** 2).sum() + (x**2).sum() + (y**2).sum() - 2 * np.linalg.norm(x @ y.T, "nuc")
    )
