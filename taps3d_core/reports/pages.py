"""The parts of a self-contained HTML page."""

import base64
import html
import io

import pandas as pd
from PIL import Image

from taps3d_core.runtime.problems import by_cause

STYLE = """body {font: 15px/1.5 system-ui, sans-serif; max-width: 1200px; margin: 2em auto; padding: 0 1em; color: #222}
h2 {margin-top: 2em} img {max-width: 100%} table {border-collapse: collapse; font-variant-numeric: tabular-nums}
td, th {padding: .2em 1em .2em 0; text-align: left; border-bottom: 1px solid #ddd}
li, summary {overflow-wrap: anywhere} .wide {overflow-x: auto} .figure {white-space: pre}
.headline {font-size: 1.25em} .faint, code {color: #5a606b; font-size: .9em}
.good {background: #dcf2df} .fair {background: #fdf0c8} .weak {background: #fbd9d6}
.verdict {display: grid; grid-template-columns: repeat(auto-fit, minmax(min(30em, 100%), 1fr)); gap: 1em}
.verdict section {padding: 0 1em; border-radius: 8px; background: #f3f4f6} .verdict ul {padding-left: 1.2em}
.scores td, .scores th, .grades td, .grades th {padding: .3em .5em} .scores th {padding-top: 1.5em}
.scores p {margin: 0; min-width: 18em} .grades {font-size: .85em} .grades td {white-space: pre-line}"""


def page(title: str, *parts: str) -> bytes:
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><style>{STYLE}</style>'
    return "\n".join(['<!doctype html><html lang="en">', head, tag("title", title), tag("h1", title), *parts]).encode()


def tag(name: str, text: str, style: str = "") -> str:
    return f"<{name}{f' class={style}' if style else ''}>{html.escape(text)}</{name}>"


def bullets(lines: list[str]) -> str:
    return f"<ul>{''.join(tag('li', line) for line in lines)}</ul>"


def wide(rows: list[list[str]], style: str) -> str:
    """A table of cells that are HTML already. In a narrow window it scrolls sideways."""
    return f"<div class=wide><table class={style}>{''.join('<tr>' + ''.join(row) for row in rows)}</table></div>"


def table(rows: pd.DataFrame) -> str:
    return f"<div class=wide>{rows.to_html(index=False, border=0, justify='left')}</div>"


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
        opening = "<details open>" if len(sources) <= 5 else "<details>"
        parts.append(f"{opening}{tag('summary', heading)}{bullets(sources)}</details>")
    return "\n".join(parts)


def split_counts(objects: pd.DataFrame) -> str:
    counts = objects.value_counts(["category", "split"]).unstack(fill_value=0).sort_index()
    return table(counts.reindex(columns=["train", "val", "test"], fill_value=0).rename_axis(columns=None).reset_index())
