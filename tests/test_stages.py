"""dvc.yaml and params.yaml against what the code uses."""

import ast
import re
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from stages import PIPELINES, ROOT, first_arguments, imported_files, script_of

from pipeline.stage import params
from taps3d_core.app.checks import Params
from taps3d_core.app.params import DEFAULTS, PRESETS, overlay
from taps3d_core.captions.retrieval import RetrieveConfig
from taps3d_core.runtime.config import validated

STAGES = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]
ABLATIONS = {name: stage.get("do", stage) for name, stage in YAML(typ="safe").load(PIPELINES[1])["stages"].items()}
CORE = sorted((ROOT / "taps3d_core").rglob("*.py"))


def outputs(stage):
    return {
        item if isinstance(item, str) else next(iter(item)) for item in stage.get("outs", []) + stage.get("metrics", [])
    }


def code_of(stage):
    return {dep for dep in stage["deps"] if dep.startswith(("taps3d_core", "pipeline"))}


@pytest.mark.parametrize("name", STAGES | ABLATIONS)
def test_a_stages_deps_cover_its_imports_and_no_more(name):
    stage = (STAGES | ABLATIONS)[name]
    imported = {Path(file) for file in imported_files(script_of(stage)) if not file.endswith("__init__.py")}
    assert not [file for file in imported if not any(map(file.is_relative_to, code_of(stage)))]
    assert not [dep for dep in code_of(stage) if not any(file.is_relative_to(dep) for file in imported)]
    for file in imported:  # an import inside a function would escape that
        assert not re.search(r"^ +(from|import) (taps3d_core|pipeline)", (ROOT / file).read_text(), re.M) or (
            "taps3d_core" in code_of(stage)
        )


def test_no_stage_can_miss_a_change_to_a_packages_init():
    assert [path for path in CORE if path.name == "__init__.py" and len(ast.parse(path.read_text()).body) > 1] == [
        ROOT / "taps3d_core/__init__.py"  # which only passes on names from inference.py
    ]


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_declares_exactly_what_it_uses(name):
    stage, script = STAGES[name], ROOT / "pipeline" / f"{name}.py"
    declared = {dep for dep in stage["deps"] if not dep.startswith("$") and dep != "data/checked"}
    assert stage["cmd"] == f"python -m pipeline.{name}"
    assert (declared - code_of(stage)) | outputs(stage) == first_arguments(script, "Path")
    if name == "check":
        assert stage["params"] == [{"params.yaml": None}]
        return
    assert {key.split(".")[0] for key in stage["params"]} == first_arguments(script, "params")
    for section, key in (key.split(".") for key in stage["params"] if "." in key):
        assert re.findall(rf'params\("{section}", \w+\)(\.\w+)?', script.read_text()) == [f".{key}"]


@pytest.mark.parametrize("name", ABLATIONS)
def test_an_ablation_stage_declares_exactly_what_it_uses(name):
    stage = ABLATIONS[name]
    data = {item.removesuffix("/${key}") for item in {*stage["deps"], *outputs(stage)} if item[0] != "$"}
    assert data - code_of(stage) == first_arguments(script_of(stage), "Path")


def test_every_param_section_belongs_to_a_stage():
    assert set(YAML(typ="safe").load(DEFAULTS)) == {
        key.split(".")[0] for name, stage in STAGES.items() if name != "check" for key in stage["params"]
    }


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_the_committed_params_are_the_defaults():
    """The working copy of params.yaml is the user's to experiment with."""
    committed, defaults = (
        subprocess.check_output(["git", "show", f"HEAD:{path.relative_to(ROOT).as_posix()}"], cwd=ROOT)
        for path in (ROOT / "params.yaml", ROOT / "taps3d_core/app/defaults.yaml")
    )
    assert committed == defaults


def test_no_nouns_are_written_by_hand():
    assert YAML(typ="safe").load(DEFAULTS)["vocab"]["nouns"] == {}
    assert not [name for name, path in PRESETS.items() if "nouns" in YAML(typ="safe").load(path).get("vocab", {})]


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_is_valid(name):
    changes = YAML(typ="safe").load(PRESETS[name])
    for own in changes.pop("by_category", {"": {}}).values():
        for layer in (values := YAML(typ="safe").load(DEFAULTS), changes, own):
            overlay(values, layer)
        assert validated(Params, values).caption.per_object == 20


def test_the_core_reads_no_stage_files_of_its_own():
    for path in CORE:
        if path.name != "cli.py":
            assert not first_arguments(path, "Path"), path


def test_true_attributes_reach_only_evaluation():
    assert {name for name, stage in STAGES.items() if "data/truth.parquet" in stage["deps"]} == {"sample", "evaluate"}


LAYERS = [
    ["runtime"],
    ["geometry"],
    ["render"],
    ["models", "clip"],
    ["captions", "scan", "sources", "export", "optim"],
    ["prompts"],
    ["backbone", "mappers", "inference.py"],
    ["metrics"],
    ["reports"],
    ["app", "captioning.py"],
]


def test_imports_run_downwards():
    level = {name: number for number, names in enumerate(LAYERS) for name in names}
    for path in CORE:
        imported = {name for name in imported_files(path) if name != "taps3d_core/__init__.py"}
        assert not any(name.startswith("pipeline") for name in imported)
        assert not re.search(r"^\s*(from|import) dvc", path.read_text(), re.M)
        own = path.relative_to(ROOT).parts[1]
        assert all(level[name.split("/")[1]] <= level[own] for name in imported), path


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("top_nouns:", "top_nuons:", "retrieve.top_nuons"),
        ("top_nouns: 3", "top_nouns: 0", "retrieve.top_nouns"),
        ("top_nouns: 3", "top_nouns: three", "retrieve.top_nouns"),
    ],
)
def test_a_bad_param_is_named(tmp_path, monkeypatch, old, new, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "params.yaml").write_text(DEFAULTS.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        params("retrieve", RetrieveConfig)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_params_as_windows_saves_them(tmp_path, monkeypatch, encoding):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "params.yaml").write_text(DEFAULTS.read_text())
    clean = params("retrieve", RetrieveConfig)
    (tmp_path / "params.yaml").write_text(DEFAULTS.read_text(), encoding, newline="\r\n")
    assert params("retrieve", RetrieveConfig) == clean
