"""A page of objects above their best captions, to look through before training."""

import html

import pandas as pd
from PIL import Image

from taps3d_core.render.camera import from_front
from taps3d_core.render.views import stored_views
from taps3d_core.reports.pages import page, picture, tag
from taps3d_core.runtime.tables import Shards

MOST, CELL = 2000, 128
CARD = f"display: inline-block; vertical-align: top; width: {CELL + 12}px; margin: 4px; overflow-wrap: anywhere"
ADVICE = (
    "The model learns what these say. To correct some, write a CSV file with the columns object_id and caption, "
    "name it in caption.corrections, and run `dvc repro`."
)


def caption_page(captions: pd.DataFrame, views: Shards) -> bytes:
    """Up to MOST objects, with those of one noun side by side."""
    best = captions[captions["rank"] == 1]
    shown, parts = best.groupby("category").head(max(MOST // best.category.nunique(), 1)), [tag("p", ADVICE)]
    for category, group in shown.sort_values(["noun", "object_id"]).groupby("category"):
        parts.append(tag("h2", str(category)))
        for object_id, text in zip(group.object_id, group.caption, strict=True):
            record = views[object_id]
            nearest = int(abs(from_front(record["cameras"][:, 0]) - 40).argmin())
            view = Image.fromarray(stored_views(record, [nearest])[0]).resize((CELL, CELL))
            image = picture(Image.alpha_composite(Image.new("RGBA", view.size, "#ddd"), view), text)
            parts.append(f'<figure style="{CARD}">{image}{html.escape(text)}<br>{tag("small", object_id)}</figure>')
    return page(f"The best captions of {len(shown)} of {len(best)} objects", *parts)
