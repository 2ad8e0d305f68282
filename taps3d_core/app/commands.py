"""What each `taps3d` command does. Heavy imports wait until a command needs them."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from taps3d_core.app.project import init_project, run_ablations

if TYPE_CHECKING:
    from taps3d_core.inference import Options


def numbered(path: Path, label: str) -> Path:
    return path.with_stem(path.stem + label)


def options_of(arguments: Namespace) -> "Options":
    return {
        "texture_seed": arguments.texture_seed,
        "texture_size": arguments.texture_size,
        "faces": arguments.faces,
        "force": arguments.force,
    }


def read_prompts(path: Path) -> dict[int, str]:
    """The lines that are not blank, by their numbers."""
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text: save it with that encoding") from error
    if not (prompts := {number: line.strip() for number, line in enumerate(lines, 1) if line.strip()}):
        raise ValueError(f"{path} holds no prompts: write one a line")
    return prompts


def generate(arguments: Namespace) -> None:
    from taps3d_core.export.figures import check_picture
    from taps3d_core.export.formats import export_paths
    from taps3d_core.inference import TextTo3D, in_batches
    from taps3d_core.runtime.files import check_free, slug

    prompts = read_prompts(arguments.prompts) if arguments.prompts else {0: arguments.prompt}
    jobs = [
        (prompt, seed, f"-{line}-{slug(prompt)}" * bool(line) + f"-{seed}" * (arguments.count > 1))
        for line, prompt in prompts.items()
        for seed in range(arguments.seed, arguments.seed + arguments.count)
    ]
    export_paths(arguments.out)
    for *_, label in jobs:
        check_free(files := export_paths(numbered(arguments.out, label)), arguments.overwrite)
        if arguments.turntable:
            check_picture(picture := numbered(arguments.turntable, label), arguments.overwrite)
            if picture.resolve() in map(Path.resolve, files):
                raise ValueError(f"{picture} will be the texture of {files[0]}: give the turntable another name")
    model = TextTo3D.load(arguments.model)
    for line, prompt in prompts.items():
        try:
            model.check(prompt, arguments.force)
        except ValueError as error:
            raise ValueError(f"{arguments.prompts}, line {line}: " * bool(line) + str(error)) from error

    def write(prompt: str, seed: int, label: str) -> None:
        shape = model.generate(prompt, seed, **options_of(arguments))
        shape.export(path := numbered(arguments.out, label), overwrite=arguments.overwrite)
        sys.stdout.write(f"{path}\n")  # in one piece, since threads share it
        if arguments.turntable:
            shape.turntable(path := numbered(arguments.turntable, label), overwrite=arguments.overwrite)
            sys.stdout.write(f"{path}\n")

    in_batches(write, jobs, options_of(arguments))


def interpolate(arguments: Namespace) -> None:
    from taps3d_core.export.figures import PICTURES, check_picture, is_animation, save_views
    from taps3d_core.export.formats import export_paths
    from taps3d_core.inference import TextTo3D
    from taps3d_core.runtime.files import check_free

    out, prompts = arguments.out, (arguments.start, arguments.end)
    paths = [] if out.suffix.lower() in PICTURES else [numbered(out, f"-{step}") for step in range(arguments.steps)]
    check_free([file for path in paths for file in export_paths(path)], arguments.overwrite)
    if not paths:
        check_picture(out, arguments.overwrite)
    model = TextTo3D.load(arguments.model)
    shapes = model.interpolate(*prompts, arguments.steps, arguments.seed, **options_of(arguments))
    for shape, path in zip(shapes, paths, strict=False):
        shape.export(path, overwrite=arguments.overwrite)
    if not paths:
        views, labels = [shape.views()[0] for shape in shapes], [prompts[0], *[""] * (len(shapes) - 2), prompts[1]]
        save_views(views + views[-2:0:-1] * is_animation(out), labels, out, arguments.overwrite)  # there and back
    print(*paths or [out], sep="\n")


def serve(arguments: Namespace) -> None:
    from taps3d_core.app import playground
    from taps3d_core.inference import TextTo3D

    server = playground.serve(TextTo3D.load(arguments.model), arguments.port, arguments.force)
    print(f"Open http://127.0.0.1:{server.get_port()} in a browser. Ctrl+C stops it.", flush=True)
    server.sleep_forever()


def caption(arguments: Namespace) -> None:
    from taps3d_core.captioning import caption_meshes, check_table, write_captions

    check_table(arguments.out, arguments.overwrite)
    table, problems = caption_meshes(arguments.path, arguments.per_object, arguments.views, arguments.up)
    write_captions(table, arguments.out)
    for source, skipped, cause in problems.itertuples(index=False):
        print(f"{'skipped' if skipped else 'warning'}: {source}: {cause}", file=sys.stderr)
    print(f"{arguments.out}: {table.object_id.nunique()} objects captioned, and {problems.skipped.sum()} skipped")


def import_snapshot(arguments: Namespace) -> None:
    from taps3d_core.models.get3d import PublishedConfig, load_published
    from taps3d_core.runtime.config import validated

    if arguments.out.exists() and any(arguments.out.iterdir()):
        raise ValueError(f"{arguments.out} is not empty")
    model = load_published(
        validated(PublishedConfig, {name: vars(arguments)[name] for name in PublishedConfig.model_fields})
    )
    if not model.card.text_dim:
        raise ValueError(
            f"{arguments.checkpoint} takes no text: train on it with `taps3d init --preset paper --checkpoint`"
        )
    model.save(arguments.out)
    print(arguments.out)


def init(arguments: Namespace) -> None:
    choices = arguments.meshes, arguments.preset, arguments.category, arguments.checkpoint
    found, minutes = init_project(arguments.folder, *choices)
    print(f"Found {found.total()} meshes: {', '.join(f'{count} {name}' for name, count in sorted(found.items()))}.")
    print(f"Next, run `dvc repro` in {arguments.folder}.")
    if minutes is None:
        print("This preset is meant for GPUs, where the paper's authors trained for 10 hours on four.")
    else:
        length = f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:.0f} hours"
        print(f"It should take about {length} on two cores with bfloat16, and two or three times as long without.")


def inspect(arguments: Namespace) -> None:
    from taps3d_core.app.inspection import describe, inspect_path

    for facts in inspect_path(arguments.path):
        print(json.dumps(facts) if arguments.json else describe(facts))


def ablate(_: Namespace) -> None:
    run_ablations(Path.cwd())
