"""From a prompt to the words that a model was taught. Whatever is changed or left out on the way is reported."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_rgb
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.captions.colors import BASIC, color_words
from taps3d_core.captions.phrases import indefinite
from taps3d_core.captions.things import broad, head_noun, spellings, stems, with_kinds
from taps3d_core.clip.model import Clip
from taps3d_core.models.words import Lexicon
from taps3d_core.prompts.grammar import DETERMINERS, JOINS, NEGATIONS, is_closed, is_nounlike, parse, plain_words, tag
from taps3d_core.prompts.wording import GLUE

SYNONYM = 0.55  # the least cosine between the meanings of a word and of the taught one that stands for it
MOST_WORDS = 75


class Reading(NamedTuple):
    words: list[str]  # all taught
    categories: list[str]  # of the thing asked for
    warnings: tuple[str, ...]
    refusal: str | None  # why the words are not what the prompt asks for


def meanings(clip: Clip, words: Sequence[str]) -> Tensor:
    return clip.texts([f"{word} object" for word in words])


def names(clip: Clip, nouns: Sequence[str]) -> Tensor:
    return clip.texts([f"a photo of {indefinite([noun])}" for noun in nouns])


def number_forms(word: str) -> list[str]:
    return [word, word.removesuffix("s"), word.removesuffix("es"), f"{word}s", re.sub("f$", "ves", word)]


def quoted(words: Sequence[str]) -> str:
    return ", ".join(f'"{word}"' for word in words)


def unknown_thing(nearest: Sequence[str]) -> str:
    return f"does not read as anything that this model has learned: ask for the nearest, {quoted(nearest[:3])}"


def unreadable(prompt: str, deniable: Sequence[str] = ()) -> str | None:
    """Why no model can obey this prompt, if it has a colour code, or denies something that is not `deniable`."""
    if any(letter.isalpha() and "LATIN" not in unicodedata.name(letter, "") for letter in prompt):
        return "is not in English, which is all that this model reads: translate it"
    if not any(letter.isalpha() for letter in prompt):
        return "has no words: name a thing"
    if code := re.search(r"#([0-9a-f]{6}|[0-9a-f]{3})|\b(rgb|hsl|hsv)a? ?\(|\b0x[0-9a-f]{6}", prompt.lower()):
        such_as = color_words(np.array(to_rgb(code[0])), list(BASIC))[0] if code[1] else "dark red"
        return f'has a colour code, which the model cannot read: name the colour, as in "{such_as}"'
    words = [word for word in plain_words(prompt) if word not in DETERMINERS | {"any"}]
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word in NEGATIONS and not (word in ("no", "without") and set(number_forms(following)) & set(deniable)):
            return f'says what is not wanted ("{word} {following}"), which the model cannot obey: say what is wanted'
    return None


class Reader:
    """CLIP is asked for only when a prompt has a word that was not taught."""

    def __init__(self, lexicon: Lexicon, clip: Callable[[], Clip]) -> None:
        self.lexicon, self.card, self.clip = lexicon, lexicon.card, clip
        self.things, self.heads = self.card.things, {noun.split()[-1] for noun in self.card.things}

    def __call__(self, prompt: str) -> Reading:
        if len(words := plain_words(prompt)) > MOST_WORDS:
            raise ValueError(f"the prompt has {len(words)} words, and the model reads at most {MOST_WORDS}")
        nouns = {*self.heads, *self.card.parts}
        if shortened := {noun.split()[0] for noun in self.things} & {*words} - nouns:  # "a coconut palm"
            nouns |= {word for word in shortened if spellings().get(stems(word)) in self.things}
        subject, clauses, head = parse(words or ["nothing"], nouns, set(self.card.words) - nouns)
        if head is None:  # "a rose"
            head = next((n for n in reversed(range(len(subject))) if subject[n] not in GLUE), len(subject) - 1)
        thing, taken, refusal = self._thing(subject[: head + 1])
        categories, changes, unused = self.things[thing], [], []
        asked = " ".join(subject[head + 1 - taken : head + 1])
        if thing not in (*number_forms(asked), spellings().get(stems(asked))):
            changes.append((asked, thing))
        known = [*self.card.looks, *(word for name in categories for word in self.card.by_category[name])]
        known = [word for word in known if word not in self.heads or word in self.card.parts]

        def placed(words: list[str]) -> list[str]:
            found = []
            for word in words:
                if taught := self._taught(word, known):
                    found.append(taught)
                    changes.extend([] if taught in number_forms(word) else [(word, taught)])
                elif not is_closed(word):
                    unused.append(word)
            return found

        result = [*placed(subject[: head + 1 - taken]), *thing.split()]
        result += placed(subject[head + 1 :])
        for clause in clauses:
            others = [word for word in clause if word in self.heads and word not in known and word != thing]
            if others and clause[0] in JOINS and clause is clauses[0]:
                refusal = refusal or f"asks for two things, {quoted([thing, others[0]])}: ask for one at a time"
            # A colour whose part is unknown would land on some other part.
            strange = [word for word in clause if is_nounlike(word) and not self._taught(word, known)]
            if strange or (NEGATIONS & set(clause) and unreadable(" ".join(clause), self.card.deniable)):
                unused.append(" ".join(clause).strip(", "))
            else:
                result += placed(clause)
        warnings = [f'"{word}" was read as "{taught}"' for word, taught in changes]
        warnings += [f"the model could not use {quoted(unused)}"] if unused else []
        return Reading(result, categories, tuple(warnings), unreadable(prompt, self.card.deniable) or refusal)

    def _thing(self, words: list[str]) -> tuple[str, int, str | None]:
        """The taught noun for words that end in a noun, how many of them it stands for, and any reason to refuse."""
        for count in range(min(3, len(words)), 0, -1):
            asked = " ".join(words[-count:])
            listed = spellings().get(stems(asked))
            if taught := next((noun for noun in [*number_forms(asked), listed] if noun in self.things), None):
                return taught, count, None
            if listed and (count == 1 or not set(words[-count:]) <= set(self.card.shaping)):
                relatives = self._relatives(listed)
                nearest, _ = self._nearest(asked, relatives or list(self.card.things))
                return nearest[0], count, None if relatives else unknown_thing(nearest)
        if ending := [noun for noun in self.things if noun.endswith(f" {words[-1]}")]:  # "a bike"
            return self._nearest(words[-1], ending)[0][0], 1, None
        count = 1 + (len(words) > 1 and is_nounlike(words[-2]) and words[-2] not in {*self.card.looks, *GLUE})
        nearest, fits = self._nearest(" ".join(words[-count:]), list(self.card.things))
        return nearest[0], count, None if fits else unknown_thing(nearest)

    def _relatives(self, listed: str) -> list[str]:
        """The taught nouns that are kinds of this one, or else those under the narrowest that it is a kind of."""
        taught = {noun: head_noun(noun) or noun for noun in self.card.things}
        above = [noun for noun in taught.values() if listed in with_kinds(noun) and noun not in broad()]
        for family in (listed, *sorted(above, key=lambda noun: len(with_kinds(noun)))):
            if found := [noun for noun, own in taught.items() if own in with_kinds(family)]:
                return found
        return []

    def _nearest(self, noun: str, things: list[str]) -> tuple[list[str], bool]:
        """Some taught nouns, the nearest first, and whether this one is a name for the pictures of any."""
        texts, pictured = names(self.clip(), [noun, *things]), np.array(self.card.pictured)
        margins = (self.lexicon.pictures.float() @ texts[0] - self.lexicon.bars).cpu().numpy()
        seen = np.array([margins[pictured == thing].max(initial=np.median(margins)) for thing in things])
        scores = seen + 0.3 * (texts[1:] @ texts[0]).cpu().numpy()
        return [things[row] for row in np.argsort(-scores)], bool(seen.max() > 0)

    def _taught(self, word: str, known: list[str]) -> str | None:
        """The word itself, or one of the `known` that means the same."""
        if word in GLUE:
            return word if word in self.lexicon.numbers else None
        if same := next((form for form in number_forms(word) if form in known), None):
            return same
        if is_closed(word) or tag(word) == "CD" or word in self.card.shaping:
            return None
        own = F.normalize(meanings(self.clip(), [word]) - self.lexicon.centre)[0]
        likeness, row = (self.lexicon.meanings[[self.lexicon.numbers[x] - 1 for x in known]].float() @ own).max(0)
        return known[row] if likeness > SYNONYM else None
