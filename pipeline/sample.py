"""Generate shapes from unseen prompts, and from the baselines."""

from pathlib import Path

from pipeline.stage import params, resuming, run
from taps3d_core.captions.ranking import CaptionConfig
from taps3d_core.inference import TextTo3D
from taps3d_core.metrics.prompts import SampleConfig, unseen_prompts
from taps3d_core.metrics.sampling import with_baselines, write_samples
from taps3d_core.models.store import Model
from taps3d_core.runtime.device import default_device
from taps3d_core.runtime.tables import read_table, write_table


def main() -> None:
    config = params("sample", SampleConfig)
    model = TextTo3D.load(Path("data/model"))
    captions, truth = read_table(Path("data/captions.parquet")), read_table(Path("data/truth.parquet"))
    variants = with_baselines(
        model,
        Model.load(Path("data/warm_start"), default_device()),
        Model.load(Path("data/backbone"), default_device()),
        read_table(Path("data/codes.parquet")),
        unseen_prompts(captions, truth, model.categories, params("caption", CaptionConfig).parts, config),
    )
    with resuming() as memo:
        samples = write_samples(model.model, variants, config, Path("data/samples"), memo)
        write_table(samples, Path("data/samples.parquet"))


if __name__ == "__main__":
    run(main)
