"""Read the source, pose and normalise its meshes, and split them."""

from pathlib import Path

from pipeline.stage import params, resuming, run
from taps3d_core.reports.overview import overview
from taps3d_core.runtime.files import write_whole
from taps3d_core.runtime.problems import problem_lines
from taps3d_core.runtime.tables import Shards, write_table
from taps3d_core.sources.collection import prepare
from taps3d_core.sources.listing import PrepareConfig


def main() -> None:
    meshes, page = Path("data/meshes"), Path("reports/collection.html")
    with resuming() as memo:
        collection = prepare(params("prepare", PrepareConfig), meshes, memo)
        write_table(collection.objects, Path("data/objects.parquet"))
        write_table(collection.truth, Path("data/truth.parquet"))
        write_table(collection.nouns, Path("data/taxonomy.parquet"))
        write_table(collection.problems, Path("data/problems.parquet"))
        write_whole(page, overview(collection, Shards(meshes)))
    for line in problem_lines(collection.problems.itertuples(index=False))[:60]:
        print(line)
    print(f"{len(collection.objects)} objects, and {collection.problems.skipped.sum()} skipped: see {page}")


if __name__ == "__main__":
    run(main)
