import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import open_clip
import pytest
import torch
import trimesh
from stages import ROOT

from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.geometry.mesh import Mesh

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA"))]


@pytest.fixture(params=DEVICES)
def device(request):
    torch.backends.cudnn.allow_tf32 = False
    return torch.device(request.param)


@pytest.fixture(scope="session")
def clip():
    return Clip(ClipConfig(model="ViT-B-32-quickgelu", pretrained="openai"), torch.device("cpu"), torch.float32)


@pytest.fixture(scope="session")
def peer():
    """The same CLIP as open_clip runs it."""
    return open_clip.create_model("ViT-B-32-quickgelu", "openai").eval().requires_grad_(False)


@pytest.fixture
def ball():
    """A red sphere of radius 0.3."""
    sphere = trimesh.creation.icosphere(4, 0.3)
    return Mesh.painted(sphere.vertices, sphere.faces, np.array([200, 20, 20]))


def activated():
    return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def lend_kernels(folder):
    """Gives a new project what Numba has compiled in the checkout, which it trusts if a source's time is the same."""
    for path in (ROOT / "taps3d_core").rglob("*"):
        copy = folder / path.relative_to(ROOT)
        if path.suffix in (".nbi", ".nbc") and copy.parents[1].is_dir():
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)
        elif path.suffix == ".py" and copy.exists():
            shutil.copystat(path, copy)


@pytest.fixture(scope="session")
def project(tmp_path_factory, shell):
    """A tiny project that has run to its end."""
    folder = tmp_path_factory.mktemp("projects") / "my project"
    assert "32 meshes" in shell("taps3d", "init", folder, "--preset", "tiny", cwd=folder.parent)
    lend_kernels(folder)
    shell("dvc", "repro", cwd=folder)
    return folder


@pytest.fixture(scope="session")
def shell():
    """Runs a command as a user would, with this environment activated, and returns what it printed."""

    def run(*command, cwd, succeeds=True):
        done = subprocess.run(command, cwd=cwd, env=activated(), capture_output=True, text=True)
        assert (done.returncode == 0) == succeeds, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout + done.stderr

    return run
