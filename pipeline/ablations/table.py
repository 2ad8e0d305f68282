"""Score every variant, and draw them side by side."""

from pathlib import Path

import pandas as pd

from pipeline.stage import params, read_yaml, resuming, run
from taps3d_core.inference import TextTo3D
from taps3d_core.metrics.scorecard import EvaluateConfig, scorecard
from taps3d_core.models.store import Model
from taps3d_core.reports.ablation import ablation_sheet, ablation_table
from taps3d_core.reports.pages import jpeg
from taps3d_core.runtime.device import default_device
from taps3d_core.runtime.files import write_json, write_whole
from taps3d_core.runtime.tables import Shards, read_table


def main() -> None:
    ablations, folder = read_yaml("pipeline/ablations/params.yaml"), Path("data/ablations/variants")
    titles = {name: variant["title"] for name, variant in ablations["variants"].items()}
    samples = pd.concat([read_table(folder / name / "samples.parquet") for name in titles], ignore_index=True)
    with resuming() as memo:
        metrics, _ = scorecard(
            samples,
            Shards(*(folder / name / "shards" for name in titles)),
            read_table(Path("data/objects.parquet")).merge(read_table(Path("data/truth.parquet"))),
            Shards(Path("data/meshes")),
            Shards(Path("data/views")),
            read_table(Path("data/captions.parquet")),
            params("evaluate", EvaluateConfig),
            full=True,
            device=default_device(),
            memo=memo,
        )
        write_json(Path("reports/ablations.json"), metrics)
        write_whole(Path("reports/ablations.md"), ablation_table(metrics, titles).encode())
        clip = TextTo3D.load(folder / next(iter(titles)) / "model").clip
        models = {
            title: TextTo3D(Model.load(folder / name / "model", clip.device), clip) for name, title in titles.items()
        }
        prompts = list(samples[samples.kind == "color"].groupby("category").prompt.first()[:3])
        write_whole(Path("reports/ablations.jpg"), jpeg(ablation_sheet(models, prompts or list(samples.prompt[:1]), 3)))


if __name__ == "__main__":
    run(main)
