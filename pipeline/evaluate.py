"""Score the samples against real objects."""

from pathlib import Path

from pipeline.stage import params, resuming, run
from taps3d_core.metrics.prompts import SampleConfig
from taps3d_core.metrics.scorecard import EvaluateConfig, scorecard
from taps3d_core.runtime.device import default_device
from taps3d_core.runtime.files import write_json
from taps3d_core.runtime.tables import Shards, read_table, write_table


def main() -> None:
    config = params("evaluate", EvaluateConfig)
    with resuming() as memo:
        metrics, judged = scorecard(
            read_table(Path("data/samples.parquet")),
            Shards(Path("data/samples")),
            read_table(Path("data/objects.parquet")).merge(read_table(Path("data/truth.parquet"))),
            Shards(Path("data/meshes")),
            Shards(Path("data/views")),
            read_table(Path("data/captions.parquet")),
            config,
            params("sample", SampleConfig).full,
            default_device(),
            memo,
        )
        write_table(judged, Path("data/verdicts.parquet"))
        write_json(Path("reports/metrics.json"), metrics)
    print(f"Split: {metrics['split']}.")


if __name__ == "__main__":
    run(main)
