"""`taps3d upgrade`, on projects that 0.4.0 made and on later ones."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from stages import ROOT

from taps3d_core.app import base, params, project, upgrade
from taps3d_core.app.base import RECORD, release_files
from taps3d_core.app.checks import Params, check
from taps3d_core.app.cli import main
from taps3d_core.app.comments import comments_of
from taps3d_core.app.params import PRESETS, as_text, default_params, plain, preset_params
from taps3d_core.app.upgrade import upgrade_project
from taps3d_core.runtime.config import validated

# What `init` of 0.4.0 wrote: one whole project, and the params.yaml of each preset, with `--meshes /meshes` or without.
ARCHIVE = Path(__file__).parent / "data/project-0.4.0.tar.xz"
STARTS = {"default": (None, None), "meshes": (None, None)}
STARTS |= {f"paper-{name}": ("paper", name) for name in ("car", "chair", "motorbike", "table")}
for preset in ("tiny", "quality", "furniture", "paper-training"):
    STARTS |= dict.fromkeys([preset, f"{preset}-meshes"], (preset, None))
OWN_STAGE = "stages:\n  mine:\n    cmd: python -m pipeline.mine\n"


@pytest.fixture
def old(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "project"


@pytest.fixture
def recent(tmp_path, monkeypatch):
    monkeypatch.setattr(project, "dvc", lambda folder, *_: (folder / ".dvc").mkdir(exist_ok=True))
    project.init_project(tmp_path / "recent", preset="tiny")
    return tmp_path / "recent"


def load(path):
    return YAML(typ="safe").load(path)


def edit(path, before, after):
    text = path.read_text("utf-8")
    assert before in text
    path.write_text(text.replace(before, after, 1), "utf-8")


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def change_much(folder):
    edit(folder / "params.yaml", "top_nouns: 3 # the paper's K1", "top_nouns: 2 # the paper's K1; 3 was noisy")
    edit(folder / "params.yaml", "  ban: []", "  # Brand names\n  ban: ['no #1']")
    edit(folder / "params.yaml", "  per_category: 200", "  own_key: 5\n  per_category: 200")
    edit(folder / "taps3d_core/text/colors.py", '"""', '"""Mine. ')
    edit(folder / "pipeline/stage.py", '"""', '"""Mine too. ')
    edit(folder / "dvc.yaml", "stages:\n", OWN_STAGE)
    edit(folder / "pipeline/ablations/params.yaml", "  full:\n    title: Full\n", "  own: {title: Own} # for a talk\n")
    (folder / "taps3d_core/text/mine.py").write_text("MINE = 1\n")
    (folder / ".dvcignore").write_text("__pycache__/\n*.blend1\n")


@pytest.mark.parametrize("start", STARTS)
def test_an_untouched_project_gets_the_params_of_a_new_one(old, start):
    shutil.copyfile(old.parent / f"params/{start}.yaml", old / "params.yaml")
    source = load(old / "params.yaml")["prepare"]["source"]
    upgrade_project(old)
    expected = preset_params(*STARTS[start])
    if source == "/meshes":
        expected["prepare"]["source"] = source
    text = (old / "params.yaml").read_text("utf-8")
    assert load(text) == plain(expected) and comments_of(text) == comments_of(as_text(expected))


def test_untouched_code_becomes_the_releases_and_a_second_upgrade_does_nothing(old, capsys):
    for path in (old / "pipeline").glob("*.py"):  # as git checks it out on Windows
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    (old / "taps3d_core/builtin/__pycache__").mkdir()
    shutil.copyfile(old / "pipeline/ablations/stages.yaml", old / "pipeline/ablations/dvc.yaml")
    main(["upgrade", str(old)])
    files, release = snapshot(old), release_files()
    assert {name: files[name] for name in release} == release and not (old / "taps3d_core/builtin").exists()
    assert files["pipeline/ablations/dvc.yaml"] == release["pipeline/ablations/stages.yaml"]
    assert {name for name in files.keys() - release.keys() if not name.startswith((".dvc/", ".git"))} == {
        *(RECORD, "params.yaml", "kept-from-0.4.0/params.yaml.old", "pipeline/ablations/dvc.yaml")
    }
    check(validated(Params, load(old / "params.yaml")))
    capsys.readouterr()
    main(["upgrade", str(old)])
    assert snapshot(old) == files and "up to date" in capsys.readouterr().out


def test_every_change_of_the_users_is_kept_and_named(old, capsys):
    change_much(old)
    before = snapshot(old)
    main(["upgrade", str(old)])
    after, said, values = snapshot(old), capsys.readouterr().out, load(old / "params.yaml")
    assert (values["retrieve"]["top_nouns"], values["vocab"]["ban"], values["prepare"]["own_key"]) == (2, ["no #1"], 5)
    assert "prepare.own_key: there is no such key" in said
    comments = comments_of(after["params.yaml"].decode())
    assert (("retrieve", "top_nouns"), "# 3 was noisy") in comments and (("vocab", "ban"), "# Brand names") in comments
    for name in ("taps3d_core/text/colors.py", "pipeline/stage.py", "dvc.yaml", "params.yaml"):
        assert after[f"kept-from-0.4.0/{name}.old"] == before[name] and f"{name}.old" in said
    for name in ("taps3d_core/text/mine.py", ".dvcignore"):
        assert after[name] == before[name] and name in said
    assert after["pipeline/stage.py"] == (ROOT / "pipeline/stage.py").read_bytes()
    assert load(old / "dvc.yaml")["stages"] == load(ROOT / "dvc.yaml")["stages"] | load(OWN_STAGE)["stages"]
    variants = load(ROOT / "pipeline/ablations/params.yaml")["variants"] | {"own": {"title": "Own"}}
    del variants["full"]
    assert load(old / "pipeline/ablations/params.yaml")["variants"] == variants
    assert b"# for a talk" in after["pipeline/ablations/params.yaml"]


@pytest.mark.parametrize("last", [RECORD, "stage.py.old", "dvc.yaml", "params.yaml"])
def test_an_interrupted_upgrade_ends_as_an_unbroken_one(old, tmp_path, monkeypatch, last):
    change_much(old)
    upgrade_project(unbroken := shutil.copytree(old, tmp_path / "unbroken"))
    write = upgrade.write_whole

    def write_then_stop(path, content):
        write(path, content)
        if path.name == last and (last != "params.yaml" or path.parent == old):
            raise KeyboardInterrupt

    with monkeypatch.context() as patches, pytest.raises(KeyboardInterrupt):
        for module in (upgrade, base):
            patches.setattr(module, "write_whole", write_then_stop)
        upgrade_project(old)
    assert any("colors.py.old" in note for note in upgrade_project(old))
    assert snapshot(old) == snapshot(unbroken)


def test_a_later_release_moves_only_what_the_user_left_alone(recent, tmp_path, monkeypatch):
    edit(recent / "params.yaml", "top_nouns: 3", "top_nouns: 2")
    edit(recent / "params.yaml", "  max_texture: 512", "  # Ours are small\n  max_texture: 64")
    edit(recent / "pipeline/ablations/params.yaml", "title: Full", "title: Ours")
    edit(recent / "pipeline/stage.py", '"""', '"""Mine. ')
    defaults, files = default_params(), release_files()
    defaults["retrieve"].update(top_nouns=9, top_adjectives=8, novel=True)
    del defaults["prepare"]["max_texture"]
    (tmp_path / "defaults.yaml").write_text(as_text(defaults))
    (tmp_path / "tiny.yaml").write_text("prepare: {per_category: 5}")
    files["pipeline/ablations/params.yaml"] += b"  newer:\n    title: Newer\n"
    monkeypatch.setattr(params, "DEFAULTS", tmp_path / "defaults.yaml")
    monkeypatch.setitem(PRESETS, "tiny", tmp_path / "tiny.yaml")
    monkeypatch.setattr(upgrade, "release_files", lambda: files)
    said, text = "\n".join(upgrade_project(recent)), (recent / "params.yaml").read_text()
    defaults["retrieve"]["top_nouns"], defaults["prepare"]["per_category"] = 2, 5
    assert load(text) == plain(defaults)
    assert "# Ours are small" in text and all("prepare.max_texture: 64" in place for place in (text, said))
    assert "retrieve.top_nouns: 2, though the default is now 9" in said
    variants = load(recent / "pipeline/ablations/params.yaml")["variants"]
    assert (variants["full"]["title"], variants["newer"]["title"]) == ("Ours", "Newer")
    assert "Mine. " in (recent / "pipeline/stage.py").read_text() and "left as it is: pipeline/stage.py" in said


def test_the_values_of_a_preset_that_is_gone_stay(recent, monkeypatch):
    before = load(recent / "params.yaml")
    monkeypatch.delitem(PRESETS, "tiny")
    assert any("tiny preset is gone" in note for note in upgrade_project(recent))
    assert load(recent / "params.yaml") == before


def test_a_project_of_this_release_is_not_rewritten(recent):
    edit(recent / "params.yaml", "top_nouns: 3", "top_nouns:     2")
    before = snapshot(recent)
    assert "up to date" in upgrade_project(recent)[0] and snapshot(recent) == before


def test_what_cannot_be_upgraded_is_refused_untouched(old, recent, tmp_path):
    def refused(folder, message):
        before = snapshot(folder)
        with pytest.raises(SystemExit, match=message):
            main(["upgrade", str(folder)])
        assert snapshot(folder) == before

    refused(tmp_path / "params", "not a project")
    checkout = shutil.copytree(old, tmp_path / "checkout")
    shutil.copy(ROOT / "pyproject.toml", checkout)
    refused(checkout, "taps3d itself")
    edit(old / "params.yaml", "clip:", "clip: [")
    refused(old, "not valid YAML")
    shutil.copyfile(tmp_path / "params/tiny.yaml", old / "params.yaml")
    for path in old.rglob("*.py"):
        path.write_text("# of an earlier release\n")
    refused(old, r"not that of 0\.4\.0")
    (recent / RECORD).write_text(json.dumps(json.loads((recent / RECORD).read_text()) | {"version": "10.0.0"}))
    refused(recent, "upgrade taps3d")
    (recent / RECORD).write_text("[]")
    refused(recent, "damaged")
