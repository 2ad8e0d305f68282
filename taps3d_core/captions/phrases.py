"""The caption templates (Sec. 3.3, step 3), and the word pairs that training never sees."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from taps3d_core.runtime.seeds import stable_hash

KINDS = ("style", "shape", "color", "material")  # the order of English adjectives
HELD_OUT = 10  # one pair of words in this many
# The first sound is not always the first letter's: a silent h, a spelt-out initialism, and "use", "unique" and "one".
VOWEL_SOUND = re.compile(r"h(our|on[eo]|eir)|(suv|mpv|lcd|rv)\b|8|(?!u[bfklrstv][aeiou]|uni[^mn]|e[uw]|one\b)[aeiou]")


def indefinite(words: Sequence[str]) -> str:
    """The words after "a" or "an"."""
    phrase = " ".join(words)
    return f"{'an' if VOWEL_SOUND.match(phrase.lower()) else 'a'} {phrase}"


def caption(adjectives: Sequence[str], noun: str) -> str:
    return indefinite([*adjectives, noun])


def part(color: str, name: str) -> str:
    """ "a white top", or "black legs"."""
    return f"{color} {name}" if name.endswith("s") else indefinite([color, name])


def part_caption(colors: Sequence[str], noun: str, parts: Sequence[str]) -> str:
    return f"{indefinite([noun])} with {part(colors[0], parts[0])} and {part(colors[1], parts[1])}"


def held_out(adjectives: Sequence[str], noun: str) -> bool:
    """Whether any two of these words are a pair reserved for evaluation, in either order."""
    return any(stable_hash("held out", *pair) % HELD_OUT == 0 for pair in combinations(sorted({*adjectives, noun}), 2))


def held_out_rows(captions: pd.DataFrame) -> np.ndarray:
    return np.array([held_out(*words) for words in zip(captions.adjectives, captions.noun, strict=True)], bool)
