"""Draw the sample and caption sheets, and tabulate the metrics."""

import json
from pathlib import Path
from taps3d_core.report import ReportConfig
from taps3d_core.tables import Shards
from taps3d_core.inference import TextTo3D
from taps3d_core.report import caption_sheet
from pipeline.stage import params
from taps3d_core.tables import read_table
from pipeline.stage import run
from taps3d_core.report import sample_sheet
from taps3d_core.report import summary


def main() -> None:
    config = params("report", ReportConfig)
    samples, captions = read_table(Path("data/samples.parquet")), read_table(Path("data/captions.parquet"))
    sample_sheet(TextTo3D.load(Path("data/model")), samples, config).save(Path("reports/samples.jpg"), quality=90)
    caption_sheet(captions, Shards(Path("data/views"))).save(Path("reports/captions.jpg"), quality=90)
    Path("reports/summary.md").write_text(summary(json.loads(Path("reports/metrics.json").read_bytes())), "utf-8")


if __name__ == "__main__":
    run(main)
