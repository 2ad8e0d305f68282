"""The `taps3d` command's arguments."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from taps3d_core.app import commands
from taps3d_core.app.params import PRESETS
from taps3d_core.runtime.errors import plain_errors
from taps3d_core.runtime.memory import keep_freed_memory

EXAMPLES = [
    'generate "a red sports car" --out car.glb',
    'generate "a blue armchair" --count 4 --lods 3 --out chair.obj',
    "generate --prompts prompts.txt --out shapes/shape.glb --turntable shapes/shape.gif",
    'interpolate "a red sedan" "a blue van" --out blend.gif',
    "serve --model data/model",
    "caption ~/models --out captions.csv",
    "inspect ~/models",
    "init my-project --meshes ~/models",
    "init my-project --meshes kit.zip --categories-from-names",
    "init paper-cars --preset paper --category car --meshes ~/ShapeNetCore.v1",
    "import snapshot.pt --category car --out car-model",
    "upgrade my-project",
    "ablate",
]
MOST_AT_ONCE = 1000  # shapes or views that are all held in memory
DEFAULT = "default: %(default)s"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}\nSee `{self.prog} --help`.\n")


def whole(least: int, most: int = 10**9) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least} to {most:,}, not {text!r}")
        return int(text)

    return number


def examples(command: str = "") -> dict:
    lines = [f"  taps3d {line}" for line in EXAMPLES if line.startswith(command)]
    return {"epilog": "\n".join(["examples:", *lines]), "formatter_class": argparse.RawDescriptionHelpFormatter}


def add_model(command: Parser) -> None:
    command.add_argument("--model", type=Path, metavar="DIR", help="default: data/model, or else the built-in one")
    command.set_defaults(own_model=Path("data/model"))
    command.add_argument("--force", action="store_true", help="go on even if a prompt names nothing that it learned")


def add_shape(command: Parser) -> None:
    add_model(command)
    command.add_argument("--seed", type=int, default=0, metavar="N", help="another seed gives another shape")
    command.add_argument("--texture-seed", type=int, metavar="N", help="other paint on that shape; default: the seed")
    command.add_argument("--texture-size", type=int, metavar="PIXELS", help="default: as small as the paint allows")
    command.add_argument(
        "--adventure", type=float, metavar="0..1", help="0 keeps to the collection's shapes; default: 0.85"
    )
    command.add_argument("--own-colors", action="store_true", help="use only colours that the collection has")
    command.add_argument("--faces", type=whole(1), metavar="N", help="the most triangles that a mesh may have")
    command.add_argument("--overwrite", action="store_true", help="replace existing files")


def parser() -> Parser:
    main = Parser("taps3d", description="Text to textured 3D meshes.", **examples())
    parsers = main.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, run: Callable[[argparse.Namespace], None], does: str) -> Parser:
        command = parsers.add_parser(name, help=does, description=f"{does[0].upper()}{does[1:]}.", **examples(name))
        command.set_defaults(run=run)
        return command

    command = add("generate", commands.generate, "turn a prompt into a mesh")
    asked = command.add_mutually_exclusive_group(required=True)
    asked.add_argument("prompt", nargs="?")
    asked.add_argument(
        "--prompts", type=Path, metavar="FILE", help="a prompt a line; its number and words name each mesh"
    )
    command.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="a .glb, or an .obj with .mtl and .png"
    )
    command.add_argument("--count", type=whole(1), default=1, metavar="K", help="K shapes, with seeds in their names")
    command.add_argument(
        "--lods", type=whole(1, 12), metavar="K", help="K levels of detail, each with half the triangles"
    )
    command.add_argument(
        "--turntable", type=Path, metavar="FILE", help="also a .gif of it turning, or a .png of its sides"
    )
    add_shape(command)

    command = add("interpolate", commands.interpolate, "blend from one prompt to another")
    command.add_argument("start", metavar="A")
    command.add_argument("end", metavar="B")
    command.add_argument(
        "--steps", type=whole(2, MOST_AT_ONCE), default=7, metavar="K", help=f"shapes, with both ends; {DEFAULT}"
    )
    kinds = f"a .png or .jpg strip, a .gif, or numbered .glb or .obj files; {DEFAULT}"
    command.add_argument("--out", type=Path, default=Path("interpolation.png"), metavar="FILE", help=kinds)
    add_shape(command)

    command = add("serve", commands.serve, "try prompts in a local page")
    add_model(command)
    command.add_argument("--port", type=whole(1, 65535), default=8080, help=f"or the next free one; {DEFAULT}")

    sources = "a folder or zip of meshes, ShapeNet, or a .sh3f library"
    command = add("caption", commands.caption, "caption meshes, with no training")
    command.add_argument("path", type=Path, help=f"a mesh, {sources}")
    command.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .parquet, .csv or .jsonl")
    command.add_argument("--per-object", type=whole(1), default=20, metavar="K", help=f"captions; {DEFAULT}")
    command.add_argument("--views", type=whole(1, MOST_AT_ONCE), default=2, metavar="K", help=f"to look at; {DEFAULT}")
    command.add_argument("--no-names", action="store_true", help="ignore the names of files and in catalogues")
    command.add_argument("--labels", type=Path, metavar="CSV", help="names or captions, to check against the views")
    command.add_argument("--up", default="+y", choices=["+y", "+z"], help=f"the meshes' up axis; {DEFAULT}")
    command.add_argument("--overwrite", action="store_true", help="replace an existing file")

    command = add("inspect", commands.inspect, "show what the reader sees in a mesh file, folder or zip")
    command.add_argument("path", type=Path)
    command.add_argument("--json", action="store_true", help="a JSON object a line")

    command = add("init", commands.init, "make a DVC project, ready for `dvc repro`")
    command.add_argument("folder", type=Path, metavar="DIR")
    command.add_argument("--meshes", type=Path, metavar="PATH", help=f"GET3D's renders, {sources}; default: built-in")
    by_name = "sort the models by the first words of their names, as in tree_oak.obj"
    command.add_argument("--categories-from-names", action="store_true", help=by_name)
    command.add_argument("--preset", choices=list(PRESETS))
    command.add_argument("--category", help="for the paper preset: car (the default), chair, motorbike or table")
    command.add_argument("--checkpoint", type=Path, metavar="FILE", help="for the paper preset; default: downloaded")

    command = add("upgrade", commands.upgrade, "renew a project's code and params, keeping your changes")
    command.add_argument("folder", type=Path, nargs="?", default=Path(), metavar="DIR", help="default: this folder")

    command = add("import", commands.import_snapshot, "turn a snapshot of the TAPS3D authors' code into a model folder")
    command.add_argument("checkpoint", metavar="SNAPSHOT")
    command.add_argument("--category", required=True, help="car, chair, motorbike or table: the file does not say")
    command.add_argument("--cube", type=float, help="GET3D's dmtet_scale, if it is not the published class's")
    command.add_argument("--truncation", type=float, default=0.7, help=DEFAULT)
    command.add_argument("--out", type=Path, required=True, metavar="DIR")

    add("ablate", commands.ablate, "in a project, train and score the variants of Tables 5 and 6")
    return main


def main(argv: Sequence[str] | None = None) -> None:
    arguments = parser().parse_args(argv)
    keep_freed_memory()
    try:
        with plain_errors():
            arguments.run(arguments)
    except KeyboardInterrupt:
        sys.exit(130)
