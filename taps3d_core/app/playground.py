"""A local page for trying prompts."""

import html
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import viser

from taps3d_core.app.origins import own_pages_only
from taps3d_core.captions.phrases import caption
from taps3d_core.export.formats import glb
from taps3d_core.inference import Shape, TextTo3D
from taps3d_core.runtime.files import slug

VARIATIONS, VARIATION_SCALE = 5, 0.36
CAMERA = np.array([2.0, 1.0, -2.2])
RIGHT = np.cross([0, 1, 0], CAMERA) / np.hypot(CAMERA[0], CAMERA[2])  # as the camera first sees it


def preview(shape: Shape) -> bytes:
    """The shape's file, but centred and at the size that the camera frames."""
    return glb(shape.mesh, shape.baked_light)


class Page:
    """One visitor's controls and scene."""

    def __init__(self, model: TextTo3D, client: viser.ClientHandle, prompt: str, force: bool) -> None:
        self.model, self.client, self.force = model, client, force
        self.shape: Shape | None = None
        self.name, self._busy = "", threading.Lock()
        self._shown: list[Any] = []
        gui = client.gui
        self.prompt = gui.add_text("Prompt", prompt, hint=f"This model knows: {', '.join(model.categories)}")
        generate = gui.add_button("Generate")
        self.seed = gui.add_number("Shape seed", 0, min=0, step=1)
        self.texture_seed = gui.add_number("Texture seed", 0, min=0, step=1)
        self.other = gui.add_text("Second prompt", "")
        self.share = gui.add_slider("Blend", 0.0, 1.0, 0.05, 0.0, hint="From the prompt to the second prompt")
        self.faces = gui.add_number("Triangles", 0, min=0, step=500, hint="The most that the mesh may have; 0 for all")
        download, self.status = gui.add_button("Download GLB"), gui.add_html("")
        generate.on_click(lambda _: self.update())
        for control in (self.seed, self.texture_seed, self.share):
            control.on_update(lambda _: self.update())
        download.on_click(lambda _: self.download())
        self.update()

    def update(self) -> None:
        """Show what the controls now say. Changes made while a shape is on its way cost one more shape in all."""
        with self._busy:
            controls = self.prompt, self.other, self.share, self.seed, self.texture_seed, self.faces
            asked: list[Any] = [control.value for control in controls]
            if asked != self._shown:
                try:
                    self._show(*asked)
                    self._shown = asked
                except ValueError as error:
                    self._shown = []
                    self._say(str(error), "#c92a2a")

    def download(self) -> None:
        self.update()
        with self._busy:
            if self._shown and self.shape:
                self.client.send_file_download(f"{self.name}.glb", self.shape.to_glb(), save_immediately=True)

    def _show(self, prompt: str, other: str, share: float, seed: int, texture_seed: int, faces: int) -> None:
        if share and not other.strip():
            raise ValueError("to blend, give a second prompt")
        end, seed = other if share else prompt, int(seed)
        make = partial(self.model.blend, prompt, end, share, texture_seed=int(texture_seed), force=self.force)
        self.shape = make(seed, faces=int(faces) or None)
        self.name = f"{slug(prompt)}-{seed}"
        self.client.scene.add_glb("/shape", preview(self.shape), position=(0, 0.15, 0))
        for place in range(VARIATIONS):
            variation = make(seed + 1 + place)
            position = RIGHT * (place - (VARIATIONS - 1) / 2) * 1.1 * VARIATION_SCALE + [0, -0.55, 0]
            node = self.client.scene.add_glb(
                f"/next{place}", preview(variation), scale=VARIATION_SCALE, position=position
            )
            node.on_click(self._chooser(seed + 1 + place))
        count = len(self.shape.mesh.faces)
        self._say(f"Seed {seed}: {count:,} triangles. Click a small shape to choose its seed.", "inherit")

    def _chooser(self, seed: int) -> Callable[[object], None]:
        return lambda _: setattr(self.seed, "value", seed)

    def _say(self, text: str, color: str) -> None:
        self.status.content = f'<p style="margin: .5em .8em; font-size: .85em; color: {color}">{html.escape(text)}</p>'


class LocalServer(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """A page can ask viser for a public tunnel even with its button hidden."""


def serve(model: TextTo3D, port: int = 8080, force: bool = False) -> viser.ViserServer:
    """Start the page on loopback, at the first free port from `port`."""
    with own_pages_only():
        server = LocalServer("127.0.0.1", port, label="taps3d", verbose=False)
    server.gui.configure_theme(show_logo=False, show_share_button=False, control_layout="fixed", control_width="large")
    server.scene.set_up_direction("+y")
    server.initial_camera.position, server.initial_camera.look_at = tuple(CAMERA), (0, -0.08, 0)
    server.initial_camera.fov = np.radians(28)

    @server.on_client_connect
    def _(client: viser.ClientHandle) -> None:
        Page(model, client, caption(["red"], model.categories[0]), force)

    return server
