"""How a prompt becomes taught words, and what the user is told."""

import pytest
import torch

from taps3d_core.models.words import Lexicon, LexiconCard, WordReader
from taps3d_core.prompts.reading import Reader, meanings
from taps3d_core.prompts.wording import GLUE

LOOKS = ["red", "black", "white", "striped", "checkered"]
SHAPING = {
    "car": ["car", "sports", "roof", "wheels", "tall", "large", "small"],
    "chair": ["chair", "stool", "office", "legs", "arms", "without", "no", "three", "tall"],
    "tree": ["palm", "tree"],
}


@pytest.fixture(scope="module")
def read(clip):
    card = LexiconCard(
        words=sorted({*LOOKS, *GLUE, *SHAPING["car"], *SHAPING["chair"], *SHAPING["tree"]}),
        looks=LOOKS,
        by_category=SHAPING,
        things={"car": ["car"], "sports car": ["car"], "chair": ["chair"], "stool": ["chair"]}
        | {"palm tree": ["tree"]},
        parts=["roof", "wheels", "legs"],
        deniable=["arms"],
        pictured=["car", "chair"],
        loose={"car": 0, "chair": 0},
    )
    lexicon, taught = Lexicon(card, 512), meanings(clip, card.words)
    lexicon.centre.copy_(taught.mean(0))
    lexicon.meanings.copy_(torch.nn.functional.normalize(taught - taught.mean(0)))
    lexicon.pictures.copy_(clip.texts(["a photo of a car", "a photo of a chair"]))  # texts stand in for pictures
    lexicon.bars.fill_(0.93)
    return Reader(lexicon, lambda: clip)


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("A RED Sports-Car.", "a red sports car"),
        ("I'd like a tall stool, please", "a tall stool , please"),
        ("could you make a 3D model of a car with a black wheel", "a car with a black wheels"),
        ("chairs with 3 legs", "chair with three legs"),
        ("a chair without arms", "a chair without arms"),
        ("car whose roof is white", "car whose roof is white"),
    ],
)
def test_taught_words_are_read_without_a_warning(read, prompt, words):
    reading = read(prompt)
    assert (" ".join(reading.words), reading.warnings, reading.refusal) == (words, (), None)


@pytest.mark.parametrize(
    ("prompt", "words", "named"),
    [
        ("a haunted red car", "a red car", 'could not use "haunted"'),
        ("a red car with a black antenna", "a red car", 'could not use "with a black antenna"'),
        ("a stool with a red roof", "a stool", 'could not use "with a red roof"'),
        ("an office car", "an car", 'could not use "office"'),
        ("a coconut palm", "a palm tree", 'could not use "coconut"'),
        ("a huge car", "a large car", '"huge" was read as "large"'),
        ("a red sedan", "a red car", '"sedan" was read as "car"'),
    ],
)
def test_what_is_changed_or_left_out_is_named(read, prompt, words, named):
    reading = read(prompt)
    assert " ".join(reading.words) == words and named in " ".join(reading.warnings) and not reading.refusal


@pytest.mark.parametrize(
    ("prompt", "reason"),
    [
        ("a car that is not red", '"not red"'),
        ("a car that isn't red", '"not red"'),
        ("a car without wheels", '"without wheels"'),
        ("a #ff0000 car", 'as in "red"'),
        ("a car and a chair", "two things"),
        ("a car key", 'nearest, "car"'),
        ("a cat on a chair", "nearest"),
        ("a bench", 'nearest, "chair"'),
        ("красная машина", "English"),
        ("???", "no words"),
    ],
)
def test_what_cannot_be_obeyed_is_refused(read, prompt, reason):
    assert reason in read(prompt).refusal


def test_a_reader_passes_over_unheard_words_and_keeps_texts_apart():
    torch.manual_seed(0)
    reader = WordReader(["red", "tall", "car"], {"tall", "car"}, 8)
    rows = torch.tensor([[2, 1, 3, 0], [2, 3, 0, 0], [3, 2, 0, 0]])
    together = reader(rows)
    torch.testing.assert_close(together[0], together[1])
    torch.testing.assert_close(together, torch.cat([reader(row[None]) for row in rows]))
    unheard = torch.tensor([[1, 0, 0, 0]])
    torch.testing.assert_close(reader(unheard)[0], reader(torch.cat([unheard, rows]))[0])
    assert not torch.allclose(together[1], together[2], atol=1e-3)
