"""Train the mappers with some params changed, and sample from the prompts that every variant shares."""

import sys
from pathlib import Path

from pipeline.stage import read_yaml, resuming, run
from taps3d_core.app.params import overlay
from taps3d_core.captions.chain import ChainConfig, caption_objects
from taps3d_core.clip.model import Clip
from taps3d_core.inference import TextTo3D
from taps3d_core.mappers.text_model import TrainConfig, TrainingData, train_model
from taps3d_core.metrics.prompts import SampleConfig, unseen_prompts
from taps3d_core.metrics.sampling import prompted, write_samples
from taps3d_core.models.store import Model
from taps3d_core.runtime.config import validated
from taps3d_core.runtime.device import default_device
from taps3d_core.runtime.tables import Shards, read_table, write_table


class Sections(ChainConfig):
    train: TrainConfig
    sample: SampleConfig


def main() -> None:
    name, values, ablations = sys.argv[1], read_yaml(), read_yaml("pipeline/ablations/params.yaml")
    changes = {key: value for key, value in ablations["variants"][name].items() if key != "title"}
    values = {section: values[section] for section in Sections.model_fields}
    for layer in (ablations["every_variant"], changes):
        if other := layer.keys() - values.keys():
            raise ValueError(f"a variant cannot change {', '.join(other)}: only {', '.join(values)}")
        overlay(values, layer)
    config, device, out = validated(Sections, values), default_device(), Path("data/ablations/variants") / name
    clip = Clip(config.clip, device)
    vocabulary, captions = read_table(Path("data/vocab.parquet")), read_table(Path("data/captions.parquet"))
    backbone = Model.load(Path("data/backbone") if config.train.warm_steps else Path("data/ablations/start"), device)
    truth = read_table(Path("data/truth.parquet"))
    prompts = unseen_prompts(captions, truth, backbone.card.categories, config.caption.parts, config.sample)

    if (changes | ablations["every_variant"]).keys() & ChainConfig.model_fields.keys():
        objects, taxonomy = read_table(Path("data/objects.parquet")), read_table(Path("data/taxonomy.parquet"))
        vocabulary, captions = caption_objects(objects, taxonomy, Path("data/meshes"), Path("data/views"), config)
    shapes, views = read_table(Path("data/codes.parquet")), Shards(Path("data/views"))
    data = TrainingData(shapes, captions, vocabulary, views, config.caption.parts)
    with resuming() as memo:
        model = train_model(backbone, data, clip, config.train, memo).model
        model.requires_grad_(False).save(out / "model")
        variants = {name: prompted(TextTo3D(model, clip), prompts)}
        write_table(write_samples(model, variants, config.sample, out / "shards", memo), out / "samples.parquet")


if __name__ == "__main__":
    run(main)
