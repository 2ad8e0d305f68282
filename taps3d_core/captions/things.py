"""The nouns of things.yaml: which is a kind of which, what else each is called, and what parts it may have."""

import re
from functools import cache
from pathlib import Path

from taps3d_core.captions.phrases import words_of
from taps3d_core.runtime.config import parsed


@cache
def _file() -> dict:
    return parsed(Path(__file__).with_name("things.yaml"), "things.yaml")


@cache
def _table(section: str) -> dict[str, list[str]]:
    return {noun: entries.split(", ") for noun, entries in _file()[section].items()}


@cache
def with_kinds(noun: str) -> tuple[str, ...]:
    """A noun, its kinds, their kinds, and so on."""
    below = (kind for direct in _table("kinds").get(noun, []) for kind in with_kinds(direct))
    return tuple(dict.fromkeys([noun, *below]))


@cache
def all_nouns() -> tuple[str, ...]:
    return tuple(dict.fromkeys(kind for noun in _table("kinds") for kind in with_kinds(noun)))


@cache
def broad() -> frozenset[str]:
    """Nouns that only head a category, such as "furniture"."""
    return frozenset(_file()["broad"].split(", "))


@cache
def marked(section: str) -> frozenset[str]:
    """The nouns that are "crafted" or "legged"."""
    return frozenset(kind for noun in _file()[section].split(", ") for kind in with_kinds(noun))


def parts_of(noun: str) -> list[str]:
    """What some such things have and others lack, such as "a spoiler"."""
    return [part for kind, parts in _table("parts").items() if noun in with_kinds(kind) for part in parts]


def kinds_with(part: str) -> list[str]:
    return [kind for kind, parts in _table("parts").items() if part in parts]


@cache
def families() -> list[tuple[str, ...]]:
    """The nouns under each of those that are no kind of another."""
    below = {kind for kinds in _table("kinds").values() for kind in kinds}
    return [with_kinds(noun) for noun in _table("kinds") if noun not in below]


@cache
def stems(text: str) -> tuple[str, ...]:
    """Its words, spelled alike in the singular and the plural."""
    return tuple(re.sub(r"(?<=...)[eiy]+$", "", re.sub(r"(?<=..[^s])s$", "", word)) for word in words_of(text))


@cache
def spellings() -> dict[tuple[str, ...], str]:
    """The noun that each run of `stems` names: "couches" a sofa, "scissors" a pair of them, "hotdog" a hot dog."""
    names = [(noun.partition(" of ")[2], noun) for noun in reversed(all_nouns()) if " of " in noun]
    names += [(noun.replace(" ", ""), noun) for noun in all_nouns()]
    names += [(other, noun) for noun, others in _table("synonyms").items() for other in others]
    return {stems(name): noun for name, noun in [*names, *zip(all_nouns(), all_nouns(), strict=True)]}


def head_noun(phrase: str) -> str | None:
    """The listed noun that a phrase ends in: "old office chairs" gives "office chair"."""
    endings = (stems(phrase)[start:] for start in range(len(stems(phrase))))
    return next((spellings()[ending] for ending in endings if ending in spellings()), None)
