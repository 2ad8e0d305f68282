"""The ways in which people put a request for a thing, its colours and its parts."""

import re
from collections.abc import Sequence

import numpy as np

from taps3d_core.captions.phrases import indefinite, is_feature, part

REQUESTS = [
    "make me {}",
    "i want {}",
    "please give me {}",
    "create {} please",
    "{}, thanks",
    "we need {} for the game",
    "{} for my scene",
    "a 3d model of {}",
    "a low poly mesh of {}",
    "{} asset",
    "{} prop",
    "{} model",
    "{} design",
]
LINKS = [",", " in", " painted", " that is", " colored"]  # between a thing and its colour


def tokens(text: str) -> list[str]:
    """A text's words and commas, in lower case."""
    return ["gray" if word == "grey" else word for word in re.findall(r"[^\W_]+|,", text.lower())]


# Words that only hold a text together.
GLUE = {*tokens(" ".join([*REQUESTS, *LINKS, "an and with has whose are its made"]))} - {"low"}


def one_of[T](options: Sequence[T], rng: np.random.Generator) -> T:
    return options[int(rng.integers(len(options)))]


def subject(looks: Sequence[str], others: Sequence[str], noun: str, rng: np.random.Generator) -> str:
    """A noun with the words for its `looks`, such as a colour, and its other adjectives."""
    style = rng.random()
    if rng.random() < 0.02:
        others = [*others, "low poly"]
    if style < 0.15 and looks:
        link = one_of([*LINKS, " made of"] if len(looks) == 1 else LINKS, rng)
        return f"{indefinite([*others, noun])}{link} {' '.join(looks)}"
    if style < 0.15 and others:
        return f"{indefinite([noun])} that is {' '.join(others)}"
    words = [*others, *looks, noun] if rng.random() < 0.75 else [*looks, *others, noun]
    return indefinite(words) if style < 0.8 else " ".join(words if style < 0.92 else ["the", *words])


def clauses(features: Sequence[str], parts: Sequence[tuple[str, str]], rng: np.random.Generator) -> str:
    """What follows the subject: features, such as "without arms", and the look and the name of some parts."""
    if rng.random() < 0.3:
        features = [re.sub(r"^without (an? )?", "with no ", feature) for feature in features]
    text, style = " and".join(f" {feature}" for feature in features), rng.random()
    if not parts:
        return text
    if style < 0.75:
        return f"{text} {'and' if text else 'with'} " + " and ".join(part(look, name) for look, name in parts)
    if style < 0.85:
        return text + one_of([", ", " with ", " that has "], rng) + ", ".join(f"{look} {name}" for look, name in parts)
    if style < 0.92:
        return f"{text} whose " + " and ".join(f"{x} {'are' if x[-1] == 's' else 'is'} {look}" for look, x in parts)
    return f"{text} with " + " and ".join(f"its {name} in {look}" for look, name in parts)


def wording(
    looks: Sequence[str], others: Sequence[str], noun: str, parts: Sequence[tuple[str, str]], rng: np.random.Generator
) -> str:
    features = [term for term in others if is_feature(term)]
    text = subject(looks, [term for term in others if term not in features], noun, rng) + clauses(features, parts, rng)
    return one_of(REQUESTS, rng).format(text) if rng.random() < 0.08 else text
