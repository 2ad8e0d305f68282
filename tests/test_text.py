import numpy as np
import open_clip
import pandas as pd
import pytest
import torch
from PIL import Image

from taps3d_core.captions.colors import color_words, named_colors, oklab
from taps3d_core.captions.phrases import caption, held_out, held_out_rows, indefinite
from taps3d_core.clip.embedding import EmbedConfig, embed_record, embed_views
from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.clip.siglip import Siglip, siglip_files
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


def test_features_follow_the_noun():
    assert caption(["with arms"], "office chair") == "an office chair with arms"
    terms = ["tall", "red", "with arms", "with three legs", "without a headrest", "without wheels"]
    assert caption(terms, "chair") == "a tall red chair with arms and three legs, without a headrest or wheels"


def test_no_feature_is_withheld():
    assert not any(held_out([f"with {count} arms"], "chair") for count in range(100))
    assert any(held_out([f"{count} arms"], "chair") for count in range(100))


def test_unless_pairs_are_withheld_the_unseen_captions_are_those_that_training_lacks():
    rows = [("train", "black"), ("train", "red"), ("test", "black"), ("test", "red"), ("test", "tall")]
    table = pd.DataFrame([(split, f"a {word} car", "car", [word]) for split, word in rows])
    table.columns = ["split", "caption", "noun", "adjectives"]
    assert list(held_out_rows(table)) == list(held_out_rows(table.assign(withhold=True))) == [1, 0, 1, 0, 0]
    assert list(held_out_rows(table.assign(withhold=False))) == [0, 0, 0, 0, 1]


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
        ((119, 136, 153), "gray"),
        ((176, 196, 208), "gray"),
        ((135, 206, 235), "blue"),
    ],
)
def test_css_colours_get_their_basic_term(color, word):
    assert color_words(np.array(color) / 255, list(named_colors()))[0] == word


def test_oklab_gives_the_published_value_for_red():
    np.testing.assert_allclose(oklab(np.array([1.0, 0, 0])), [0.628, 0.225, 0.126], atol=1e-3)


def test_siglip_gives_open_clips_embeddings_and_keeps_those_of_texts(tmp_path, monkeypatch):
    monkeypatch.setattr("taps3d_core.clip.siglip.HF_ASSETS_CACHE", tmp_path)
    ours, picture = Siglip(torch.device("cpu"), torch.float32), torch.rand(1, 3, 224, 224, generator=torch.Generator())
    theirs = open_clip.create_model("ViT-B-16-SigLIP", siglip_files()[0]).eval().requires_grad_(False)
    tokens = torch.tensor([[262, 266, 1304, 267, 262, 266, 13322, *[1] * 57]])
    torch.testing.assert_close(ours.images(picture), theirs.encode_image(2 * picture - 1, True), atol=1e-4, rtol=0)
    first = ours.texts(["A photo of a banana."])
    torch.testing.assert_close(first, theirs.encode_text(tokens, True), atol=1e-4, rtol=0)
    monkeypatch.setattr(ours, "_encode_texts", None)
    assert torch.equal(ours.texts(["A photo of a banana."]), first)


def test_with_no_network_the_message_says_what_to_download(clip, shell, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path))
    code = f"from taps3d_core.clip.files import *; ClipFiles.of({clip.config!r})"
    message = shell("python", "-c", code, cwd=tmp_path, succeeds=False).splitlines()[-1]
    assert "hf download timm/vit_base_patch32_clip_224.openai" in message and str(tmp_path) in message


@pytest.mark.parametrize(
    ("arc", "views", "expected"), [(360, 1, [1]), (150, 2, [2, 4]), (10, 1, [4]), (360, 9, [0, 1, 2, 3, 4])]
)
def test_an_object_is_embedded_from_views_of_its_front(clip, monkeypatch, arc, views, expected):
    monkeypatch.setattr("taps3d_core.clip.embedding.shared_clip", lambda _: clip)
    cameras = np.array([[90.0, 0], [0, 0], [330, 0], [-155, 0], [280, 0]])
    assert [world_to_view(*camera)[2, 0] > 0.4 for camera in cameras] == [False, False, True, True, True]
    pictures = render_views(build("chair", 0, 0)[0].normalized(), cameras, 64)
    found = embed_record(
        "", view_record(map(png, pictures), cameras), clip.config, EmbedConfig(recipe="paper", views=views, arc=arc)
    )
    mean = embed_views(clip, pictures[expected]).mean(0)
    np.testing.assert_allclose(found["embedding"], mean / mean.norm(), atol=1e-5)
