"""The compact backbone's texture code: the colour and contrast of an object's body and of its support."""

import numpy as np

TEXTURE_DIM = 8
CENTRE = np.array([0.5, 0.5, 0.5, 0.0], np.float32)
SPREAD = np.array([0.3, 0.3, 0.3, 0.05], np.float32)


def texture_code(palette: np.ndarray) -> np.ndarray:
    """Palettes [..., 2, 4] as codes [..., 8] of about unit scale."""
    return ((palette - CENTRE) / SPREAD).reshape(*palette.shape[:-2], TEXTURE_DIM).astype(np.float32)
