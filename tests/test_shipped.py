"""The model that comes with the package."""

import numpy as np
import pytest
import trimesh

from taps3d_core import TextTo3D
from taps3d_core.app.base import release_files
from taps3d_core.app.cli import main
from taps3d_core.metrics.judges import main_color, observe
from taps3d_core.models import shipped


def test_it_is_small_and_stays_out_of_projects():
    assert shipped.ARCHIVE.stat().st_size <= 12e6
    assert not [name for name in release_files() if name.endswith(shipped.ARCHIVE.name)]


def test_it_is_used_where_there_is_no_other_and_the_command_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shipped, "HF_ASSETS_CACHE", tmp_path / "cache")
    main(["generate", "a green van", "--out", "van.glb"])
    assert "built-in" in capsys.readouterr().err
    assert 3 < trimesh.load_mesh("van.glb").extents.max() < 7  # metres
    shape = TextTo3D.load().generate("a green van")
    assert shape.to_glb() == (tmp_path / "van.glb").read_bytes()
    assert main_color(observe(shape.mesh, np.random.default_rng(0))["colors"]) == "green"


@pytest.mark.parametrize("options", [[], ["--model", "missing"]])
def test_it_never_stands_in_for_a_broken_or_a_named_model(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data/model").mkdir(parents=True)
    with pytest.raises(SystemExit, match="holds no model"):
        main(["generate", "a green van", "--out", "van.glb", *options])
