"""All the params together, and what can be found wrong with them before any heavy work."""

from collections.abc import Iterator
from importlib import import_module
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
from taps3d_core.render.visibility import triton_fault
from taps3d_core.reports.sheets import ReportConfig
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.device import chosen, default_device
from taps3d_core.scan.targets import ScanConfig
from taps3d_core.sources.collection import require_trainable
from taps3d_core.sources.listing import Listing, PrepareConfig, list_source

LIBRARIES = {"nvdiffrast": "nvdiffrast.torch", "kaolin": "kaolin"}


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


def check_device(device: torch.device) -> None:
    """Raise ValueError for a GPU or a chosen library that cannot work, and warn of a GPU that will be slow."""
    for library, module in LIBRARIES.items():
        if library in chosen():
            try:
                import_module(module)
            except (ImportError, OSError, RuntimeError) as error:
                raise ValueError(f"TAPS3D_USE names {library}, which cannot be imported: {error}") from error
            if device.type != "cuda":
                raise ValueError(f"TAPS3D_USE names {library}, which needs a CUDA device, and this run has {device}")
    if device.type != "cuda":
        return
    try:
        torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError) as error:
        raise ValueError(
            f"torch {torch.__version__} cannot run on {device} ({str(error).splitlines()[0]}). A V100 or an older card "
            "needs a build of torch for CUDA 12.6: see docs/clusters.md. TAPS3D_DEVICE=cpu does without the card"
        ) from error
    if fault := triton_fault(device):
        if "compile" in chosen():
            raise ValueError(f"TAPS3D_USE names compile, which needs Triton, and that cannot run ({fault})")
        print(f"warning: Triton cannot run ({fault}), so training will rasterise on the CPU. It needs a C compiler.")


def cautions(params: Params, listing: Listing) -> Iterator[str]:
    """What will not stop a run on ShapeNet, but would quietly make it another experiment than the paper's."""
    for category, nouns in listing.nouns.items():
        if not nouns and category not in params.vocab.nouns:
            yield (
                f"no taxonomy.json names the kinds of {category}, so its nouns will not be ShapeNet's. "
                "Copy that file beside the synsets or beside img/, or set vocab.nouns."
            )
    published = params.backbone.published
    if published.category == "table":
        yield "NVIDIA's table checkpoint was trained on every table, so it has seen any test split."
    elif published.category and not params.prepare.splits:
        yield "without GET3D's lists as prepare.splits, NVIDIA's checkpoint has seen most of the test split."


def check(params: Params) -> None:
    """Raise ValueError for params that cannot work, for too few meshes, and for weights that cannot be had."""
    check_device(default_device())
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
    for caution in cautions(params, listing):
        print(f"warning: {caution}")
    if params.render.engine == "blender" and not params.prepare.renders:
        blender_command(SCRIPT)
    if params.evaluate.pointnet:
        TreeGanPointNet.load(Path(params.evaluate.pointnet), torch.device("cpu"))
    if params.embed.recipe != "paper":
        siglip_files()
    ClipFiles.of(params.clip)
    ClipFiles.of(params.evaluate.scorer)
    inception_weights(params.evaluate.inception)
