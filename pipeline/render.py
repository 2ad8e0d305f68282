"""Render seeded views of every object, or take those that GET3D's scripts rendered."""

from functools import partial
from pathlib import Path

from pipeline.stage import params, resuming, run
from taps3d_core.render.dataset import RenderConfig
from taps3d_core.runtime.parallel import map_shards
from taps3d_core.sources.rendered import RendersConfig, new_record, rendered_record


def main() -> None:
    work = partial(new_record, config=(config := params("render", RenderConfig)))
    if renders := params("prepare", RendersConfig).renders:
        work = partial(rendered_record, root=Path(renders))
    with resuming(meshes := Path("data/meshes")) as memo:
        map_shards(work, meshes, Path("data/views"), memo, "render", threads=config.engine == "blender")


if __name__ == "__main__":
    run(main)
