"""`taps3d serve`, in headless Chromium. All but the last test use a model whose shapes are known."""

import io
import re
import shlex
import shutil
import subprocess
import threading
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import trimesh
from conftest import activated
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from taps3d_core.app.playground import listen
from taps3d_core.app.studio import Studio
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.inference import Shape, TextTo3D
from taps3d_core.models.compact import CompactGenerator
from taps3d_core.runtime.tables import write_shard, write_table

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--enable-unsafe-swiftshader"]
RED, BLUE = (200, 30, 30), (30, 60, 210)
Z_UP = np.array([[5.0, 0, 0, 0], [0, 0, -5, 0], [0, 5, 0, 2]])  # the files' axes, units and pivot


def painted(solid):
    """Red above and blue below."""
    v = 0.5 + 0.4 * solid.vertices[solid.faces][..., 1] / solid.bounds[1, 1]
    texture = np.array([RED, BLUE]).repeat(32, 0)[:, None].repeat(64, 1)
    return Mesh.painted(solid.vertices, solid.faces, texture, np.stack([0 * v + 0.5, v], 2))


def box(seed):
    return painted(trimesh.creation.box([0.8, 0.4, 0.1 + seed / 100]))


class Boxes:
    """Stands for a model that knows boxes, which are as deep as their seed says. Other things come as balls."""

    def __init__(self):
        self.categories, self.asked, self.ready = ["box"], [], threading.Event()
        self.model = SimpleNamespace(mappers=Mock(takes_adventure=True), generator=Mock(spec=CompactGenerator))
        self.ready.set()

    def check(self, prompt, force=False):
        if not prompt:
            raise ValueError("the prompt is empty")
        if not force and "box" not in prompt:
            raise ValueError(f"{prompt!r} is no box: name one, or force it")

    def levels_of_detail(self, prompt, seed, levels, **options):
        self.ready.wait()
        self.asked.append({"prompt": prompt, "seed": seed, "levels": levels} | options)
        mesh = box(seed) if "box" in prompt else painted(trimesh.creation.icosphere(2, 0.4))
        warnings = tuple(f"it could not use {word!r}" for word in prompt.split() if "<" in word)
        return [Shape(mesh, Z_UP / (1 + level + len(prompt)), warnings=warnings) for level in range(levels)]

    def blend(self, start, end, share, seed, **options):
        return Shape(box(seed + share), Z_UP)


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def tab(browser):
    """It must ask nothing of another address, and its scripts must not fail."""
    with browser.new_context(viewport={"width": 900, "height": 640}) as context:
        context.set_default_timeout(30_000)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        context.route(re.compile(r"https?://(?!127\.0\.0\.1)"), lambda route: (faults.append(route), route.abort()))
        yield page
    assert not faults


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(TextTo3D, "load", Mock(return_value=(boxes := Boxes())))
    return boxes


@pytest.fixture
def data(tmp_path):
    """A project's folder, with a cone and a box to train on, and a ball held out."""
    (folder := tmp_path / "data/model").mkdir(parents=True)
    (folder / "model.safetensors").touch()
    meshes = {
        "kit/cone.obj": painted(trimesh.creation.cone(0.3, 0.4)),
        "kit/crate.obj": box(30),
        "kit/ball.obj": painted(trimesh.creation.icosphere(2, 0.4)),
    }
    objects = pd.DataFrame({"object_id": list(meshes), "split": ["train", "train", "test"]})
    write_table(objects, folder.parent / "objects.parquet")
    write_shard(((name, mesh.to_arrays()) for name, mesh in meshes.items()), folder.parent / "meshes/0.parquet")
    return folder.parent


@pytest.fixture
def page(tab, model, data, request):
    if getattr(request, "param", None) != "in a project":
        (data / "objects.parquet").unlink()
    with listen(Studio(data / "model"), 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        tab.goto(server.address)
        expect(tab.locator("#title")).to_have_text("a box", timeout=180_000)  # the first compiles the renderer
        yield tab
        server.shutdown()


def enter(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")
    expect(page.get_by_role("status")).to_be_hidden()


def download(page):
    with page.expect_download() as saving:
        page.get_by_role("button", name="Download GLB").click()
    return saving.value.suggested_filename, Path(saving.value.path()).read_bytes()


def paints(page):
    """Where the stage shows red, and where blue."""
    page.get_by_label("Show").select_option("paint")
    shot = page.locator("#view").screenshot()
    pixels = np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).astype(int)
    return [abs(pixels - color).max(2) <= 2 for color in (RED, BLUE)]


def test_enter_generates_and_the_page_says_what_is_under_way_and_what_is_shown(page, model):
    model.ready.clear()
    page.get_by_label("Prompt", exact=True).fill("a <b>shy</b> box")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Making “a <b>shy</b> box”…")
    expect(page.locator("#title")).to_have_text("a box")
    model.ready.set()
    expect(page.locator("#title")).to_have_text("a <b>shy</b> box")
    expect(page).to_have_title("a <b>shy</b> box · taps3d")
    expect(page.get_by_label("Warnings")).to_have_text("It could not use '<b>shy</b>'.")
    enter(page, "Prompt", "a box")
    expect(page.get_by_label("Warnings")).to_be_hidden()
    expect(page.get_by_label("Nearest training shape")).to_be_hidden()
    assert page.evaluate("[...document.querySelectorAll('input, select')].every(field => field.labels.length)")


def test_each_control_reaches_the_model_and_the_link_brings_them_all_back(page, model):
    page.get_by_label("Adventure").fill("0.25")
    page.get_by_label("own colours").check()
    for label, text in {"Shape seed": "3", "Texture seed": "0", "Most triangles": "90"}.items():
        enter(page, label, text)
    finest, _ = download(page)
    enter(page, "Level of detail", "2")
    options = {"texture_seed": 0, "adventure": 0.25, "own_colors": True, "faces": 90, "force": False}
    assert {"prompt": "a box", "seed": 3, "levels": 3} | options in model.asked
    saved = finest.replace(".glb", "_LOD2.glb"), model.levels_of_detail("a box", 3, 3)[2].to_glb()
    assert download(page) == saved
    page.evaluate("localStorage.clear()")
    page.reload()
    assert download(page) == saved
    expect(page.get_by_label("Adventure")).to_have_value("0.25")
    expect(page.get_by_label("own colours")).to_be_checked()


def test_download_saves_what_is_shown_and_a_refusal_can_be_forced(page):
    shown = download(page)
    page.get_by_label("Prompt", exact=True).fill("another box")
    assert download(page) == shown
    enter(page, "Prompt", "a cat")
    expect(page.get_by_role("alert")).to_contain_text("'a cat' is no box")
    assert download(page) == shown and "cat" not in page.url
    page.get_by_role("button", name="Force it").click()
    expect(page.locator("#title")).to_have_text("a cat")
    assert download(page)[0].startswith("a-cat-0-")
    enter(page, "Prompt", "a dog")
    expect(page.get_by_role("alert")).to_contain_text("'a dog' is no box")


def test_a_blend_is_named_for_what_it_holds(page):
    enter(page, "Second prompt", "a blue box")
    names = [download(page)[0]]
    for share, title in (("75", "a box, 75% of the way to a blue box"), ("100", "a blue box")):
        page.get_by_label("Blend").fill(share)
        expect(page.locator("#title")).to_have_text(title)
        names.append(download(page)[0])
    assert [name[:-11] for name in names] == [*["a-box-to-a-blue-box-0"] * 2, "a-blue-box-0"] and names[0] != names[1]
    expect(page.get_by_label("Warnings")).to_contain_text("only 'a blue box' counts")


def test_variations_and_history(page):
    gallery, history = (page.get_by_label(name).get_by_role("link") for name in ("Variations", "History"))
    expect(gallery.locator("img[src^='data:image/webp']")).to_have_count(8)
    page.get_by_role("button", name="More").click()
    gallery.get_by_text("Seed 12").click()
    expect(page.locator("#facts")).to_contain_text("Seed 12 ")
    expect(page.get_by_label("Shape seed")).to_have_value("12")
    page.get_by_label("Vary the").select_option("paint")
    gallery.get_by_text("Paint 9").click()
    expect(page).to_have_url(re.compile(r"\?prompt=a\+box&seed=12&texture_seed=9$"))
    page.go_back()
    expect(page.get_by_label("Texture seed")).to_have_value("")

    page.goto(page.url.split("?")[0])  # with no link, it opens on the newest
    expect(page.get_by_label("Texture seed")).to_have_value("9")
    expect(history).to_have_count(3)
    history.last.click()
    expect(page.locator("#facts")).to_contain_text("Seed 0 ")
    page.get_by_role("button", name="Clear").click()
    expect(history).to_have_count(0)


@pytest.mark.parametrize("width", [1100, 340])
def test_the_stage_shows_the_file_upright_whole_and_uncovered(page, width):
    page.set_viewport_size({"width": width, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    tiles, views = page.locator("#gallery").bounding_box(), []
    stage = page.locator("#view").bounding_box()
    assert tiles["y"] >= stage["y"] + stage["height"]
    for _ in range(2):
        red, blue = paints(page)
        assert min(red.mean(), blue.mean()) > 0.02 and red.nonzero()[0].mean() < blue.nonzero()[0].mean() - 20
        shape = red | blue
        assert shape.sum() == shape[3:-3, 3:-3].sum()
        views.append(np.ptp(shape.nonzero()[1]))
        for _ in range(3):
            page.locator("#view").press("ArrowLeft")
    assert views[1] > 1.2 * views[0]  # it has turned its long side to us


@pytest.mark.parametrize("page", ["in a project"], indirect=True)
def test_the_nearest_training_shape(page):
    nearest = page.get_by_label("Nearest training shape")
    expect(nearest).to_contain_text(
        re.compile(r"crate\s+Likeness (1\.00|0\.9\d): the shape on show is a copy"), timeout=180_000
    )
    enter(page, "Prompt", "a ball")
    page.get_by_role("button", name="Force it").click()
    expect(nearest).to_contain_text("is not a copy")  # though it is of the object that was held out


def test_a_real_model_gives_the_files_that_the_command_line_does(project, tab, shell, tmp_path):
    command = ["taps3d", "serve", "--model", project / "data/model"]
    with subprocess.Popen(command, env=activated(), stdout=subprocess.PIPE, text=True) as server:
        try:
            tab.goto(next(found[1] for line in server.stdout if (found := re.match(r"Open (\S+)", line))))
            expect(tab.get_by_label("Nearest training shape")).to_contain_text("Likeness", timeout=180_000)
            prompt = tab.locator("#title").inner_text()
            enter(tab, "Shape seed", "3")
            _, plain = download(tab)
            tab.get_by_label("own colours").check()
            enter(tab, "Level of detail", "1")
            (name, coarse), copied = download(tab), tab.locator("#copy-command").get_attribute("title")
        finally:
            server.kill()
    shell("taps3d", "generate", prompt, "--seed", "3", "--out", tmp_path / "plain.glb", cwd=project)
    shell(*shlex.split(copied), cwd=tmp_path)
    assert (tmp_path / "plain.glb").read_bytes() == plain and (tmp_path / name).read_bytes() == coarse
