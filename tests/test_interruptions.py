"""Runs that are killed, that fail, and that grow."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import activated

from taps3d_core.optim.trainer import Trainer
from taps3d_core.runtime.files import NO_MEMO, Memo, replacing

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs process groups and ulimit")
AGAIN = "dvc", "repro", "--force", "--single-item"


def kill_when(folder, stage, saved):
    """Run a stage again, and kill -9 every process once it has `saved` something. Returns what it printed."""
    environment = activated() | {"TAPS3D_CHECKPOINT_SECONDS": "0.2", "TAPS3D_WORKERS": "1", "PYTHONUNBUFFERED": "1"}
    with (log := folder.parent / "log").open("w") as file:
        run = subprocess.Popen(
            [*AGAIN, stage], cwd=folder, env=environment, stdout=file, stderr=file, start_new_session=True
        )
        while not any(saved(Memo(memo)) for memo in folder.glob(f"data/.work/{stage}/*")):
            assert run.poll() is None, log.read_text()[-3000:]
            time.sleep(0.002)
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    return log.read_text()


def contents(folder, *names):
    paths = [path for name in names for path in [folder / name, *(folder / name).rglob("*")] if path.is_file()]
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def edit(folder, old, new):
    text = (folder / "params.yaml").read_text()
    assert old in text
    (folder / "params.yaml").write_text(text.replace(old, new))


def test_a_killed_run_ends_as_an_unbroken_one(project, shell, tmp_path):
    folder = shutil.copytree(project, tmp_path / "killed", ignore=shutil.ignore_patterns(".work"))
    log = kill_when(folder, "backbone", lambda memo: memo.path("backbone").exists())
    log += kill_when(folder, "render", lambda memo: len(list(memo.folder.glob("[!.]*"))) > 2)
    log += shell(*AGAIN, "backbone", "render", cwd=folder)
    log += kill_when(folder, "train", lambda memo: memo.path("warm start").exists())
    log += kill_when(folder, "train", lambda memo: memo.path("CLIP training").exists())
    assert not (folder / "data/model").exists()
    log += shell(*AGAIN, "train", cwd=folder)
    assert all(f"{phase}: going on from step" in log for phase in ("backbone", "warm start", "CLIP training"))
    assert "render: 32 objects done" not in log
    outputs = "data/views", "data/backbone", "data/model", "reports/train.csv"
    broken, unbroken = contents(folder, *outputs), contents(project, *outputs)
    assert {*map(Path, outputs)} <= {*broken, *(name.parent for name in broken)} and broken.keys() == unbroken.keys()
    assert [name for name in unbroken if broken[name] != unbroken[name]] == []


def test_other_params_start_afresh_and_a_full_disk_keeps_the_last_model(project, shell, tmp_path):
    folder = shutil.copytree(project, tmp_path / "copy")
    kill_when(folder, "train", lambda memo: memo.path("warm start").exists())
    [stale] = folder.glob("data/.work/train/*")
    edit(folder, "warm_steps: 300", "warm_steps: 5")
    blocks = (project / "data/model/model.safetensors").stat().st_size // 1024  # of 512 bytes, so half of it fits
    log = shell("sh", "-c", f"ulimit -f {blocks}; dvc repro --single-item train", cwd=folder, succeeds=False)
    assert "File too large" in log and "Traceback" not in log
    assert "going on" not in log and not stale.exists() and not list(folder.glob("data/**/*.partial"))
    shell("dvc", "checkout", "data/model", cwd=folder)
    assert contents(folder, "data/model") == contents(project, "data/model")


def test_a_grown_collection_costs_only_its_new_objects(project, shell, tmp_path):
    folder = shutil.copytree(project, tmp_path / "copy")
    edit(folder, "per_category: 8", "per_category: 9")
    log = shell("dvc", "repro", "embed", cwd=folder)
    assert all(f"{stage}: 4 objects done, 32 kept from before" in log for stage in ("render", "embed"))
    before, after = (pd.read_parquet(root / "data/objects.parquet") for root in (project, folder))
    assert len(before.merge(after, on=["object_id", "split"])) == 32


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "table").write_text("old")
    with pytest.raises(OSError), replacing(path) as partial:
        partial.write_text("half")
        raise OSError("No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_loss_that_is_not_finite_is_skipped_and_counted_until_it_lasts(capsys):
    def fit(bad):
        trainer = Trainer(network := torch.nn.Linear(2, 2), [network.weight], (0.1, 0.1), 40, "fit")
        for step in trainer.run(NO_MEMO):
            trainer.step(network(torch.ones(2)).square().sum() * (np.nan if step in bad else 1))
        return network

    assert fit({3, 9}).weight.isfinite().all()
    assert "skipped 2 steps" in capsys.readouterr().out
    with pytest.raises(ValueError, match="lower the learning rate"):
        fit(range(5, 40))
