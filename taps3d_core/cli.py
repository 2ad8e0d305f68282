"""The `taps3d` command. Heavy imports wait until a command needs them."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from taps3d_core.project import PRESETS, init_project, run_ablations

EXAMPLES = """examples:
  taps3d generate "a red sports car" --out car.glb
  taps3d generate "a blue armchair" --count 4 --out chair.obj
  taps3d interpolate "a red sedan" "a blue van" --out blend.gif
  taps3d init my-project --meshes ~/models
  taps3d init paper-cars --preset paper --category car --meshes ~/ShapeNetCore.v1
"""


def numbered(path: Path, numbers: range) -> list[Path]:
    return [path] if len(numbers) == 1 else [path.with_stem(f"{path.stem}-{number}") for number in numbers]


def generate(arguments: argparse.Namespace) -> None:
    from taps3d_core.figures import check_picture
    from taps3d_core.geometry.export import check_free, export_paths
    from taps3d_core.inference import TextTo3D

    if arguments.count < 1:
        raise ValueError("--count must be at least 1")
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    paths, pictures = (
        numbered(arguments.out, seeds),
        numbered(arguments.turntable, seeds) if arguments.turntable else [],
    )
    for path in paths:
        (export_paths if arguments.overwrite else check_free)(path)
    for path, picture in zip(paths, pictures, strict=False):
        check_picture(picture, arguments.overwrite)
        if picture.resolve() in export_paths(path.resolve()):
            raise ValueError(f"{picture} will be the texture of {path}: give the turntable another name")
    model = TextTo3D.load(arguments.model)
    for index, (seed, path) in enumerate(zip(seeds, paths, strict=True)):
        shape = model.generate(arguments.prompt, seed, texture_size=arguments.texture_size, force=arguments.force)
        shape.export(path, overwrite=arguments.overwrite)
        print(path)
        if pictures:
            shape.turntable(pictures[index], overwrite=arguments.overwrite)
            print(pictures[index])


def interpolate(arguments: argparse.Namespace) -> None:
    from taps3d_core.figures import PICTURES, check_picture, is_animation, save_views
    from taps3d_core.geometry.export import check_free, export_paths
    from taps3d_core.inference import TextTo3D

    out, prompts = arguments.out, (arguments.start, arguments.end)
    paths = [] if out.suffix.lower() in PICTURES else numbered(out, range(max(arguments.steps, 1)))
    for path in paths:
        (export_paths if arguments.overwrite else check_free)(path)
    if not paths:
        check_picture(out, arguments.overwrite)
    shapes = TextTo3D.load(arguments.model).interpolate(
        *prompts, arguments.steps, arguments.seed, texture_size=arguments.texture_size, force=arguments.force
    )
    for shape, path in zip(shapes, paths, strict=False):
        shape.export(path, overwrite=arguments.overwrite)
    if not paths:
        views, labels = [shape.views()[0] for shape in shapes], [prompts[0], *[""] * (len(shapes) - 2), prompts[1]]
        save_views(views + views[-2:0:-1] * is_animation(out), labels, out, arguments.overwrite)  # there and back
    print(*paths or [out], sep="\n")


def import_snapshot(arguments: argparse.Namespace) -> None:
    from taps3d_core.config import validated
    from taps3d_core.models.get3d import PublishedConfig, load_published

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


def init(arguments: argparse.Namespace) -> None:
    found = init_project(arguments.folder, arguments.meshes, arguments.preset, arguments.category, arguments.checkpoint)
    print(f"Found {found.total()} meshes: {', '.join(f'{count} {name}' for name, count in sorted(found.items()))}.")
    print(f"Next, run `dvc repro` in {arguments.folder}.")


def inspect(arguments: argparse.Namespace) -> None:
    from taps3d_core.inspection import describe, inspect_path

    for facts in inspect_path(arguments.path):
        print(json.dumps(facts) if arguments.json else describe(facts))


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(
        "taps3d",
        description="Text to textured 3D meshes.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = main.add_subparsers(required=True, metavar="COMMAND")

    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--model", type=Path, default=Path("data/model"), metavar="DIR", help="default: %(default)s")
    shared.add_argument("--seed", type=int, default=0, metavar="N", help="another seed gives another shape")
    shared.add_argument("--texture-size", type=int, default=1024, metavar="PIXELS", help="default: %(default)s")
    shared.add_argument("--overwrite", action="store_true", help="replace existing files")
    shared.add_argument(
        "--force", action="store_true", help="go on even if a prompt names nothing that the model learned"
    )

    command = commands.add_parser("generate", parents=[shared], help="turn a prompt into a mesh")
    command.set_defaults(run=generate)
    command.add_argument("prompt")
    command.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="a .glb, or an .obj with its .mtl and .png"
    )
    command.add_argument(
        "--count", type=int, default=1, metavar="K", help="make K shapes, with their seeds in their names"
    )
    command.add_argument(
        "--turntable", type=Path, metavar="FILE", help="also a .gif of it turning, or a .png of its sides"
    )

    command = commands.add_parser("interpolate", parents=[shared], help="blend from one prompt to another")
    command.set_defaults(run=interpolate)
    command.add_argument("start", metavar="A")
    command.add_argument("end", metavar="B")
    command.add_argument(
        "--steps", type=int, default=7, metavar="K", help="shapes, with both ends; default: %(default)s"
    )
    command.add_argument(
        "--out",
        type=Path,
        default=Path("interpolation.png"),
        metavar="FILE",
        help="a .png or .jpg strip, a .gif, or numbered .glb or .obj files; default: %(default)s",
    )

    command = commands.add_parser("import", help="turn a snapshot of the TAPS3D authors' code into a model folder")
    command.set_defaults(run=import_snapshot)
    command.add_argument("checkpoint", metavar="SNAPSHOT")
    command.add_argument("--category", required=True, help="car, chair, motorbike or table: the file does not say")
    command.add_argument("--cube", type=float, help="GET3D's dmtet_scale, if it is not the published class's")
    command.add_argument("--truncation", type=float, default=0.7, help="default: %(default)s")
    command.add_argument("--out", type=Path, required=True, metavar="DIR")

    command = commands.add_parser("init", help="make a DVC project, ready for `dvc repro`")
    command.set_defaults(run=init)
    command.add_argument("folder", type=Path, metavar="DIR")
    command.add_argument(
        "--meshes",
        type=Path,
        metavar="PATH",
        help="a folder of meshes, ShapeNet, GET3D's renders, or a .sh3f library; default: built-in",
    )
    command.add_argument("--preset", choices=list(PRESETS))
    command.add_argument("--category", help="for the paper preset: car (the default), chair, motorbike or table")
    command.add_argument("--checkpoint", type=Path, metavar="FILE", help="for the paper preset; default: downloaded")

    command = commands.add_parser("ablate", help="in a project, train and score the variants of Tables 5 and 6")
    command.set_defaults(run=lambda _: run_ablations(Path.cwd()))

    command = commands.add_parser("inspect", help="show what the reader sees in a mesh file or folder")
    command.set_defaults(run=inspect)
    command.add_argument("path", type=Path)
    command.add_argument("--json", action="store_true", help="a JSON object a line")
    return main


def main(argv: Sequence[str] | None = None) -> None:
    arguments = parser().parse_args(argv)
    try:
        arguments.run(arguments)
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
