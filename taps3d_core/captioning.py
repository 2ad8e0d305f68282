"""Captions for a folder of meshes in one go, with no project and no training."""

import re
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from taps3d_core.app.params import default_params, overlay, plain
from taps3d_core.captions.chain import ChainConfig, caption_objects
from taps3d_core.captions.labels import read_labels
from taps3d_core.captions.retrieval import LABEL_COLUMNS
from taps3d_core.render.dataset import RenderConfig, render_record
from taps3d_core.runtime.config import validated
from taps3d_core.runtime.files import NO_MEMO, check_free, replacing
from taps3d_core.runtime.parallel import map_shards
from taps3d_core.runtime.tables import write_table
from taps3d_core.sources.collection import prepare
from taps3d_core.sources.listing import PrepareConfig

FORMATS = (".parquet", ".csv", ".jsonl")
FORMULA = r"^(?=\s*[=+\-@]|[\t\r])"  # the start of a cell that a spreadsheet would compute


class Sections(ChainConfig):
    prepare: PrepareConfig
    render: RenderConfig


def caption_meshes(
    path: str | Path,
    per_object: int = 20,
    views: int = 2,
    up: str = "+y",
    front: str | None = None,
    names: bool = True,
    labels: str | Path | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The caption table of any source, with each object's `source` in place of a split, and the problems table."""
    params = plain(default_params())
    pose = {"source": str(path), "up": up, "front": front or ("-y" if up.endswith("z") else "+z")}
    counts = {
        "render": {"views": max(views, params["render"]["views"])},
        "embed": {"views": views},
        "caption": {"per_object": per_object},
    }
    overlay(params, {"prepare": pose, "retrieve": {"names": names, "labels": labels and str(labels)}} | counts)
    config = validated(Sections, {section: params[section] for section in Sections.model_fields})
    with TemporaryDirectory() as scratch:
        meshes, pictures = Path(scratch, "meshes"), Path(scratch, "views")
        collection = prepare(config.prepare, meshes)
        read_labels(config.retrieve.labels, collection.objects.object_id, LABEL_COLUMNS)  # a fault shows early
        map_shards(partial(render_record, config=config.render), meshes, pictures, NO_MEMO, "render")
        objects = collection.objects.assign(split="train")  # nothing is held out from the statistics
        table = caption_objects(objects, collection.nouns, meshes, pictures, config).captions
    return table.drop(columns=["split", "withhold"]).merge(objects[["object_id", "source"]]), collection.problems


def check_table(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in FORMATS:
        raise ValueError(f"cannot write {path}: the name must end in {', '.join(FORMATS[:-1])} or {FORMATS[-1]}")
    check_free([path], overwrite)


def write_captions(table: pd.DataFrame, path: Path) -> None:
    """In a CSV file, `adjectives` are joined by semicolons, and text that starts as a formula does gets a `'`."""
    if path.suffix.lower() == ".parquet":
        return write_table(table, path)
    with replacing(path) as partial:
        if path.suffix.lower() == ".jsonl":
            table.to_json(partial, orient="records", lines=True, force_ascii=False)
        else:
            sheet = table.assign(adjectives=table.adjectives.str.join(";"))
            sheet = sheet.map(lambda cell: re.sub(FORMULA, "'", cell) if isinstance(cell, str) else cell)
            sheet.to_csv(partial, index=False, encoding="utf-8-sig")  # spreadsheets read UTF-8 only after its mark
