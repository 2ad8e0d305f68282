"""Draw the sheets of samples, rebuilds and captions, and put the whole run on one page."""

import json
from pathlib import Path

import pandas as pd

from pipeline.stage import params, run
from taps3d_core.inference import TextTo3D
from taps3d_core.reports.index import Sheets, report_page
from taps3d_core.reports.pages import jpeg
from taps3d_core.reports.sheets import ReportConfig, caption_sheet, nearest_sheet, rebuild_sheet, sample_sheet
from taps3d_core.reports.tables import summary
from taps3d_core.reports.verdict import verdict
from taps3d_core.runtime.files import write_whole
from taps3d_core.runtime.tables import Shards, read_table


def main() -> None:
    config = params("report", ReportConfig)
    verdicts, captions = read_table(Path("data/verdicts.parquet")), read_table(Path("data/captions.parquet"))
    objects, metrics = read_table(Path("data/objects.parquet")), json.loads(Path("reports/metrics.json").read_bytes())
    samples, meshes = Shards(Path("data/samples")), Shards(Path("data/meshes"))
    model, problems = TextTo3D.load(Path("data/model")), read_table(Path("data/problems.parquet"))
    sheets = Sheets(
        sample_sheet(model, captions, config),
        nearest_sheet(model, verdicts, samples, meshes),
        rebuild_sheet(verdicts, samples, meshes),
        caption_sheet(captions, Shards(Path("data/views"))),
    )
    curves = {
        "Backbone": pd.read_csv(Path("reports/backbone.csv")),
        "Warm start": pd.read_csv(Path("reports/warm_start.csv")),
        "L_clip and L_img": pd.read_csv(Path("reports/train.csv")),
    }
    write_whole(Path("reports/samples.jpg"), jpeg(sheets.samples))
    write_whole(Path("reports/nearest.jpg"), jpeg(sheets.nearest))
    write_whole(Path("reports/rebuilds.jpg"), jpeg(sheets.rebuilds))
    write_whole(Path("reports/captions.jpg"), jpeg(sheets.captions))
    said = verdict(metrics, objects, problems)
    write_whole(Path("reports/summary.md"), summary(metrics, said).encode())
    write_whole(Path("reports/index.html"), report_page(objects, problems, captions, curves, metrics, said, sheets))


if __name__ == "__main__":
    run(main)
