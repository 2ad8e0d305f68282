"""The wheel, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import trimesh
from stages import ROOT

from taps3d_core.app.base import release_files


def test_the_wheel_makes_the_project_that_the_checkout_does_and_opens_its_model(project, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, ROOT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"taps3d_core"}
    assert not [name for name in names if "__pycache__" in name]

    # The dependencies are borrowed. A path in a .pth file does not bring the checkout, which another .pth file names.
    venv.create(home := tmp_path / "env")
    subprocess.run([*pip, "--python", home / "bin/python", "install", "--no-deps", wheel], check=True)
    [site] = home.glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    environment = os.environ | {"PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": ""}

    def run(*command, cwd):
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
        return done.stdout

    (empty := tmp_path / "empty").mkdir()
    assert Path(run("python", "-c", "import taps3d_core; print(taps3d_core.__file__)", cwd=empty)).is_relative_to(home)
    assert "minutes" in run("taps3d", "init", ".", "--preset", "tiny", cwd=empty)
    for name in (*release_files(), "params.yaml"):  # a project runs its own copy of the code, and that one has run
        assert (empty / name).read_bytes() == (project / name).read_bytes(), name
    assert "Running stage 'check'" in run("python", "-m", "dvc", "repro", "check", cwd=empty)
    shutil.copytree(project / "data/model", tmp_path / "model")
    shutil.rmtree(empty)
    run("taps3d", "generate", "a red car", "--model", "model", "--out", "car.glb", cwd=tmp_path)
    assert trimesh.load_mesh(tmp_path / "car.glb").volume > 0
    run("taps3d", "generate", "a blue chair", "--out", "chair.glb", cwd=tmp_path)  # by the model that the wheel holds
    assert 0.4 < trimesh.load_mesh(tmp_path / "chair.glb").extents[1] < 1.6  # metres
