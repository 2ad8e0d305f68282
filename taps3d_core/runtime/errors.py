"""How a command or a stage ends on bad input: with a message, and no traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from taps3d_core.runtime.files import printable

NO_MEMORY = "there is not enough memory: ask for smaller textures or pictures, or for fewer shapes"
TORCH_MEMORY = ("can't allocate memory", "out of memory")  # on a CPU, torch raises a plain RuntimeError


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, MemoryError, RuntimeError) as error:
        if sys.flags.dev_mode:  # PYTHONDEVMODE=1
            raise
        if isinstance(error, ValueError | OSError):
            sys.exit(f"error: {printable(str(error))}")
        if isinstance(error, MemoryError) or any(text in str(error) for text in TORCH_MEMORY):
            sys.exit(f"error: {NO_MEMORY}")
        raise
