"""Prompts for `benchmarks.prompts`, by the category that a model must have. They suit the built-in collection, and a
kit of trees, flowers, mushrooms and rocks.
"""

# A template, the axis that it is judged on, and the words for more and for less.
PROPORTIONS = {
    "chair": [
        ("a {} stool", 1, "very tall", "short"),
        ("{} armchair for my lounge", 2, "wide", "narrow"),
        ("I'd like a {} blue chair", 1, "tall", "low"),
    ],
    "table": [
        ("a {} white table", 1, "high", "low"),
        ("one {} desk, please", 2, "broad", "slim"),
        ("a table which is {}", 1, "tall", "low"),
    ],
    "car": [("a {} red car", 0, "long", "short"), ("a {} van", 1, "tall", "low"), ("{} SUV", 2, "wide", "narrow")],
    "motorbike": [("a {} motorbike in green", 0, "long", "short")],
    "tree": [("a {} tree", 1, "towering", "short"), ("{} pine", 2, "wide", "thin"), ("a {} palm", 1, "tall", "low")],
    "rock": [("a {} rock", 1, "tall", "flat"), ("could I get a {} rock?", 2, "wide", "narrow")],
    "mushroom": [("a {} red mushroom", 1, "tall", "squat")],
}
# A prompt, and the colour that each region of `benchmarks.prompts.REGIONS` must have.
PARTS = {
    "car": [
        ("a white car with a black roof", {"whole": "white", "roof": "black"}),
        ("red car, yellow roof", {"whole": "red", "roof": "yellow"}),
        ("a van in white having green windows", {"whole": "white", "upper sides": "green"}),
    ],
    "motorbike": [
        ("a black motorbike with a red seat", {"whole": "black", "saddle": "red"}),
        ("a white scooter and its saddle is blue", {"whole": "white", "saddle": "blue"}),
    ],
    "tree": [
        ("an oak with orange leaves", {"top": "orange"}),
        ("a pine tree with a white trunk and purple foliage", {"top": "purple", "foot": "white"}),
    ],
    "flower": [("flower, blue petals, yellow stem", {"top": "blue", "foot": "yellow"})],
    "mushroom": [("a mushroom having a purple cap", {"top": "purple"})],
    "rock": [("a gray rock with red moss", {"foot": "gray", "roof": "red"})],
}
LONE_COLORS = {
    "flower": [(f"a {color} flower", {"top": color, "foot": "green"}) for color in ("purple", "blue", "white")],
    "mushroom": [(f"a {color} mushroom", {"top": color, "foot": "white"}) for color in ("red", "blue", "green")],
    "car": [(f"a {color} car", {"whole": color, "foot": "black"}) for color in ("pink", "yellow")],
    "motorbike": [("a white motorbike", {"whole": "white", "foot": "black"})],
}
SURFACES = {
    "table": [
        ("a striped blue table", "striped"),
        ("a table, red and striped", "striped"),
        ("a checked green desk", "checked"),
        ("a chequered black table", "checked"),
        ("a dotted purple table", "dotted"),
        ("a red polka dotted table", "dotted"),
        ("a table of metal", "metal"),
        ("a marble table", "marble"),
    ],
    "chair": [("a steel stool", "metal"), ("a leather armchair", "leather")],
}
# A prompt, a word of the built-in collection's true features, and whether the shape must have it.
STRUCTURE = {
    "chair": [("a chair with arms", "arms", True), ("an office chair with no arms", "arms", False)],
    "car": [("a car with a spoiler", "spoiler", True), ("a sports car without a spoiler", "spoiler", False)],
    "table": [("a table with 3 legs", "three legs", True), ("a desk with drawers", "drawers", True)],
}
TAKEN = {
    "car": "I'd like a yellow taxi please; scarlet racing car; BLACK SUV; an automobile; charcoal grey minivan; a jeep",
    "chair": "crimson armchair; pink bar stool; a swivel chair that is orange; a recliner; a seat; two dining chairs",
    "table": "a kitchen table painted white; a walnut writing desk; lemon yellow side table; a workbench; nightstand",
    "motorbike": "motorcycle, green; an emerald green vespa; purple moped; my dream is a blue chopper; a superbike",
    "tree": "a fir; a birch; a spruce; a conifer; a maple in autumn; a sapling; an evergreen; a coconut palm",
    "rock": "a pebble; a boulder; a big stone; a crag; cobblestone",
    "mushroom": "a toadstool; a fungus",
    "flower": "a tulip; a red rose; a daisy; a blossom",
    "plant": "a shrub; a fern; a succulent; some weeds",
}
REFUSED = {
    "chair": "a bench; a wheelchair; a table and a chair; a bed; a chair cushion; a ladder; a toilet; a highchair tray",
    "table": "a table lamp; a bookcase; a wardrobe; a wooden spoon; a piano; table tennis racket",
    "car": "a car that is not red; a #ff0000 car; a car key; an airplane; a boat; a tank; a cat; a red apple; a house",
    "motorbike": "a motorbike helmet; a horse; a skateboard",
    "tree": "a tree house; a tree and a rock; a tree without leaves; a chair; a car; a bird; a sword; a green dragon",
    "rock": "a rock guitar; a castle; a bridge; a barrel",
    "flower": "a flower vase; a bee; a watering can",
}
