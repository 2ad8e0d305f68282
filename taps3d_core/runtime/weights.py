"""Pretrained weights, from the model hub and from files."""

from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.constants import HF_HUB_CACHE


def hub_file(repository: str, download: Callable[[], str]) -> str:
    """What `download` returns, or an error that says how to get the weights with no network."""
    try:
        return download()
    except Exception as error:  # the hub's errors have no common base
        raise ValueError(
            f"cannot download {repository} from huggingface.co ({type(error).__name__}). On a machine with a network, "
            f"run `hf download {repository}`, and copy models--{repository.replace('/', '--')} from its cache "
            f"into {HF_HUB_CACHE}"
        ) from error


def cached_hub_file(repository: str, name: str) -> str:
    """The file's path, which is downloaded on first use. After that the network is not asked."""
    path = try_to_load_from_cache(repository, name)
    return path if isinstance(path, str) else hub_file(repository, lambda: hf_hub_download(repository, name))


def read_tensors(path: Path, key: str | None = None) -> Mapping[str, torch.Tensor]:
    """The state dict that a torch file holds, under `key` if given. Nothing in the file is executed."""
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    try:
        content = torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # the unpickler raises nearly anything on a damaged file
        raise ValueError(f"{path} is not a checkpoint: it is damaged, or holds more than tensors") from error
    state = content.get(key) if key and isinstance(content, Mapping) else content
    if not isinstance(state, Mapping) or not all(isinstance(tensor, torch.Tensor) for tensor in state.values()):
        raise ValueError(f"{path} holds no state dict" + (f" under {key}" if key else ""))
    return state
