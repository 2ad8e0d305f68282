import numpy as np
import open_clip
import pandas as pd
import pytest
import torch
from PIL import Image

from taps3d_core.captions.colors import color_words, named_colors, oklab
from taps3d_core.captions.phrases import indefinite
from taps3d_core.captions.ranking import candidates
from taps3d_core.captions.retrieval import balanced, centered, looks_like_wood, material_scores
from taps3d_core.captions.vocabulary import VocabConfig, build_vocabulary
from taps3d_core.clip.embedding import EmbedConfig, embed_record, embed_views
from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.geometry.materials import png
from taps3d_core.render.camera import SHOWCASE, world_to_view
from taps3d_core.render.views import render_views, view_record
from taps3d_core.sources.builtin.catalog import build


def test_the_prefix_tree_gives_open_clips_embeddings(clip, peer):
    texts = [
        f"a {color} {noun}" for color in ("red", "dark blue", "red red") for noun in ("car", "car with wheels", "")
    ]
    texts += ["", "A RED CAR", "é!", *(f"a chair with {n} legs and a very tall back" for n in range(60))]
    with torch.no_grad():
        torch.testing.assert_close(
            clip.texts(texts), peer.encode_text(open_clip.tokenize(texts), True), atol=1e-5, rtol=0
        )


def test_images_give_open_clips_embeddings(clip, peer):
    picture = np.random.default_rng(0).integers(256, size=(224, 224, 3), dtype=np.uint8)
    reference = open_clip.image_transform(224, is_train=False)(Image.fromarray(picture))[None]
    ours = clip.images(torch.tensor(picture).permute(2, 0, 1)[None] / 255)
    torch.testing.assert_close(ours, peer.encode_image(reference, True), atol=1e-5, rtol=0)


def test_image_gradients_are_open_clips(clip, peer):
    torch.manual_seed(0)
    pictures, direction = torch.rand(2, 3, 224, 224, requires_grad=True), torch.randn(512)
    mean, std = torch.tensor([open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD])[:, :, None, None]
    [ours], [theirs] = (
        torch.autograd.grad((found @ direction).sum(), pictures)
        for found in (clip.images(pictures), peer.encode_image((pictures - mean) / std, True))
    )
    torch.testing.assert_close(ours, theirs, atol=1e-3 * theirs.abs().max(), rtol=0)


def test_bfloat16_stays_close(clip, ball):
    fast, texts = Clip(clip.config, clip.device, torch.bfloat16), ["a red ball", "a red ball on a table"]
    views = render_views(ball, [SHOWCASE], 224)
    assert (fast.texts(texts) * clip.texts(texts)).sum(1).min() > 0.999
    assert (embed_views(fast, views) * embed_views(clip, views)).sum() > 0.999


@pytest.mark.parametrize("name", ["RN50", "ViT-S-32-alt"])
def test_other_architectures_from_a_users_file(name, tmp_path):
    torch.manual_seed(0)
    model, pictures = open_clip.create_model(name).eval().requires_grad_(False), torch.rand(1, 3, 224, 224)
    torch.save(model.state_dict(), tmp_path / "own.pt")
    ours = Clip(ClipConfig(model=name, pretrained=str(tmp_path / "own.pt")), torch.device("cpu"), torch.float32)
    mean, std = torch.tensor([open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD])[:, :, None, None]
    torch.testing.assert_close(
        ours.images(pictures), model.encode_image((pictures - mean) / std, True), atol=1e-4, rtol=0
    )
    torch.testing.assert_close(
        ours.texts(["a car"]), model.encode_text(open_clip.tokenize("a car"), True), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize(
    ("model", "weights", "message"),
    [("ViT-B-32", "openai", "quickgelu"), ("ViT-B-32", "opnai", "no weights"), ("ViT-B-32", "", "no weights")],
)
def test_clip_never_runs_with_the_wrong_weights(model, weights, message):
    with pytest.raises(ValueError, match=message):
        Clip(ClipConfig(model=model, pretrained=weights), torch.device("cpu"))


@pytest.mark.parametrize(
    "phrase",
    [
        "an orange car",
        "a red armchair",
        "an suv",
        "a used van",
        "an upholstered chair",
        "an urban bike",
        "a european car",
        "a unique desk",
        "an unusual desk",
        "an hourglass table",
        "a one-piece chair",
        "an ugly stool",
        "a utility van",
        "an umbrella",
    ],
)
def test_articles(phrase):
    assert indefinite(phrase.split()[1:]) == phrase


def test_candidates_have_one_or_two_adjectives_in_english_order():
    words = pd.DataFrame(
        {
            "word": ["desk", "oak", "red", "crimson", "oval", "black"],
            "kind": ["noun", "material", "color", "color", "shape", "support"],
        }
    )
    assert {option.caption for option in candidates(words, ["top", "legs"])} == {
        *("an oak desk", "a red desk", "a crimson desk", "an oval desk", "a red oak desk", "a crimson oak desk"),
        *("an oval oak desk", "an oval red desk", "an oval crimson desk", "a desk with a red top and black legs"),
    }


@pytest.mark.parametrize(
    ("color", "word"),
    [
        ((255, 0, 0), "red"),
        ((0, 0, 128), "blue"),
        ((139, 69, 19), "brown"),
        ((30, 30, 30), "black"),
        ((128, 128, 128), "gray"),
        ((250, 250, 250), "white"),
        ((255, 165, 0), "orange"),
    ],
)
def test_css_colours_get_their_basic_term(color, word):
    assert color_words(np.array(color) / 255, list(named_colors()))[0] == word


def test_oklab_gives_the_published_value_for_red():
    np.testing.assert_allclose(oklab(np.array([1.0, 0, 0])), [0.628, 0.225, 0.126], atol=1e-3)


def test_held_out_objects_do_not_move_the_centre():
    objects = pd.DataFrame({"embedding": list(np.eye(3)), "split": ["train", "train", "test"]})
    np.testing.assert_array_equal(centered(objects, 1)[:2], centered(objects[:2], 1))


def test_balancing_undoes_a_favourite():
    scores = np.repeat(0.02 * np.eye(2), 5, 0) + np.array([0.03, 0])
    assert list(balanced(scores, np.ones(10, bool), 0).argmax(1)) == [0] * 10
    assert list(balanced(scores, np.ones(10, bool), 0.9).argmax(1)) == [0] * 5 + [1] * 5


def test_a_vocabulary_for_unnamed_objects(clip):
    views = np.concatenate(
        [render_views(build("chair", index, 0)[0].normalized(), [SHOWCASE], 224) for index in range(8)]
    )
    objects = pd.DataFrame(
        {"category": "object", "split": "train", "embedding": list(embed_views(clip, views).numpy())}
    )
    vocabulary = build_vocabulary(
        clip,
        objects,
        pd.DataFrame(columns=["category", "noun"]),
        VocabConfig(curated=True, adjectives=24, add=["tufted"], ban=["fancy", "red"], nouns={}),
    )
    kinds = dict(zip(vocabulary.word, vocabulary.kind, strict=True))
    assert [kinds[word] for word in ("chair", "stool", "blue", "metallic", "circular")] == [
        "noun",
        "noun",
        "color",
        "material",
        "shape",
    ]
    assert "tufted" in kinds
    assert not {"fancy", "red", "object", "furniture", "olithic", "american", "annual"} & set(kinds)


def test_with_no_network_the_message_says_what_to_download(clip, shell, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path))
    code = f"from taps3d_core.clip.files import *; ClipFiles.of({clip.config!r})"
    message = shell("python", "-c", code, cwd=tmp_path, succeeds=False).splitlines()[-1]
    assert "hf download timm/vit_base_patch32_clip_224.openai" in message and str(tmp_path) in message


@pytest.mark.parametrize(("arc", "views", "expected"), [(360, 2, [0, 1]), (150, 2, [2, 3]), (10, 1, [4])])
def test_an_object_is_embedded_from_views_of_its_front(clip, monkeypatch, arc, views, expected):
    monkeypatch.setattr("taps3d_core.clip.embedding.shared_clip", lambda _: clip)
    cameras = np.array([[90.0, 0], [0, 0], [330, 0], [-150, 0], [280, 0]])
    assert [world_to_view(*camera)[2, 0] > 0.4 for camera in cameras] == [False, False, True, True, True]
    pictures = render_views(build("chair", 0, 0)[0].normalized(), cameras, 64)
    found = embed_record("", view_record(map(png, pictures), cameras), clip.config, EmbedConfig(views=views, arc=arc))
    mean = embed_views(clip, pictures[expected]).mean(0)
    np.testing.assert_allclose(found["embedding"], mean / mean.norm(), atol=1e-5)


def bodies(*paints):
    return pd.DataFrame({"palette": [np.array([paint] * 2) for paint in paints], "split": "train"})


def test_wood_needs_its_colour_and_a_grain_where_meshes_have_any():
    colors = brown, _, _, _ = [0.54, 0.37, 0.16], [0.85, 0.72, 0.52], [0.8, 0.8, 0.8], [0.2, 0.5, 0.2]
    assert looks_like_wood(bodies(*([*color, 0] for color in colors))).tolist() == [True, True, False, False]
    assert looks_like_wood(bodies([*brown, 0], *([*color, 0.03] for color in colors))).tolist() == [0, 1, 1, 0, 0]


def test_wood_leads_wherever_mesh_and_clip_agree_however_common_it_is():
    embeddings = np.array([[2.0, 3, 1]] * 20 + [[1, 2, 3], [3, 2, 1]])
    objects = bodies(*[[0.5, 0.4, 0.2, 0]] * 22).assign(embedding=list(embeddings), woodlike=[True] * 21 + [False])
    scores = material_scores(objects, embeddings, np.eye(3), np.array([True, False, False]))
    assert (scores[:20, 0] == 3).all() and np.isnan(scores[20:, 0]).all()
