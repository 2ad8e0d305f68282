"""The model of the built-in collection, which comes with the package. `make ship` packs it from `data/model`."""

import hashlib
import tarfile
from pathlib import Path

from huggingface_hub.constants import HF_ASSETS_CACHE

from taps3d_core.runtime.files import write_whole

ARCHIVE = Path(__file__).parents[1] / "shipped" / "model.tar.xz"


def shipped_model() -> Path:
    """Its folder, which is unpacked into the user's cache on first use."""
    if not ARCHIVE.is_file():
        raise ValueError("a project's copy of the code holds no built-in model: name a folder, such as data/model")
    folder = Path(HF_ASSETS_CACHE) / "taps3d" / f"model-{hashlib.sha256(ARCHIVE.read_bytes()).hexdigest()[:16]}"
    if not (folder / "model.json").is_file():
        with tarfile.open(ARCHIVE) as archive:
            for name in ("model.safetensors", "model.json"):  # the last marks a model
                content = archive.extractfile(name)
                assert content
                write_whole(folder / name, content.read(), shared=True)
    return folder
