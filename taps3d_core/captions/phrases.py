"""The caption templates (Sec. 3.3, step 3), and the word pairs that training never sees."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import combinations, filterfalse, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from taps3d_core.runtime.seeds import stable_hash

KINDS = ("style", "shape", "pattern", "color", "material", "feature")  # the order of a caption's terms
OUTLINES = ("round", "oval", "square", "rectangular")
HELD_OUT = 10  # one pair of words in this many
# The first sound is not always the first letter's: a silent h, a spelt-out initialism, and "use", "unique" and "one".
VOWEL_SOUND = re.compile(r"h(our|on[eo]|eir)|(suv|mpv|lcd|rv)\b|8|(?!u[bfklrstv][aeiou]|uni[^mn]|e[uw]|one\b)[aeiou]")


class Candidate(NamedTuple):
    caption: str
    noun: str
    adjectives: list[str]
    score: float = 0.0


def indefinite(words: Sequence[str]) -> str:
    """The words after "a" or "an"."""
    phrase = " ".join(words)
    return f"{'an' if VOWEL_SOUND.match(phrase.lower()) else 'a'} {phrase}"


def is_feature(term: str) -> bool:
    return term.startswith(("with ", "without "))


def caption(adjectives: Sequence[str], noun: str) -> str:
    """Features follow the noun: "a red chair with arms and wheels, without a headrest"."""
    having, lacking = (
        [term.removeprefix(start) for term in adjectives if term.startswith(start)] for start in ("with ", "without ")
    )
    tails = [
        f" {start} {joint.join(parts)}"
        for start, joint, parts in (("with", " and ", having), ("without", " or ", lacking))
        if parts
    ]
    return indefinite([*filterfalse(is_feature, adjectives), noun]) + ",".join(tails)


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
    Nor are a feature's or an outline's: only chairs have arms, so to reserve that pair is to lose the word.
    """
    terms = combinations({*filterfalse(is_feature, adjectives), noun} - {*OUTLINES}, 2)
    pairs = {(min(pair), max(pair)) for a, b in terms for pair in product(words_of(a), words_of(b))}
    return {pair for pair in pairs if pair[0] != pair[1] and stable_hash("held out", *pair) % HELD_OUT == 0}


def held_out(adjectives: Sequence[str], noun: str) -> bool:
    """Whether these terms hold a reserved pair."""
    return bool(reserved_pairs(adjectives, noun))


def withholds(captions: pd.DataFrame) -> bool:
    """Whether training on this caption table must avoid the reserved pairs. With table format 1 it always must."""
    return "withhold" not in captions or bool(captions.withhold.all())


def held_out_rows(captions: pd.DataFrame) -> np.ndarray:
    """Which captions [N] training never sees. If no pair is withheld, they are those that no training object has."""
    if not withholds(captions):
        return ~captions.caption.isin(captions.caption[captions.split == "train"]).to_numpy()
    return np.array([held_out(*words) for words in zip(captions.adjectives, captions.noun, strict=True)], bool)
