"""One script a DVC stage. Run them as `python -m pipeline.NAME`, so that they import the core that DVC hashes."""

import os
import sys
from importlib.util import find_spec

# By default torch's idle threads spin for milliseconds, on cores that ours or another program could use.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")

if find_spec("open_clip") is None:
    sys.exit(f"error: taps3d is not installed for {sys.executable}. Activate its environment before `dvc repro`.")
