"""What each `taps3d` command does. Heavy imports wait until a command needs them."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from taps3d_core.runtime.files import check_free, printable, read_lines, slug
from taps3d_core.runtime.problems import problem_lines
lazy from taps3d_core.app.checks import Params
lazy from taps3d_core.app.inspection import describe, inspect_path, tally
lazy from taps3d_core.app.playground import listen
lazy from taps3d_core.app.project import init_project, run_ablations
lazy from taps3d_core.app.studio import Studio
lazy from taps3d_core.app.upgrade import PARAMS, upgrade_project
lazy from taps3d_core.captioning import caption_meshes, check_table, write_captions
lazy from taps3d_core.export.figures import PICTURES, check_picture, is_animation, save_views
lazy from taps3d_core.export.formats import export_paths
lazy from taps3d_core.inference import Options, TextTo3D, in_batches
lazy from taps3d_core.models.get3d import PublishedConfig, load_published
lazy from taps3d_core.models.shipped import shipped_model
lazy from taps3d_core.runtime.config import parsed, validated
lazy from taps3d_core.runtime.tables import UNSORTED
lazy from taps3d_core.sources.listing import Listing
lazy from taps3d_core.sources.names import matching_category, prefix_rules

MOST_SHAPES = 100_000


def numbered(path: Path, label: str) -> Path:
    return path.with_stem(path.stem + label)


def warn(place: object, warnings: Iterable[str]) -> None:
    sys.stderr.write("".join(f"warning: {place}: {warning}\n" for warning in warnings))


def model_folder(arguments: Namespace) -> Path:
    if arguments.model or arguments.own_model.exists():
        return arguments.model or arguments.own_model
    print(f"There is no {arguments.own_model} here, so this is the built-in collection's model.", file=sys.stderr)
    return shipped_model()


def options_of(arguments: Namespace) -> Options:
    return {
        "texture_seed": arguments.texture_seed,
        "texture_size": arguments.texture_size,
        "faces": arguments.faces,
        "adventure": arguments.adventure,
        "own_colors": arguments.own_colors,
        "force": arguments.force,
    }


def file_label(line: int, prompt: str, seed: int, count: int) -> str:
    """What sets one shape's files apart: its line in a file of prompts, and its seed if there are several."""
    label = f"-{line}-{slug(prompt)}" if line else ""
    return f"{label}-{seed}" if count > 1 else label


def generate(arguments: Namespace) -> None:
    prompts = read_lines(arguments.prompts) if arguments.prompts else {0: arguments.prompt}
    if not prompts:
        raise ValueError(f"{arguments.prompts} holds no prompts: write one a line")
    if (total := len(prompts) * arguments.count) > MOST_SHAPES:
        raise ValueError(f"that asks for {total:,} shapes, and one command makes at most {MOST_SHAPES:,}")
    jobs = [
        (prompt, seed, file_label(line, prompt, seed, arguments.count))
        for line, prompt in prompts.items()
        for seed in range(arguments.seed, arguments.seed + arguments.count)
    ]
    export_paths(arguments.out)
    levels = [f"_LOD{level}" for level in range(arguments.lods)] if arguments.lods else [""]
    for *_, label in jobs:
        files = [file for level in levels for file in export_paths(numbered(arguments.out, label + level))]
        check_free(files, arguments.overwrite)
        if arguments.turntable:
            check_picture(picture := numbered(arguments.turntable, label), arguments.overwrite)
            if picture.resolve() in map(Path.resolve, files):
                raise ValueError(f"{picture} will be the texture of {files[0]}: give the turntable another name")
    model = TextTo3D.load(model_folder(arguments))
    for line, prompt in prompts.items():
        try:
            model.check(prompt, arguments.force)
        except ValueError as error:
            place = f"{arguments.prompts}, line {line}: " if line else ""
            raise ValueError(f"{place}{error}") from error

    def write(prompt: str, seed: int, label: str) -> None:
        shapes = model.levels_of_detail(prompt, seed, len(levels), **options_of(arguments))
        for shape, level in zip(shapes, levels, strict=True):
            shape.export(path := numbered(arguments.out, label + level), overwrite=arguments.overwrite)
            sys.stdout.write(f"{path}\n")  # in one piece, since threads share it
        warn(path, shapes[0].warnings)
        if arguments.turntable:
            shapes[0].turntable(path := numbered(arguments.turntable, label), overwrite=arguments.overwrite)
            sys.stdout.write(f"{path}\n")

    in_batches(write, jobs, options_of(arguments))


def interpolate(arguments: Namespace) -> None:
    out, prompts = arguments.out, (arguments.start, arguments.end)
    paths = [] if out.suffix.lower() in PICTURES else [numbered(out, f"-{step}") for step in range(arguments.steps)]
    check_free([file for path in paths for file in export_paths(path)], arguments.overwrite)
    if not paths:
        check_picture(out, arguments.overwrite)
    model = TextTo3D.load(model_folder(arguments))
    shapes = model.interpolate(*prompts, arguments.steps, arguments.seed, **options_of(arguments))
    for shape, path in zip(shapes, paths, strict=False):
        shape.export(path, overwrite=arguments.overwrite)
    if not paths:
        views, labels = [shape.views()[0] for shape in shapes], [prompts[0], *[""] * (len(shapes) - 2), prompts[1]]
        if is_animation(out):
            views += views[-2:0:-1]  # there and back
        save_views(views, labels, out, arguments.overwrite)
    for step, shape in enumerate(shapes):
        warn(f"step {step}", shape.warnings)
    print(*paths or [out], sep="\n")


def serve(arguments: Namespace) -> None:
    with listen(Studio(model_folder(arguments), arguments.force), arguments.port) as server:
        print(f"Open {server.address} in a browser. Ctrl+C stops it.", flush=True)
        server.serve_forever()


def caption(arguments: Namespace) -> None:
    check_table(arguments.out, arguments.overwrite)
    table, problems = caption_meshes(
        arguments.path,
        arguments.per_object,
        arguments.views,
        arguments.up,
        names=not arguments.no_names,
        labels=arguments.labels,
    )
    write_captions(table, arguments.out)
    for line in problem_lines(problems.itertuples(index=False), None):
        print(line, file=sys.stderr)
    counts = f"{table.object_id.nunique()} objects captioned, and {problems.skipped.sum()} files skipped"
    print(f"{printable(str(arguments.out))}: {counts}")


def import_snapshot(arguments: Namespace) -> None:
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


def counted(categories: Iterable[object]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(Counter(map(str, categories)).items()))


def offer_categories(listing: Listing) -> None:
    names = [entry.names for entry in listing.entries]
    rules = prefix_rules(names)
    suggested = [matching_category(rules, model) or UNSORTED for model in names]
    present = {entry.category for entry in listing.entries}
    says_more = present == {UNSORTED} or (len(present) == 1 and len(rules) > 2)
    if says_more and 3 * suggested.count(UNSORTED) <= 2 * len(names):  # and it sorts a third of them at least
        print(f"Their names suggest categories: {counted(suggested)}.")
        print("To take those, run `init` with --categories-from-names, or put this under `prepare` in params.yaml:")
        print(f"  categories: {json.dumps(rules, ensure_ascii=False)}")


def init(arguments: Namespace) -> None:
    choices = arguments.meshes, arguments.preset, arguments.category, arguments.checkpoint
    listing, minutes, note = init_project(arguments.folder, *choices, arguments.categories_from_names)
    print(f"Found {len(listing.entries)} meshes: {counted(entry.category for entry in listing.entries)}.")
    if listing.problems:
        print(*problem_lines(listing.problems), "After `prepare`, reports/collection.html names them all.", sep="\n")
    if not arguments.categories_from_names:
        offer_categories(listing)
    if note:
        print(note)
    print(f"Next, run `dvc repro caption` in {printable(str(arguments.folder))}, and look at reports/captions.html.")
    print("The model learns what they say, so correct any that are wrong. Then run `dvc repro`.")
    if minutes is None:
        print("This preset is meant for GPUs, where the paper's authors trained for 10 hours on four.")
    else:
        length = f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:.0f} hours"
        print(f"It should take about {length} on this machine's processor.")


def upgrade(arguments: Namespace) -> None:
    print(printable("\n".join(upgrade_project(arguments.folder.absolute()))))
    try:
        validated(Params, parsed(arguments.folder / PARAMS, PARAMS))
    except ValueError as error:
        print(f"Before `dvc repro`, correct {PARAMS}: {error}")


def inspect(arguments: Namespace) -> None:
    files = []
    for facts in inspect_path(arguments.path):
        print(json.dumps(facts) if arguments.json else describe(facts))
        files.append(facts)
    if len(files) > 1 and not arguments.json:
        print(tally(files))


def ablate(_: Namespace) -> None:
    run_ablations(Path.cwd())
