"""The caption templates (Sec. 3.3, step 3), and the word pairs that training never sees."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import combinations, product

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


@cache
def words_of(term: str) -> tuple[str, ...]:
    """The words of a noun or an adjective, such as "sports car" or "light grey"."""
    return tuple("gray" if word == "grey" else word for word in re.findall(r"[^\W_]+", term.lower()))


def reserved_pairs(adjectives: Sequence[str], noun: str) -> set[tuple[str, str]]:
    """The pairs of words reserved for evaluation that these terms hold, each in alphabetical order.

    If "black car" is reserved, so is "black sports car". The words of one term never are, or it could not be learned.
    """
    terms = combinations({*adjectives, noun}, 2)
    pairs = {(min(pair), max(pair)) for a, b in terms for pair in product(words_of(a), words_of(b))}
    return {pair for pair in pairs if pair[0] != pair[1] and stable_hash("held out", *pair) % HELD_OUT == 0}


def held_out(adjectives: Sequence[str], noun: str) -> bool:
    """Whether training must never see these terms together."""
    return bool(reserved_pairs(adjectives, noun))


def held_out_rows(captions: pd.DataFrame) -> np.ndarray:
    return np.array([held_out(*words) for words in zip(captions.adjectives, captions.noun, strict=True)], bool)
