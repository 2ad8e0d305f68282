"""Structure that a category's objects differ in, such as "with arms"."""

import pandas as pd

from taps3d_core.captions import things
from taps3d_core.captions.adjectives import telling
from taps3d_core.captions.vocabulary import LEGS
from taps3d_core.clip.siglip import Siglip


def legs(group: pd.DataFrame) -> pd.DataFrame:
    legged = group.noun.map(lambda noun: things.head_noun(noun) in things.marked("legged"))
    return 0.8 * telling(pd.DataFrame({term: legged & (group.legs == count) for count, term in LEGS.items()}), group)


def parts(model: Siglip, group: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(index=group.index)
