"""Structure that a category's objects differ in, such as "with arms"."""

import numpy as np
import pandas as pd

from taps3d_core.captions import things
from taps3d_core.captions.adjectives import telling
from taps3d_core.captions.phrases import caption
from taps3d_core.captions.vocabulary import LEGS, logits, with_and_without
from taps3d_core.clip.siglip import Siglip

LEAST, MOST = 12, 1000  # training objects to compare
TWO_GROUPS = 0.77  # the share of variance that one cut explains; 0.64 for a normal distribution
MARGIN, HIGH, LOW = 0.3, 1.25, -1.0  # in standard deviations


def legs(model: Siglip, group: pd.DataFrame) -> pd.DataFrame:
    """Contacts with the ground are legs if the list of things says so, or, where it lacks the noun, the image model."""
    listed = group.noun.map(things.head_noun)
    legged = listed.isin(things.marked("legged"))
    if listed.isna().any():
        supports = [f"a thing on {support}" for support in ("legs", "wheels", "stems", "a base")]
        legged |= listed.isna() & (logits(model, group, supports).argmax(1) == 0)
    return 0.8 * telling(pd.DataFrame({term: legged & (group.legs == count) for count, term in LEGS.items()}), group)


def standard(values: np.ndarray, train: np.ndarray) -> np.ndarray:
    return (values - values[train].mean(0)) / (values[train].std(0) + 1e-6)


def best_cut(values: np.ndarray) -> tuple[float, float]:
    """Otsu's threshold between standardised values [N], and the share of their variance that it explains."""
    ordered, sizes = np.sort(values), np.arange(1, len(values))
    explained = ordered.cumsum()[:-1] ** 2 / (sizes * sizes[::-1])
    return ordered[explained.argmax() :][:2].mean(), explained.max()


def by_shape(group: pd.DataFrame, values: np.ndarray, train: np.ndarray) -> np.ndarray:
    """As much of the values [N] as the shapes explain, by ridge regression on the cells that they occupy."""
    cells = (np.stack(group.cells) > 0).astype(np.float32)
    cells -= cells[train].mean(0)
    kernel = cells @ cells[train].T / ((cells[train] ** 2).sum(1).mean() + 1e-6)
    return kernel @ np.linalg.solve(kernel[train] + np.eye(len(train)), values[train])


def one_part(model: Siglip, group: pd.DataFrame, noun: str, part: str) -> pd.DataFrame:
    """Which of some things of one kind clearly have a part, and which clearly lack it.

    The image model's word on one object is weak. Its order among many is good, once like shapes have shared it. If
    they fall into two groups, most get a term; if not, only the extremes do. If none looks the part, none does.
    """
    terms, train = with_and_without(part), np.flatnonzero(group.split == "train")[:MOST]
    if len(train) < LEAST:
        return pd.DataFrame()
    plain, having, lacking, alone = logits(
        model, group, [caption([], noun), *(caption([x], noun) for x in terms), part]
    ).T
    seen = standard(standard(np.stack([having - plain, having - lacking, alone - plain], 1), train).sum(1), train)
    evidence = standard(seen + standard(by_shape(group, seen, train), train), train)
    cut, explained = best_cut(evidence[train])
    high, low = (cut + MARGIN, cut - MARGIN) if explained > TWO_GROUPS else (HIGH, LOW)
    gains = (having - plain)[train][evidence[train] > high]
    if not len(gains) or gains.mean() < 0:
        return pd.DataFrame()
    found = [0.85 * ((evidence > high) & (having - plain > -1)), 0.4 * (evidence < low)]
    return pd.DataFrame(dict(zip(terms, found, strict=True)), group.index)


def parts(model: Siglip, group: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Each part is sought among the kinds that may have it, or if it is a user's own, in the whole category."""
    table, nouns = pd.DataFrame(index=group.index), group.noun.map(things.head_noun)
    for part in names:
        found = {kind: group[nouns.isin(things.with_kinds(kind))] for kind in things.kinds_with(part)}
        if not any(map(len, found.values())):
            found = {} if found and nouns.notna().any() else {group.category.iloc[0]: group}
        for kind, members in found.items():
            table = table.combine_first(one_part(model, members, kind, part))
    return table.fillna(0)
