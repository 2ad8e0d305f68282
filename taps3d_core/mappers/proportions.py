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
PLAIN, VERY = (1.18, 1.35), (1.42, 1.6)  # the factors of a word, and of one after "very"


def stretch_for(sides: np.ndarray, even: bool, rng: np.random.Generator) -> tuple[list[str], np.ndarray]:
    """Words at random, and the factors [3] that make them true of a shape with these sides [3].

    Args:
        even: whether it is much the same from every side, as a tree is, and so widens both ways.
    """
    measure, less, very = one_of([*WORDS, "height"], rng), int(rng.random() < 0.5), rng.random() < 0.25
    level = [0, 2] if even else [2]
    lengthwise = [1] if less and sides.argmax() == 1 else [0 if sides[0] > sides[2] else 2]  # a short stool is low
    axes = {"height": [1], "width": level, "length": lengthwise, "size": [0, 1, 2]}[measure]
    factors = np.ones(3, np.float32)
    factors[axes] = rng.uniform(*VERY if very else PLAIN) ** (1 - 2 * less)
    word = one_of(WORDS[measure][less], rng)
    return ["very", word] if very else [word], factors
