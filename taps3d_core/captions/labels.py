"""A user's CSV file of names or captions."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import pandas as pd

from taps3d_core.captions import things
from taps3d_core.captions.nouns import named_nouns
from taps3d_core.captions.phrases import Candidate, is_feature, words_of
from taps3d_core.runtime.files import read_text

LONGEST = 40  # words; CLIP reads 75 tokens
TAIL = re.compile(r"\b(with|without)\b")


def read_labels(path: str | None, object_ids: Iterable[str], columns: tuple[str, ...]) -> pd.DataFrame:
    """`object_id` and those `columns`, of which the file needs one. An object may go by its file's name alone."""
    if path is None:
        return pd.DataFrame(columns=["object_id", *columns], dtype="str")
    if not Path(path).is_file():
        raise ValueError(f"there is no file {path}")
    text = read_text(Path(path))
    delimiter = max(",;\t", key=text.partition("\n")[0].count)  # spreadsheets differ by language
    reader = csv.DictReader(io.StringIO(text), delimiter=delimiter)
    reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or []]
    if "object_id" not in reader.fieldnames or not {*columns} & {*reader.fieldnames}:
        raise ValueError(f"{path} must start with a line that names its columns: object_id, and {' or '.join(columns)}")
    ids, meant = list(object_ids), dict[str, list[str]]()
    for object_id in ids:
        for short in {PurePosixPath(object_id).name, PurePosixPath(object_id).stem}:
            meant.setdefault(short, []).append(object_id)
    meant |= {spelling: [object_id] for object_id in ids for spelling in (f"'{object_id}", object_id)}
    rows = []
    for row in reader:
        key, cells = (row["object_id"] or "").strip(), [" ".join((row.get(name) or "").split()) for name in columns]
        where = f"{path}, line {reader.line_num}"
        if any(row.get(None) or []):
            raise ValueError(f"{where}: it has more cells than the first line; put a caption with a comma in quotes")
        if not any(cells):
            continue
        if len(meant.get(key, [])) != 1:
            example = meant.get(key, ids)[0]
            raise ValueError(f"{where}: {key!r} is not the id of one object; an id is such as {example!r}")
        if not all(0 < len(words_of(cell)) <= LONGEST for cell in cells if cell):
            raise ValueError(f"{where}: the text must have 1 to {LONGEST} words")
        rows.append((meant[key][0], *cells))
    return pd.DataFrame(rows, columns=["object_id", *columns], dtype="str")


def understood(text: str, adjectives: Iterable[str], noun: str | None = None) -> Candidate:
    """A user's caption as it is, with its noun unless that is given, and those of the `adjectives` that it says."""
    head, *tails = TAIL.split(" ".join(words_of(text)))
    noun = noun or things.head_noun(head) or next(iter(named_nouns(head)), None) or words_of(text)[-1]
    noun = re.sub(r"^the ", "", noun)
    said = {*head.split()} - {*words_of(noun)} if "not" not in head.split() else set()
    for start, tail in zip(tails[::2], tails[1::2], strict=True):
        said |= {f"{start} {part}" for part in re.split(" (?:and|or) ", tail.strip())}
    found = [term for term in adjectives if term in said or (not is_feature(term) and {*words_of(term)} <= said)]
    return Candidate(text, noun, found)
