"""All the params together, and what can be found wrong with them before any heavy work."""

from pathlib import Path

import torch

from taps3d_core.backbone.fitting import BackboneConfig
from taps3d_core.captions.labels import read_labels
from taps3d_core.captions.ranking import CaptionConfig
from taps3d_core.captions.retrieval import LABEL_COLUMNS, RetrieveConfig
from taps3d_core.captions.vocabulary import VocabConfig
from taps3d_core.clip.embedding import EmbedConfig
from taps3d_core.clip.files import ClipConfig, ClipFiles
from taps3d_core.clip.siglip import siglip_files
from taps3d_core.mappers.text_model import TrainConfig
from taps3d_core.metrics.inception import inception_weights
from taps3d_core.metrics.prompts import SampleConfig
from taps3d_core.metrics.scorecard import EvaluateConfig
from taps3d_core.metrics.treegan import TreeGanPointNet
from taps3d_core.models.get3d import load_published
from taps3d_core.render.blender import SCRIPT, blender_command
from taps3d_core.render.dataset import RenderConfig
from taps3d_core.reports.sheets import ReportConfig
from taps3d_core.runtime.config import Config
from taps3d_core.scan.targets import ScanConfig
from taps3d_core.sources.collection import require_trainable
from taps3d_core.sources.listing import PrepareConfig, list_source


class Params(Config):
    clip: ClipConfig
    prepare: PrepareConfig
    render: RenderConfig
    scan: ScanConfig
    embed: EmbedConfig
    vocab: VocabConfig
    retrieve: RetrieveConfig
    caption: CaptionConfig
    backbone: BackboneConfig
    train: TrainConfig
    sample: SampleConfig
    evaluate: EvaluateConfig
    report: ReportConfig


def check_words(params: Params, categories: list[str]) -> None:
    """Raise ValueError for words that would do nothing."""
    for key, named in {"vocab.nouns": params.vocab.nouns.keys(), "caption.parts": params.caption.parts.keys()}.items():
        if absent := sorted(named - set(categories)):
            raise ValueError(f"{key}: the collection has no category {absent[0]!r}, only {', '.join(categories)}")
    lists = {"report.prompts": params.report.prompts, "vocab.add": params.vocab.add, "vocab.ban": params.vocab.ban}
    lists |= {f"vocab.nouns.{category}": nouns for category, nouns in params.vocab.nouns.items()}
    lists |= {f"caption.parts.{category}": parts for category, parts in params.caption.parts.items()}
    for key, texts in lists.items():
        if blank := [number for number, text in enumerate(texts, 1) if not text.strip()]:
            raise ValueError(f"{key}: entry {blank[0]} is empty")


def check(params: Params) -> None:
    """Raise ValueError for params that cannot work, for too few meshes, and for weights that cannot be had."""
    listing, published = list_source(params.prepare), params.backbone.published
    categories = sorted({entry.category for entry in listing.entries})
    if not listing.has_meshes and (not published.category or params.embed.recipe != "paper"):
        raise ValueError("pictures without meshes need backbone.published, and embed.recipe paper")
    if published.category:
        if categories != [published.category]:
            raise ValueError(
                f"backbone.published.category is {published.category}, so the collection must hold that alone, "
                f"but it holds {', '.join(categories)}: see prepare.categories"
            )
        if params.train.warm_steps and not params.train.own_samples:
            raise ValueError(
                "a published backbone knows no codes: raise train.own_samples, or set train.warm_steps to 0"
            )
        if load_published(published).card.text_dim:
            raise ValueError(f"{published.checkpoint} is a TAPS3D snapshot, not a backbone: use `taps3d import`")
    check_words(params, categories)
    if params.retrieve.labels and params.embed.recipe == "paper":
        raise ValueError("retrieve.labels does nothing with embed.recipe paper: use caption.corrections")
    read_labels(params.retrieve.labels, (entry.object_id for entry in listing.entries), LABEL_COLUMNS)
    read_labels(params.caption.corrections, (entry.object_id for entry in listing.entries), ("caption",))
    require_trainable(listing, params.prepare)
    if params.render.engine == "blender" and not params.prepare.renders:
        blender_command(SCRIPT)
    if params.evaluate.pointnet:
        TreeGanPointNet.load(Path(params.evaluate.pointnet), torch.device("cpu"))
    if params.embed.recipe != "paper":
        siglip_files()
    ClipFiles.of(params.clip)
    ClipFiles.of(params.evaluate.scorer)
    inception_weights(params.evaluate.inception)
