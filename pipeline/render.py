"""Render seeded views of every object."""

from pathlib import Path
from taps3d_core.render.views import RenderConfig
from taps3d_core.parallel import map_shards
from pipeline.stage import params
from functools import partial
from taps3d_core.render.views import render_record
from pipeline.stage import run


def main() -> None:
    work = partial(render_record, config=params("render", RenderConfig))
    map_shards(work, Path("data/meshes"), Path("data/views"), "render")


if __name__ == "__main__":
    run(main)
