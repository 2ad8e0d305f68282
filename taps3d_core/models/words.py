"""A prompt as a row of words, and the network that reads it.

One embedding of a whole text says poorly which colour goes with which part. Here each word is read with its neighbours.
"""

from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taps3d_core.runtime.config import Config

WORD_DIM, REACH = 48, 2  # the size of a word's embedding, and the words on either side that it is read with


class LexiconCard(Config):
    """What a model was taught. A word's number is its place in `words`, from 1; 0 pads a row."""

    words: list[str]
    looks: list[str]  # those that bear on paint alone, which suit every category
    by_category: dict[str, list[str]]  # those that bear on the shape, by the category that they were taught with
    things: dict[str, list[str]]  # each noun, which may have several words, and its categories
    parts: list[str]
    deniable: list[str]  # what a thing can be "without"
    pictured: list[str]  # the noun of each of the `pictures`
    loose: dict[str, int]  # the most pieces that hang in the air on a sound shape of each category

    @property
    def shaping(self) -> set[str]:
        return {word for words in self.by_category.values() for word in words}

    @property
    def painting(self) -> set[str]:
        """All but the things' nouns, so that a colour means the same beside any of them. The shape says the rest."""
        return set(self.words) - {word for noun in self.things for word in noun.split()} | set(self.parts)


class Lexicon(nn.Module):
    """CLIP's embeddings of the taught words and of some training objects, by which other words are placed."""

    meanings: Tensor  # [V, D]
    centre: Tensor  # [D], of words in general
    pictures: Tensor  # [N, D]
    bars: Tensor  # [N], how well a noun must suit each picture to be a name for it

    def __init__(self, card: LexiconCard, dim: int) -> None:
        super().__init__()
        self.card, self.numbers = card, {word: number for number, word in enumerate(card.words, 1)}
        self.register_buffer("meanings", torch.zeros(len(card.words), dim, dtype=torch.float16))
        self.register_buffer("centre", torch.zeros(dim))
        self.register_buffer("pictures", torch.zeros(len(card.pictured), dim, dtype=torch.float16))
        self.register_buffer("bars", torch.zeros(len(card.pictured)))

    def rows(self, texts: list[list[str]]) -> Tensor:
        """The words' numbers [B, L]. One that was never taught is passed over."""
        longest = max(map(len, texts)) + 1
        rows = [[self.numbers.get(word, 0) for word in words] + [0] * (longest - len(words)) for words in texts]
        return torch.tensor(rows, device=self.centre.device)


class WordReader(nn.Module):
    """Rows of word numbers [B, L] to vectors [B, width]. It passes over the words that it does not hear."""

    hears: Tensor

    def __init__(self, words: list[str], heard: Collection[str], width: int) -> None:
        super().__init__()
        self.register_buffer("hears", torch.tensor([False, *(word in heard for word in words)]), persistent=False)
        self.embedding = nn.Embedding(len(words) + 1, WORD_DIM, padding_idx=0)
        self.phrase = nn.Linear((2 * REACH + 1) * WORD_DIM, 2 * width)
        self.whole = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))

    def forward(self, rows: Tensor) -> Tensor:
        text, place = self.hears[rows].nonzero().T
        # The last window is one too many, so that there is one even if no word is heard.
        padded = F.pad(torch.stack([rows[text, place], text + 1]), (REACH, REACH + 1))
        stream, owners = padded.unfold(1, 2 * REACH + 1, 1)[:, :-1]
        own = owners == text[:, None] + 1
        # Products of a few fixed sizes reuse their kernels.
        phrases = F.pad(stream * own, (0, 0, 0, -len(text) % 256 if len(rows) > 1 else 0))
        value, gate = self.phrase(self.embedding(phrases).flatten(1))[: len(text)].chunk(2, 1)
        phrases = (value * F.silu(gate)).float()
        summed = phrases.new_zeros(len(rows), phrases.shape[1]).index_add(0, text, phrases)
        return summed + self.whole(summed)
