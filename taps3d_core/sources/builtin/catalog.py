"""The collection: object n of a seed is always the same, whatever the collection's size."""

from collections.abc import Callable
from functools import partial

import numpy as np

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.runtime.seeds import rng_for
from taps3d_core.sources.builtin import cars, furniture, motorbikes, paints

BUILDERS: dict[str, dict[str, Callable[[np.random.Generator, np.ndarray, np.ndarray], list[Mesh]]]] = {
    "car": {
        "sedan": partial(cars.car, cars.SEDAN),
        "suv": partial(cars.car, cars.SUV),
        "pickup truck": partial(cars.car, cars.PICKUP),
        "sports car": partial(cars.car, cars.SPORTS),
        "van": partial(cars.car, cars.VAN),
        "hatchback": partial(cars.car, cars.HATCHBACK),
    },
    "chair": {
        "dining chair": furniture.dining_chair,
        "armchair": furniture.armchair,
        "stool": furniture.stool,
        "office chair": furniture.office_chair,
    },
    "table": {
        "dining table": furniture.dining_table,
        "round table": furniture.round_table,
        "pedestal table": furniture.pedestal_table,
        "desk": furniture.desk,
        "coffee table": furniture.coffee_table,
    },
    "motorbike": {
        "sport bike": motorbikes.sport_bike,
        "cruiser motorcycle": motorbikes.cruiser,
        "scooter": motorbikes.scooter,
        "dirt bike": motorbikes.dirt_bike,
    },
}


def build(category: str, index: int, seed: int) -> tuple[Mesh, dict[str, str]]:
    """An object that faces +X, and its true attributes, which are for evaluation only."""
    rng = rng_for(seed, category, index)
    subtype = list(BUILDERS[category])[index % len(BUILDERS[category])]
    is_furniture = category in ("chair", "table")
    wooden = is_furniture and subtype not in ("office chair", "armchair") and rng.random() < 0.2
    main = paints.wood(rng) if wooden else paints.plain(rng)
    frame = paints.frame(rng, main)
    truth = {"subtype": subtype, "color": main.color, "material": main.material}
    if is_furniture:
        truth["frame_color"] = frame.color
    return Mesh.join(BUILDERS[category][subtype](rng, main.texture, frame.texture)), truth
