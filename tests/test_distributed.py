"""Real processes, bound to loopback."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from conftest import activated
from distributed import Client, LocalCluster
from ruamel.yaml import YAML

from taps3d_core.models.store import Model
from taps3d_core.runtime.cluster import on_cluster

TORCHRUN = "--nproc-per-node 2 --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1"


@pytest.fixture(autouse=True)
def loopback(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("TAPS3D_DEVICE", "cpu")


def test_shared_gradients_match_one_process(project, shell, tmp_path):
    script = Path(__file__).with_name("shared_gradients.py")
    shell("python", script, tmp_path / "alone", cwd=project)
    shell("python", script, tmp_path / "threads", "threads", cwd=project)
    shell("torchrun", *TORCHRUN.split(), script, tmp_path / "rank", cwd=project)
    for name in ("threads", "rank0", "rank1"):
        for (terms, found), (losses, expected) in zip(
            torch.load(tmp_path / name), torch.load(tmp_path / "alone"), strict=True
        ):
            torch.testing.assert_close(terms, losses, atol=1e-4, rtol=1e-4)
            assert (found - expected).norm() < 0.01 * expected.norm()


def test_training_stages_run_under_torchrun(project, shell, tmp_path, monkeypatch):
    copy = shutil.copytree(project, tmp_path / "copy")
    params = YAML(typ="safe").load(copy / "params.yaml")
    params["backbone"] |= {"steps": 100, "prior_steps": 10}
    params["train"] |= {"pairs": 200, "warm_steps": 60, "grafts": 0}
    YAML().dump(params, copy / "params.yaml")
    monkeypatch.setenv("TAPS3D_TORCHRUN", TORCHRUN)
    shell("dvc", "repro", "--single-item", "backbone", "train", cwd=copy)
    warm, final = (Model.load(copy / "data" / name, torch.device("cpu")) for name in ("warm_start", "model"))
    assert not torch.equal(final.mappers.texture.last.weight, warm.mappers.texture.last.weight)
    monkeypatch.setenv("TAPS3D_TORCHRUN", TORCHRUN.replace("node 2", "node 3"))
    assert "cannot be shared by 3" in shell("python", "-m", "pipeline.train", cwd=copy, succeeds=False)


@pytest.fixture
def scheduler():
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, protocol="tcp") as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def start_worker(scheduler):
    workers = []

    def start(folder):
        options = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        options += ["--dashboard-address", "127.0.0.1:0"]
        workers.append(subprocess.Popen([sys.executable, "-m", "dask", "worker", scheduler, *options], cwd=folder))
        return workers[-1]

    yield start
    for worker in workers:
        worker.kill()
        worker.wait()


def test_a_cluster_gives_the_same_bytes_though_a_worker_is_killed(project, scheduler, start_worker, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy", ignore=shutil.ignore_patterns("data", "dvc.lock", "cache"))
    victim, _ = start_worker(copy), start_worker(copy)
    with Client(scheduler) as client:
        client.wait_for_workers(2, timeout=120)
    environment = activated() | {"TAPS3D_SCHEDULER": scheduler}
    with subprocess.Popen(["dvc", "repro", "scan", "caption"], cwd=copy, env=environment) as run:
        # Each worker has one of the two shards, so with both half written, the victim is at work.
        while len(list(copy.glob("data/scans/.*.partial"))) < 2:
            assert run.poll() is None
            time.sleep(0.005)
        victim.kill()
    assert run.returncode == 0
    for pattern in ("objects.*", "embeddings.*", "captions.*", "meshes/*", "views/*", "scans/*"):
        ours, theirs = (
            {path.name: path.read_bytes() for path in (root / "data").glob(pattern)} for root in (copy, project)
        )
        assert ours and ours == theirs, pattern


def test_a_worker_in_another_folder_or_with_other_code_is_refused(
    project, scheduler, start_worker, tmp_path, monkeypatch
):
    with (shutil.copytree(project / "taps3d_core", tmp_path / "taps3d_core") / "runtime/seeds.py").open("a") as file:
        file.write("# edited\n")
    start_worker(tmp_path)
    with pytest.raises(ValueError, match="start each in the project's folder"):
        list(on_cluster(scheduler, abs, [(1,)]))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="other code"):
        list(on_cluster(scheduler, abs, [(1,)]))
