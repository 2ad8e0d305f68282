"""Draw the sample and caption sheets, and tabulate the metrics."""

import json
from pathlib import Path

from pipeline.stage import params, run
from taps3d_core.inference import TextTo3D
from taps3d_core.report import ReportConfig, caption_sheet, sample_sheet, summary
from taps3d_core.tables import Shards, read_table


def main() -> None:
    config = params("report", ReportConfig)
    samples, captions = read_table(Path("data/samples.parquet")), read_table(Path("data/captions.parquet"))
    sample_sheet(TextTo3D.load(Path("data/model")), samples, config).save(Path("reports/samples.jpg"), quality=90)
    caption_sheet(captions, Shards(Path("data/views"))).save(Path("reports/captions.jpg"), quality=90)
    Path("reports/summary.md").write_text(summary(json.loads(Path("reports/metrics.json").read_bytes())), "utf-8")


if __name__ == "__main__":
    run(main)
