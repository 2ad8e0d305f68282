"""Each object's seeded views, from either renderer."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from taps3d_core.geometry.materials import png
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.render.blender import Original, blender_views
from taps3d_core.render.camera import random_cameras
from taps3d_core.render.views import render_views, view_record
from taps3d_core.runtime.config import Config
from taps3d_core.runtime.files import Arrays
from taps3d_core.runtime.seeds import rng_for


class RenderConfig(Config):
    engine: Literal["builtin", "blender"]
    views: PositiveInt
    size: int = Field(ge=32, le=4096)
    seed: NonNegativeInt


def render_record(object_id: str, arrays: Arrays, config: RenderConfig, original: Original | None = None) -> Arrays:
    mesh, cameras = Mesh.from_arrays(arrays), random_cameras(config.views, rng_for(config.seed, object_id))
    if config.engine == "blender":
        return view_record(map(png, blender_views(original or mesh, cameras, config.size)), cameras)
    return view_record(map(png, render_views(mesh, cameras, config.size)), cameras)
