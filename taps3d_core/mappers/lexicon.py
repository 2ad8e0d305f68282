"""What a model that reads words is taught, and what it needs to place other words among those."""

import re
from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch.nn import functional as F

from taps3d_core.captions.vocabulary import tagged_tokens
from taps3d_core.clip.embedding import embed_views
from taps3d_core.clip.model import Clip
from taps3d_core.geometry.topology import hanging_pieces
from taps3d_core.mappers.pairs import Pair, PairMaker
from taps3d_core.models.generator import Codes, Generator
from taps3d_core.models.store import Model
from taps3d_core.models.words import WORD_DIM, Lexicon, LexiconCard, WordReader
from taps3d_core.prompts.reading import meanings, names
from taps3d_core.prompts.wording import GLUE, tokens
from taps3d_core.render.views import stored_views
from taps3d_core.runtime.device import side_by_side
from taps3d_core.runtime.files import Arrays, Memo

PICTURED = 160  # training objects, at most, unless there are more nouns than that
MESHED = 30  # of each category
RANK = 12  # among CLIP's nouns, a name for a picture comes at least this high


def pictured_objects(maker: PairMaker) -> dict[str, str]:
    """Some training objects of each noun, with that noun."""
    best = maker.captions.sort_values("rank", kind="stable").drop_duplicates("object_id")
    chosen = best.groupby("noun").head(max(PICTURED // best.noun.nunique(), 1))
    return dict(zip(chosen.object_id, chosen.noun, strict=True))


@torch.no_grad()
def loose_pieces(generator: Generator, shapes: pd.DataFrame) -> dict[str, int]:
    """For each category, the most pieces that hang in the air on any of its first shapes."""

    def count(*code: np.ndarray) -> int:
        fields = generator(Codes(*(next(generator.parameters()).new_tensor(w[None]) for w in code)))
        vertices, faces = generator.surface(fields, generator.inside(fields))
        return hanging_pieces(vertices.detach().cpu().numpy(), faces.cpu().numpy())

    shapes = shapes.groupby("category").head(MESHED)
    counts = pd.Series(side_by_side(count, list(zip(shapes.code, shapes.texture, strict=True))), shapes.category)
    return {str(category): int(most) for category, most in counts.groupby(level=0).max().items()}


def lexicon_card(
    maker: PairMaker, pairs: list[Pair], generator: Generator, shapes: pd.DataFrame, looks: list[str]
) -> LexiconCard:
    """A word that is withheld from one category still counts as taught with it, if it is taught with another."""
    taught: set[str] = set()
    by_category: dict[str, set[str]] = {}
    for (category, reserved), own in pd.DataFrame(map(vars, pairs)).groupby(["category", "reserved"]).text:
        by_category.setdefault(str(category), set()).update(words := tokens(" ".join(own)))
        taught.update([] if reserved else words)
    things: dict[str, set[str]] = {}
    for noun, category in {(pair.noun, pair.category) for pair in pairs}:
        things.setdefault(" ".join(tokens(noun)), set()).add(category)
    denied = re.findall(r"\bwithout (?:an? )?(\w+)", " ".join(pair.text for pair in pairs if not pair.reserved))
    return LexiconCard(
        words=sorted({*taught, *looks}),
        looks=sorted(taught & maker.looks | {*looks} - taught),
        by_category={name: sorted(own & taught - maker.looks - GLUE) for name, own in sorted(by_category.items())},
        things={noun: sorted(own) for noun, own in sorted(things.items()) if taught.issuperset(noun.split())},
        parts=sorted(taught & maker.part_names),
        deniable=sorted(set(denied)),
        pictured=[" ".join(tokens(noun)) for noun in pictured_objects(maker).values()],
        loose=loose_pieces(generator, shapes),
    )


def embeddings(words: list[str], objects: Iterable[str], views: Mapping[str, Arrays], clip: Clip) -> Arrays:
    """The buffers of a `Lexicon`."""
    taught = meanings(clip, words)
    shown = (stored_views(views[name], range(min(2, len(views[name]["cameras"])))) for name in objects)
    pictures = F.normalize(torch.stack([embed_views(clip, own).mean(0) for own in shown]))
    nouns = names(clip, [word for word, tag in tagged_tokens(clip).items() if tag == "NN"])
    found = {"centre": taught.mean(0), "meanings": F.normalize(taught - taught.mean(0)), "pictures": pictures}
    return {
        name: x.cpu().numpy() for name, x in (found | {"bars": (pictures @ nouns.T).topk(RANK).values[:, -1]}).items()
    }


@torch.no_grad()
def fill_lexicon(model: Model, maker: PairMaker, views: Mapping[str, Arrays], clip: Clip, memo: Memo) -> Lexicon:
    """Store CLIP's embeddings, and start the mappers' own from them, so that like words start alike."""
    lexicon = model.lexicon
    assert lexicon is not None
    found = memo("lexicon", partial(embeddings, lexicon.card.words, pictured_objects(maker), views, clip))
    lexicon.load_state_dict({name: torch.tensor(values) for name, values in found.items()})
    start = torch.linalg.svd(lexicon.meanings.float(), full_matrices=False).U[:, :WORD_DIM]
    for reader in model.mappers.modules():
        if isinstance(reader, WordReader):
            reader.embedding.weight *= 0.4
            reader.embedding.weight[1:, : start.shape[1]] += 0.7 * len(start) ** 0.5 * start
    return lexicon
