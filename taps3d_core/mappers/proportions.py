"""Copies of a training shape that are stretched until a word for their proportions is true."""

import numpy as np

from taps3d_core.prompts.wording import one_of

# For each measure, the words for more of it and for less.
WORDS = {
    "height": (["tall", "tall", "high"], ["low", "low", "squat"]),
    "width": (["wide", "wide", "broad"], ["narrow", "narrow", "slim", "thin"]),
    "length": (["long"], ["short"]),
    "size": (["big", "large"], ["small", "little"]),
}
PROPORTIONS = {word for pair in WORDS.values() for words in pair for word in words}
PLAIN, VERY = (1.25, 1.42), (1.5, 1.7)  # the factors of a word, and of one after "very"


def stretch_for(
    sides: np.ndarray, standing: np.ndarray, even: bool, rng: np.random.Generator
) -> tuple[list[str], np.ndarray]:
    """Words at random, and the factors [3] that make them true of a shape with these sides [3].

    Args:
        standing: [3], the share of its category that is smaller along each axis. A tall shape is mostly made taller,
            so that "tall" also holds against the other shapes that a seed might give.
        even: whether it is much the same from every side, as a tree is, and so widens both ways.
    """
    measure, very = one_of([*WORDS, "height"], rng), rng.random() < 0.25
    rank = {"height": standing[1], "width": standing[2], "length": standing[sides.argmax()]}.get(
        measure, standing.mean()
    )
    less = int(rng.random() > 0.1 + 0.8 * rank)
    level = [0, 2] if even else [2]
    lengthwise = [1] if less and sides.argmax() == 1 else [0 if sides[0] > sides[2] else 2]  # a short stool is low
    axes = {"height": [1], "width": level, "length": lengthwise, "size": [0, 1, 2]}[measure]
    factors = np.ones(3, np.float32)
    factors[axes] = rng.uniform(*VERY if very else PLAIN) ** (1 - 2 * less)
    word = one_of(WORDS[measure][less], rng)
    return ["very", word] if very else [word], factors
