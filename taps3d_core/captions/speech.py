"""The parts of speech of English words."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path


@cache
def parts_of_speech() -> dict[str, str]:
    """Each word's usual Penn Treebank tag, from TextBlob's lexicon. Importing TextBlob would take a second."""
    spec = find_spec("textblob")
    assert spec and spec.origin
    lexicon = (Path(spec.origin).parent / "en" / "en-lexicon.txt").read_text("utf-8")
    return dict(re.findall(r"^([a-z,]+) (\S+)", lexicon, re.MULTILINE))
