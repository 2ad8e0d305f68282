"""Render seeded views of every object."""

from functools import partial
from pathlib import Path

from pipeline.stage import params, run
from taps3d_core.parallel import map_shards
from taps3d_core.render.views import RenderConfig, render_record


def main() -> None:
    work = partial(render_record, config=params("render", RenderConfig))
    map_shards(work, Path("data/meshes"), Path("data/views"), "render")


if __name__ == "__main__":
    run(main)
