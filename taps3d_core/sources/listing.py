"""What a source holds, found without reading any mesh."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from taps3d_core.runtime.config import NO_FILE, Config
from taps3d_core.runtime.files import behind_link, printable
from taps3d_core.runtime.problems import Problem, problem_lines
from taps3d_core.runtime.tables import UNSORTED
from taps3d_core.sources import rendered, shapenet
from taps3d_core.sources.builtin import catalog
from taps3d_core.sources.contents import AGAIN, contents
from taps3d_core.sources.entry import Entry, Loaded, pose
from taps3d_core.sources.folder import folder_entries
from taps3d_core.sources.formats.read import READERS, MeshError
from taps3d_core.sources.names import matching_category
from taps3d_core.sources.splits import listed_splits
from taps3d_core.sources.sweethome import library_entries

BUILTIN = "taps3d_core/sources/builtin"  # a path like any other source, so that DVC can depend on it
Axis = Literal["+x", "-x", "+y", "-y", "+z", "-z"]


class PrepareConfig(Config):
    source: str
    per_category: PositiveInt
    categories: dict[str, str]
    hold_out: bool
    splits: str | None
    renders: str | None
    up: Axis
    front: Axis
    longest_side: Annotated[float, Field(gt=0, le=0.9)] | None
    max_texture: PositiveInt
    seed: NonNegativeInt

    @model_validator(mode="after")
    def _has_a_pose(self) -> PrepareConfig:
        pose(self.up, self.front)
        return self

    @model_validator(mode="after")
    def _lists_hold_out(self) -> PrepareConfig:
        if self.splits and not self.hold_out:
            raise ValueError(f"hold_out false trains on every object, so splits must be {NO_FILE}")
        return self


@dataclass(frozen=True)
class Listing:
    entries: list[Entry]
    left_out: list[tuple[str, str]] = field(default_factory=list)  # source and cause
    nouns: dict[str, list[str]] = field(default_factory=dict)  # by category, where the source has a taxonomy
    has_meshes: bool = True
    warnings: list[tuple[str, str]] = field(default_factory=list)

    @property
    def problems(self) -> list[Problem]:
        skipped = [(source, True, cause) for source, cause in self.left_out]
        return skipped + [(source, False, cause) for source, cause in self.warnings]

    def only(self, ids: set[str], cause: str) -> Listing:
        others = [(entry.source, cause) for entry in self.entries if entry.object_id not in ids]
        kept = [entry for entry in self.entries if entry.object_id in ids]
        return replace(self, entries=kept, left_out=self.left_out + others)


def list_source(config: PrepareConfig) -> Listing:
    """The objects to use: those of the source that any split lists name and any given renders show."""
    listing = _everything(config)
    if not listing.entries:
        kinds = f"{', '.join(READERS)}, zip archives of them, ShapeNet, or models in .sh3f libraries"
        raise ValueError("\n".join([f"{config.source} holds no meshes ({kinds})", *problem_lines(listing.problems)]))
    if absent := sorted(config.categories.keys() - {UNSORTED, *(entry.category for entry in listing.entries)}):
        raise ValueError(f"prepare.categories: no model matches {', '.join(absent)}")
    if config.splits:
        splits, unknown = listed_splits(Path(config.splits), [entry.object_id for entry in listing.entries])
        listing = listing.only(set(splits), "in no split list")
        entries = [replace(entry, split=splits[entry.object_id]) for entry in listing.entries]
        listing = replace(listing, entries=entries, warnings=[(line, "it names no object") for line in unknown])
    if config.renders:
        root, example = Path(config.renders), listing.entries[0].object_id
        shown = {entry.object_id for entry in listing.entries if rendered.pictures(root, entry.object_id)}
        if not shown:
            raise ValueError(f"prepare.renders: none of the objects has pictures, as in {root / 'img' / example}")
        listing = listing.only(shown, f"not rendered in {root}")
        for entry in listing.entries:
            rendered.cameras(root, entry.object_id)
    elif not listing.has_meshes:
        raise ValueError(f"{config.source} holds pictures and no meshes: give it as prepare.renders too")
    return listing


def _everything(config: PrepareConfig) -> Listing:
    source = behind_link(Path(config.source))
    if source == Path(BUILTIN):
        return _builtin(config)
    if not source.exists():
        raise ValueError(f"{source} does not exist")
    if has_meshes := shapenet.is_shapenet(source):
        entries = list(shapenet.shapenet_entries(source, config.categories, config.max_texture))
    elif rendered.is_rendered(source):
        names = shapenet.category_names(source, shapenet.synsets_in(source / "img"), config.categories)
        folders = [path for synset in names for path in sorted((source / "img" / synset).glob("[!.]*/"))]
        entries = [
            Entry(
                f"{path.parent.name}/{path.name}", names[path.parent.name], printable(str(path)), partial(Loaded, None)
            )
            for path in folders
        ]
    else:
        return _files(source, config)
    records, synsets = shapenet.taxonomy(source), {entry.category: entry.object_id[:8] for entry in entries}
    nouns = {category: shapenet.nouns_of(synset, records) for category, synset in synsets.items()}
    return Listing(entries, nouns=nouns, has_meshes=has_meshes)


def _builtin(config: PrepareConfig) -> Listing:
    """Here a model's name is that of its built-in category."""
    taken = {own: matching_category(config.categories, [own]) if config.categories else own for own in catalog.BUILDERS}
    return Listing(
        [
            Entry(f"{own}-{index:05d}", category, BUILTIN, partial(_build, own, index, config.seed))
            for index in range(config.per_category)
            for own, category in taken.items()
            if category
        ]
    )


def _files(source: Path, config: PrepareConfig) -> Listing:
    found, rules, entries = contents(source), config.categories, []
    left_out = [(file.source, printable(file.fault)) for file in found.unread]
    left_out += [(file.source, AGAIN) for files in found.models for file in files[1:]]
    for library in found.libraries:
        try:
            entries += library_entries(library, config.max_texture)
        except MeshError as error:
            left_out.append((printable(str(library)), printable(str(error))))
    entries += folder_entries(found.models, source.is_file(), pose(config.up, config.front), config.max_texture)
    taken: dict[str, Entry] = {}
    for entry in entries:
        category = matching_category(rules, entry.names)
        if rules and category is None:
            left_out.append((entry.source, "its name matches none of prepare.categories"))
            continue
        if entry.object_id in taken:
            left_out.append((taken[entry.object_id].source, "another model has its id"))
        taken[entry.object_id] = replace(entry, category=category or entry.category)
    return Listing(list(taken.values()), left_out)


def _build(category: str, index: int, seed: int) -> Loaded:
    mesh, truth = catalog.build(category, index, seed)
    return Loaded(mesh, truth=truth)
