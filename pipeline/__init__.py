"""One script a DVC stage. Run them as `python -m pipeline.NAME`, so that they import the core that DVC hashes."""

import sys
from importlib.util import find_spec

if find_spec("open_clip") is None:
    sys.exit(f"error: taps3d is not installed for {sys.executable}. Activate its environment before `dvc repro`.")
