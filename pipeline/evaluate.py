"""Score the samples against real objects."""

import json
from pathlib import Path

from pipeline.stage import params, run
from taps3d_core.device import default_device
from taps3d_core.metrics.scorecard import EvaluateConfig, scorecard
from taps3d_core.tables import Shards, read_table


def main() -> None:
    config = params("evaluate", EvaluateConfig)
    metrics = scorecard(
        read_table(Path("data/samples.parquet")),
        Shards(Path("data/samples")),
        read_table(Path("data/objects.parquet")).merge(read_table(Path("data/truth.parquet"))),
        Shards(Path("data/meshes")),
        Shards(Path("data/views")),
        read_table(Path("data/captions.parquet")),
        config,
        default_device(),
    )
    Path("reports/metrics.json").write_text(json.dumps(metrics, indent=2, allow_nan=False) + "\n")


if __name__ == "__main__":
    run(main)
