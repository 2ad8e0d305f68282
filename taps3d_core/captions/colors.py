"""What colour words mean, from the xkcd colour survey (Randall Munroe, CC0) as Matplotlib ships it."""

import re
from functools import cache

import numpy as np
from matplotlib.colors import XKCD_COLORS, to_rgb

from taps3d_core.geometry.materials import srgb_to_linear

HUES = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown")
NEUTRALS = ("black", "gray", "white")  # from dark to light
BASIC = HUES + NEUTRALS
COMMON = 160  # names
LMS = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
OKLAB = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


@cache
def survey() -> dict[str, np.ndarray]:
    """sRGB in 0..1 by name, the most used name first."""
    colors = {key[5:].replace("grey", "gray"): np.array(to_rgb(value)) for key, value in reversed(XKCD_COLORS.items())}
    colors["black"] = np.full(3, 0.1)  # a black object still reflects some light
    return {name: color for name, color in colors.items() if not re.search("puke|vomit|poo|shit|barf|piss|snot", name)}


@cache
def named_colors() -> dict[str, np.ndarray]:
    """The basic terms, then the common names."""
    return {name: survey()[name] for name in [*BASIC, *list(survey())[:COMMON], "silver"]}


def oklab(colors: np.ndarray) -> np.ndarray:
    """sRGB [..., 3] in Ottosson's perceptual colour space."""
    return np.cbrt(srgb_to_linear(colors) @ LMS.T) @ OKLAB.T


def basic_terms(colors: np.ndarray) -> np.ndarray:
    """The basic term [N] of each colour [N, 3], by its lightness, chroma and hue."""
    lightness, a, b = oklab(colors).T
    chroma, hue = np.hypot(a, b), np.degrees(np.arctan2(b, a)) % 360
    term = np.array(["pink", *HUES[:-1]])[np.searchsorted([8, 38, 74, 114, 205, 282, 335], hue)]
    warm, rosy = (hue > 25) & (hue < 100), (hue > 335) | (hue < 38)
    rules = [
        (chroma < 0.008 + 0.025 * lightness, np.array(NEUTRALS)[np.searchsorted([0.36, 0.84], lightness)]),
        (lightness < 0.25, "black"),
        ((hue > 180) & (hue < 290) & (chroma < 0.055) & (lightness > 0.4), "gray"),  # as stone and steel are painted
        (rosy & (lightness > 0.72) | (hue > 315) & (lightness > 0.75), "pink"),
        (warm & ((chroma < 0.1) | (hue > 38) & (chroma < 0.125) & (lightness < 0.75)), "brown"),
        (warm & (hue > 38) & (lightness < 0.58), "brown"),
        ((term == "yellow") & (lightness < 0.65), np.where(warm, "brown", "green")),
        ((term == "pink") & (lightness < 0.52), np.where((hue > 335) & (hue < 355), "purple", "red")),
    ]
    return np.select([holds for holds, _ in rules], [word for _, word in rules], term)


def color_words(color: np.ndarray, words: list[str]) -> list[str]:
    """What people would call a colour [3], out of `words`: its basic term, then an exact name if one is close."""
    lab, basic = oklab(color), str(basic_terms(color[None])[0])
    exact = [word for word in words if word not in BASIC]
    distances = np.linalg.norm(oklab(np.reshape([survey()[word] for word in exact], (-1, 3))) - lab, axis=1)
    return [word for word in [basic] if word in words] + [
        exact[n] for n in np.argsort(distances)[:1] if distances[n] < 0.04
    ]
