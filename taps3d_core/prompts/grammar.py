"""Enough English grammar to tell which thing a prompt asks for, and which of its words belong together."""

import re
from collections.abc import Collection
from typing import NamedTuple

from taps3d_core.captions.speech import parts_of_speech
from taps3d_core.prompts.wording import tokens

DETERMINERS = {"a", "an", "the", "one", "some", "another"}
JOINS = {"and", "or", "plus", ","}
AFTER_SUBJECT = {"that", "which", "whose", "made", "painted", "to", "next", "no", "not", "but"}
NEGATIONS = {"not", "no", "non", "never", "except", "neither", "nor", "without", "minus", "lacking", "missing"}
PLAINER = {"coloured": "colored", "having": "with", "featuring": "with"}
PLAINER |= dict(zip("23456789", ["two", "three", "four", "five", "six", "seven", "eight", "nine"], strict=True))
CLOSED = ("DT", "IN", "CC", "TO", "PR", "MD", "W", "EX", "UH", "VBZ", "VBP", "PDT", ",")  # Penn Treebank tags


def tag(word: str) -> str:
    return "CD" if word.isdigit() else parts_of_speech().get(word, "NN")


def is_closed(word: str) -> bool:
    """Whether a word only does grammar, as "the" and "could" do."""
    return tag(word).startswith(CLOSED)


def is_nounlike(word: str) -> bool:
    """A word has only its commonest tag, so "saw" and "bear" are verbs."""
    return tag(word).startswith("NN") or tag(word) in ("VB", "VBD", "FW")


class Parsed(NamedTuple):
    subject: list[str]  # "a red sports car", without a request such as "i would like"
    clauses: list[list[str]]  # "with a black roof", "and white wheels"
    head: int | None  # where in the subject its noun stands


def plain_words(prompt: str) -> list[str]:
    text = re.sub(r"['\u2019]\w{1,2}\b", "", re.sub(r"n['\u2019]t\b", " not", prompt.lower()))
    return [PLAINER.get(word, word) for word in tokens(text.replace("w/o", "without"))]


def parse(words: list[str], nouns: Collection[str], not_nouns: Collection[str]) -> Parsed:
    """Given some words that are known to be nouns, and some that are known not to be."""

    def is_noun(word: str) -> bool:
        return word in nouns or (word not in not_nouns and is_nounlike(word))

    def opens_clause(word: str) -> bool:
        return word in JOINS or word in AFTER_SUBJECT or (tag(word) == "IN" and word != "of")

    start, head, end = 0, None, len(words)
    for place, word in enumerate(words):
        if head is not None and opens_clause(word):
            end = place
            break
        if word in DETERMINERS and (head is None or words[head] not in nouns):
            start, head = place, None
        elif is_noun(word) and (place or word in nouns or not tag(word).startswith("VB")):
            head = place
        elif head == place - 1 and words[place - 1] in nouns and word not in not_nouns and tag(word) == "JJ":
            head = place  # "a car key"
    clauses: list[list[str]] = []
    for place in range(end, len(words)):
        # In "whose roof is black" and "its roof in black", the colour stays with its part.
        if not clauses or (words[place] in JOINS | {"with", "without"} and len(clauses[-1]) > 1):
            clauses.append([])
        clauses[-1].append(words[place])
    return Parsed(words[start:end], clauses, None if head is None else head - start)
