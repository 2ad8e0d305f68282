"""The collection: object n of a seed is always the same, whatever the collection's size."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from taps3d_core.geometry.mesh import MATTE, Mesh, area_vectors
from taps3d_core.runtime.seeds import rng_for
from taps3d_core.sources.builtin import cars, chairs, motorbikes, paints, tables
from taps3d_core.sources.builtin.solids import Parts

BUILDERS: dict[str, dict[str, Callable[[np.random.Generator, np.ndarray, np.ndarray], Parts]]] = {
    "car": {
        "sedan": partial(cars.car, cars.SEDAN),
        "suv": partial(cars.car, cars.SUV),
        "pickup truck": partial(cars.car, cars.PICKUP),
        "sports car": partial(cars.car, cars.SPORTS),
        "van": partial(cars.car, cars.VAN),
        "hatchback": partial(cars.car, cars.HATCHBACK),
    },
    "chair": {
        "dining chair": chairs.dining_chair,
        "armchair": chairs.armchair,
        "stool": chairs.stool,
        "office chair": chairs.office_chair,
    },
    "table": {
        "dining table": tables.dining_table,
        "round table": tables.round_table,
        "pedestal table": tables.pedestal_table,
        "desk": tables.desk,
        "coffee table": tables.coffee_table,
    },
    "motorbike": {
        "sport bike": motorbikes.sport_bike,
        "cruiser motorcycle": motorbikes.cruiser,
        "scooter": motorbikes.scooter,
        "dirt bike": motorbikes.dirt_bike,
    },
}
MATERIALS = {  # by sub-type, or else by category; each entry is as likely as the next
    "chair": ["plain"] * 4 + ["wood", "wood", "metal"],
    "armchair": ["fabric", "fabric", "leather"],
    "office chair": ["plain", "fabric", "fabric", "leather"],
    "table": ["plain"] * 5 + ["wood", "wood", "marble", "metal"],
}
PATTERNS = {"car": (0.05, 1), "chair": (0.17, 5), "table": (0.17, 3), "motorbike": (0.04, 3)}  # chance, repeats a metre
ACCENTS = {"car": ("black", "white"), "motorbike": ("black", "brown")}  # the usual colours of roofs and of seats
FRAME_AREA = 0.8  # the most that a frame of another colour covers, against the main paint


def build(category: str, index: int, seed: int) -> tuple[Mesh, dict[str, str]]:
    """An object that faces +X, and its true attributes, which are for evaluation only."""
    rng = rng_for(seed, category, index)
    subtype = list(BUILDERS[category])[index % len(BUILDERS[category])]
    main = paints.made_of(rng, str(rng.choice(MATERIALS.get(subtype, MATERIALS.get(category, ["plain"])))))
    frame = paints.accent(rng, main, ACCENTS[category]) if category in ACCENTS else paints.frame(rng, main)
    chance, repeats = PATTERNS[category]
    if main.material in ("plain", "fabric") and rng.random() < chance:
        main, frame = paints.patterned(rng, main, repeats), frame if category in ACCENTS else main

    made = list(BUILDERS[category][subtype](rng, main.texture, frame.texture))
    parts = [part for part in made if isinstance(part, Mesh)]
    truth = {"subtype": subtype, "color": main.color, "material": main.material, "pattern": main.pattern}
    truth["features"] = ",".join(sorted({word for word in made if isinstance(word, str)}))
    if category not in ACCENTS:
        if frame.color != main.color and _area(parts, frame) > FRAME_AREA * _area(parts, main):
            parts = [replace(part, textures=(_texels(main),)) if _wears(part, frame) else part for part in parts]
            frame = main
        truth["frame_color"] = frame.color
    worn = (main, frame, paints.Paint("gray", "metal", paints.STEEL))
    return Mesh.join([_finished(part, worn) for part in parts]), truth


def _texels(paint: paints.Paint) -> np.ndarray:
    return np.array(paint.texture, np.uint8, ndmin=3)


def _wears(part: Mesh, paint: paints.Paint) -> bool:
    return np.array_equal(part.textures[0], _texels(paint))


def _area(parts: list[Mesh], paint: paints.Paint) -> float:
    faces = (area_vectors(part.vertices, part.faces) for part in parts if _wears(part, paint))
    return sum(np.linalg.norm(vectors, axis=1).sum() for vectors in faces)


def _finished(part: Mesh, worn: tuple[paints.Paint, ...]) -> Mesh:
    """The part with the roughness and metalness of whichever paint it wears."""
    material = next((paint.material for paint in worn if _wears(part, paint)), "plain")
    return replace(part, finish=np.full_like(part.finish, paints.FINISHES.get(material, MATTE)))
