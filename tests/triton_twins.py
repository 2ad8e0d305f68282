"""The Triton kernels against the CPU's, on the device that the argument names."""

import sys

import numpy as np
import torch
import trimesh

from taps3d_core.geometry.tets import joined
from taps3d_core.render import raster_triton, visibility
from taps3d_core.render.camera import world_to_clip
from taps3d_core.render.raster import to_clip

device, size, ball = sys.argv[1], 40, trimesh.creation.icosphere(3, 0.4)
# These reach past the frame, and behind the camera.
soup = np.random.default_rng(0).uniform(-1, 1, (30, 3)), np.arange(30).reshape(-1, 3)
for (vertices, faces), cameras in (((ball.vertices, ball.faces), [(40, 20)]), (soup, [(40, 20), (170, 5)])):
    clips = [torch.tensor(to_clip(vertices, world_to_clip(*camera))) for camera in cameras]
    clip, faces = joined(clips, [torch.tensor(faces)] * len(clips))
    expected = visibility.nearest_faces(clip, faces, size)
    found = raster_triton.nearest_faces(clip.to(device), faces.to(device), size).cpu()
    assert (expected >= 0).sum() > 100 and (found != expected).sum() <= 3

    x, y = ((clip[..., :2] / clip[..., 3:] + 1) * size / 2 - 0.5).permute(2, 0, 1).contiguous()
    covered = expected >= 0
    expected = visibility.outline_edges(x, y, faces, covered)
    found = raster_triton.outline_edges(*(tensor.to(device) for tensor in (x, y, faces, covered))).cpu()
    # Two faces share an edge, and either may name it.
    ends = torch.stack([faces, faces.roll(-1, 1)], 2).flatten(0, 1).sort(1).values
    assert torch.equal(found >= 0, expected >= 0) and (expected >= 0).sum() > 10
    assert (ends[found] != ends[expected]).any(3).sum() <= 1
