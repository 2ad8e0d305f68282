"""The `taps3d` command. Heavy imports wait until a command needs them."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from taps3d_core.project import PRESETS, init_project

EXAMPLES = """examples:
  taps3d generate "a red sports car" --out car.glb
  taps3d generate "a blue armchair" --count 4 --out chair.obj
  taps3d init my-project --meshes ~/models
"""


def generate(arguments: argparse.Namespace) -> None:
    from taps3d_core.geometry.export import check_free, export_paths
    from taps3d_core.inference import TextTo3D

    if arguments.count < 1:
        raise ValueError("--count must be at least 1")
    out, seeds = arguments.out, range(arguments.seed, arguments.seed + arguments.count)
    paths = [out] if arguments.count == 1 else [out.with_stem(f"{out.stem}-{seed}") for seed in seeds]
    for path in paths:
        (export_paths if arguments.overwrite else check_free)(path)
    model = TextTo3D.load(arguments.model)
    for seed, path in zip(seeds, paths, strict=True):
        shape = model.generate(arguments.prompt, seed, texture_size=arguments.texture_size, force=arguments.force)
        shape.export(path, overwrite=arguments.overwrite)
        print(path)


def init(arguments: argparse.Namespace) -> None:
    found = init_project(arguments.folder, arguments.meshes, arguments.preset)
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

    command = commands.add_parser("generate", help="turn a prompt into a mesh")
    command.set_defaults(run=generate)
    command.add_argument("prompt")
    command.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="a .glb, or an .obj with its .mtl and .png"
    )
    command.add_argument("--model", type=Path, default=Path("data/model"), metavar="DIR", help="default: %(default)s")
    command.add_argument("--seed", type=int, default=0, metavar="N", help="another seed gives another shape")
    command.add_argument(
        "--count", type=int, default=1, metavar="K", help="make K shapes, with their seeds in their names"
    )
    command.add_argument("--texture-size", type=int, default=1024, metavar="PIXELS", help="default: %(default)s")
    command.add_argument("--overwrite", action="store_true", help="replace existing files")
    command.add_argument(
        "--force", action="store_true", help="generate even if the prompt names nothing that the model learned"
    )

    command = commands.add_parser("init", help="make a DVC project, ready for `dvc repro`")
    command.set_defaults(run=init)
    command.add_argument("folder", type=Path, metavar="DIR")
    command.add_argument(
        "--meshes", type=Path, metavar="PATH", help="a folder of meshes, or a .sh3f library; default: built-in"
    )
    command.add_argument("--preset", choices=list(PRESETS))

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
