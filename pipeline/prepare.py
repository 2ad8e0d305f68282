"""Read the source, pose and normalise its meshes, and split them."""

from pathlib import Path

from pipeline.stage import params, run
from taps3d_core.sources.collection import PrepareConfig, prepare
from taps3d_core.tables import write_table


def main() -> None:
    collection = prepare(params("prepare", PrepareConfig), Path("data/meshes"))
    write_table(collection.objects, Path("data/objects.parquet"))
    write_table(collection.truth, Path("data/truth.parquet"))
    write_table(collection.problems, Path("data/problems.parquet"))
    for source, skipped, cause in collection.problems.itertuples(index=False):
        print(f"{'skipped' if skipped else 'warning'}: {source}: {cause}")
    print(collection.objects.value_counts(["category", "split"]).unstack(fill_value=0).sort_index())


if __name__ == "__main__":
    run(main)
