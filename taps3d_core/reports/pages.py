"""The parts of a self-contained HTML page."""

import base64
import html
import io

import pandas as pd
from PIL import Image

from taps3d_core.runtime.problems import by_cause

STYLE = """body {font: 15px/1.5 system-ui, sans-serif; max-width: 1200px; margin: 2em auto; padding: 0 1em; color: #222}
h2 {margin-top: 2em} img {max-width: 100%} table {border-collapse: collapse; font-variant-numeric: tabular-nums}
td, th {padding: .2em 1em .2em 0; text-align: left; border-bottom: 1px solid #ddd}"""


def page(title: str, *parts: str) -> bytes:
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><style>{STYLE}</style>'
    return "\n".join(['<!doctype html><html lang="en">', head, tag("title", title), tag("h1", title), *parts]).encode()


def tag(name: str, text: str) -> str:
    return f"<{name}>{html.escape(text)}</{name}>"


def table(rows: pd.DataFrame, index: bool = False) -> str:
    return rows.to_html(index=index, border=0, justify="left")


def jpeg(image: Image.Image) -> bytes:
    image.convert("RGB").save(file := io.BytesIO(), "jpeg", quality=90)
    return file.getvalue()


def picture(image: Image.Image, description: str) -> str:
    return (
        f'<img alt="{html.escape(description)}" src="data:image/jpeg;base64,{base64.b64encode(jpeg(image)).decode()}">'
    )


def problem_list(problems: pd.DataFrame) -> str:
    """Every skipped file and warning, folded under its cause where there are many."""
    parts = [tag("h2", f"Skipped files ({problems.skipped.sum()}) and warnings ({(~problems.skipped).sum()})")]
    for heading, sources in by_cause(problems.itertuples(index=False)).items():
        opening, names = "<details open>" if len(sources) <= 5 else "<details>", [tag("li", name) for name in sources]
        parts.append(f"{opening}{tag('summary', heading)}<ul>{''.join(names)}</ul></details>")
    return "\n".join(parts)


def split_counts(objects: pd.DataFrame) -> str:
    counts = objects.value_counts(["category", "split"]).unstack(fill_value=0).sort_index()
    return table(counts.reindex(columns=["train", "val", "test"], fill_value=0).rename_axis(columns=None).reset_index())
