"""`taps3d serve`, in headless Chromium."""

import re
import shutil
import socket
import subprocess

import numpy as np
import pytest
import trimesh
from conftest import activated
from playwright.sync_api import expect, sync_playwright

from taps3d_core import TextTo3D

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--enable-unsafe-swiftshader"]


@pytest.fixture
def address(project):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    command = ["taps3d", "serve", "--port", port]
    with subprocess.Popen(command, cwd=project, env=activated(), stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[1] for line in server.stdout if (found := re.match(r"Open (\S+)", line)))
        finally:
            server.kill()


def test_the_page_generates_and_downloads_with_no_network(project, address, tmp_path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page, outside = browser.new_page(viewport={"width": 900, "height": 600}), []
        page.set_default_timeout(120_000)
        expect.set_options(timeout=120_000)
        page.route(
            re.compile(r"https?://(?!127\.0\.0\.1)"), lambda route: (outside.append(route.request.url), route.abort())
        )
        page.goto(address)
        expect(page.get_by_text("Seed 0:")).to_be_visible()

        page.get_by_role("textbox").first.fill("a <b>cat</b>")
        page.get_by_role("button", name="Generate").click()
        expect(page.get_by_text("'a <b>cat</b>' does not read as")).to_be_visible()

        page.get_by_role("textbox").first.fill("a blue car")
        page.get_by_label("Shape seed").fill("3")
        expect(page.get_by_text("Seed 3:")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download GLB").click()
        download.value.save_as(path := tmp_path / download.value.suggested_filename)
    assert path.name == "a-blue-car-3.glb" and not outside and address.startswith("http://127.0.0.1:")
    expected = TextTo3D.load(project / "data/model").generate("a blue car", 3, texture_seed=0)
    np.testing.assert_allclose(trimesh.load_mesh(path).bounds, expected.to_trimesh().bounds, atol=1e-4)
