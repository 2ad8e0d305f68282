"""Generate shapes from unseen prompts, and rebuild training objects from their codes."""

from pathlib import Path

from pipeline.stage import params, resuming, run
from taps3d_core.captions.ranking import CaptionConfig
from taps3d_core.inference import TextTo3D
from taps3d_core.metrics.prompts import SampleConfig, two_part_names, unseen_prompts
from taps3d_core.metrics.sampling import baselines, prompted, rebuilds, write_samples
from taps3d_core.models.store import Model
from taps3d_core.runtime.device import default_device
from taps3d_core.runtime.tables import read_table, write_table


def main() -> None:
    config = params("sample", SampleConfig)
    model = TextTo3D.load(Path("data/model"))
    captions, truth = read_table(Path("data/captions.parquet")), read_table(Path("data/truth.parquet"))
    shapes, device = read_table(Path("data/codes.parquet")), default_device()
    parts = two_part_names(shapes, params("caption", CaptionConfig).parts)
    prompts = unseen_prompts(captions, truth, model.categories, parts, config)
    variants = {"model": prompted(model, prompts)} | rebuilds(shapes, config, device)
    if config.full:
        warm = TextTo3D(Model.load(Path("data/warm_start"), device), model.clip)
        variants |= baselines(warm, Model.load(Path("data/backbone"), device), shapes, prompts)
    with resuming() as memo:
        samples = write_samples(model.model, variants, config, Path("data/samples"), memo)
        write_table(samples, Path("data/samples.parquet"))


if __name__ == "__main__":
    run(main)
