"""What a source holds, found without reading any mesh."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from taps3d_core.runtime.config import Config
from taps3d_core.sources import rendered, shapenet
from taps3d_core.sources.builtin import catalog
from taps3d_core.sources.entry import Entry, Loaded, pose
from taps3d_core.sources.folder import folder_entries
from taps3d_core.sources.formats.read import READERS, MeshError
from taps3d_core.sources.splits import listed_splits
from taps3d_core.sources.sweethome import library_entries

BUILTIN = "taps3d_core/sources/builtin"  # a path like any other source, so that DVC can depend on it
Axis = Literal["+x", "-x", "+y", "-y", "+z", "-z"]


class PrepareConfig(Config):
    source: str
    per_category: PositiveInt
    categories: dict[str, str]
    splits: str | None
    renders: str | None
    up: Axis
    front: Axis
    longest_side: Annotated[float, Field(gt=0, le=0.9)] | None
    max_texture: PositiveInt
    seed: NonNegativeInt

    @model_validator(mode="after")
    def _has_a_pose(self) -> "PrepareConfig":
        pose(self.up, self.front)
        return self


@dataclass(frozen=True)
class Listing:
    entries: list[Entry]
    left_out: list[tuple[str, str]] = field(default_factory=list)  # source and cause
    nouns: dict[str, list[str]] = field(default_factory=dict)  # by category, where the source has a taxonomy
    has_meshes: bool = True

    def only(self, ids: set[str], cause: str) -> "Listing":
        others = [(entry.source, cause) for entry in self.entries if entry.object_id not in ids]
        kept = [entry for entry in self.entries if entry.object_id in ids]
        return replace(self, entries=kept, left_out=self.left_out + others)


def list_source(config: PrepareConfig) -> Listing:
    """The objects to use: those of the source that any split lists name and any given renders show."""
    listing = _everything(config)
    if not listing.entries:
        causes = "".join(f"\n  {source}: {cause}" for source, cause in listing.left_out[:5])
        kinds = f"{', '.join(READERS)}, ShapeNet, or matching models in .sh3f libraries"
        raise ValueError(f"{config.source} holds no meshes ({kinds}){causes}")
    if config.splits:
        splits = listed_splits(Path(config.splits), [entry.object_id for entry in listing.entries])
        listing = listing.only(set(splits), "in no split list")
        listing = replace(listing, entries=[replace(entry, split=splits[entry.object_id]) for entry in listing.entries])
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
    source = Path(config.source)
    if source == Path(BUILTIN):
        numbered = ((category, index) for index in range(config.per_category) for category in catalog.BUILDERS)
        return Listing([Entry(f"{c}-{n:05d}", c, BUILTIN, partial(_build, c, n, config.seed)) for c, n in numbered])
    if not source.exists():
        raise ValueError(f"{source} does not exist")
    if has_meshes := shapenet.is_shapenet(source):
        entries = list(shapenet.shapenet_entries(source, config.categories, config.max_texture))
    elif rendered.is_rendered(source):
        names = shapenet.category_names(source, shapenet.synsets_in(source / "img"), config.categories)
        folders = [path for synset in names for path in sorted((source / "img" / synset).glob("[!.]*/"))]
        entries = [
            Entry(f"{path.parent.name}/{path.name}", names[path.parent.name], str(path), partial(Loaded, None))
            for path in folders
        ]
    else:
        return _files(source, config)
    records, synsets = shapenet.taxonomy(source), {entry.category: entry.object_id[:8] for entry in entries}
    nouns = {category: shapenet.nouns_of(synset, records) for category, synset in synsets.items()}
    return Listing(entries, nouns=nouns, has_meshes=has_meshes)


def _files(source: Path, config: PrepareConfig) -> Listing:
    if source.is_file() and source.suffix.lower() in READERS:
        return Listing(folder_entries(source.parent, pose(config.up, config.front), config.max_texture, source))
    entries, damaged = [], []
    for library in sorted(source.rglob("[!.]*.sh3f")) if source.is_dir() else [source]:
        try:
            entries += library_entries(library, config.categories, config.max_texture)
        except MeshError as error:
            damaged.append((str(library), str(error)))
    if source.is_dir():
        entries += folder_entries(source, pose(config.up, config.front), config.max_texture)
    last = {entry.object_id: entry for entry in entries}
    twice = [(entry.source, "another model has its id") for entry in entries if last[entry.object_id] is not entry]
    return Listing(list(last.values()), damaged + twice)


def _build(category: str, index: int, seed: int) -> Loaded:
    mesh, truth = catalog.build(category, index, seed)
    return Loaded(mesh, truth=truth)
