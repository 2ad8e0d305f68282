"""Contact sheets."""

import textwrap
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

PAPER = (226, 228, 232)
LINE = 15


def contact_sheet(views: Sequence[np.ndarray], labels: Sequence[str], columns: int) -> Image.Image:
    """Lay out square RGBA views in rows, each above up to two lines of its label."""
    size = len(views[0])
    lines = [textwrap.wrap(label, max(size // 7, 12), max_lines=2, placeholder="...") for label in labels]
    height = size + LINE * max(map(len, lines))
    sheet = Image.new("RGB", (columns * size, -(-len(views) // columns) * height + LINE // 2), PAPER)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(LINE - 2)
    for index, (view, label) in enumerate(zip(views, lines, strict=True)):
        x, y = index % columns * size, index // columns * height
        sheet.paste(picture := Image.fromarray(view), (x, y), picture)
        draw.text((x + size / 2, y + size), "\n".join(label), (40, 40, 40), font, "ma", spacing=1, align="center")
    return sheet
