"""Other models of shininess as glTF's roughness and metalness."""

import numpy as np

from taps3d_core.geometry.mesh import MATTE


def phong_roughness(exponent: float | None, specular: np.ndarray) -> float:
    """The roughness whose highlight is as wide as a Blinn-Phong one. With no specular colour there is no highlight."""
    return (2 / (max(exponent, 0) + 2)) ** 0.25 if exponent is not None and specular.any() else MATTE[0]
