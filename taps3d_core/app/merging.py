"""A user's changes to a project's YAML files, carried onto a new release's."""

import json
from collections.abc import MutableMapping

from ruamel.yaml import CommentedMap, CommentedSeq

from taps3d_core.app.base import Base, changed, leaves
from taps3d_core.app.comments import Key, own_comments, with_comments
from taps3d_core.app.params import TABLES, as_text, editor, preset_params
from taps3d_core.runtime.config import parsed


def merged_params(text: str, old: Base, new: Base) -> tuple[str, list[str]]:
    """The new params with the user's values and comments, and notes on them.

    A changed value whose key is gone becomes a comment. If the preset itself is gone, its values count as the user's.
    """
    before = old.params if new.preset == old.preset else old.defaults
    params, comments = preset_params(new.preset, new.category), own_comments(text, {*old.comments, *new.comments})
    old_values, new_values, notes = leaves(before), leaves(new.params), []
    for key, value in changed(before, parsed(text, "params.yaml")).items():
        if key in new_values and value == new_values[key]:
            continue
        setting = f"{'.'.join(map(str, key))}: {json.dumps(value, ensure_ascii=False, default=str)}"
        is_gone = key in old_values and key not in new_values
        if is_gone or not _put(params, key, value):
            comments.append((key, f"# No longer a param: {setting}"))
            notes.append(f"no longer a param, and now a comment: {setting}")
        elif key in old_values and old_values[key] != new_values[key] and key != ("prepare", "source"):
            notes.append(f"kept your {setting}, though the default is now {json.dumps(new_values[key])}")
    return with_comments(as_text(params), comments), notes


def merged_ablations(text: str, release: str, old: Base, new: Base) -> str:
    """The new variants, less those that the user deleted. One that the user changed or added stays as it is."""
    mine, ablations = parsed(text, "the ablations' params.yaml"), editor().load(release)
    variants, before = mine.pop("variants", None) or {}, old.ablations["variants"]
    for name in before.keys() - variants.keys():
        ablations["variants"].pop(name, None)
    ablations["variants"].update(_own(variants, before, new.ablations["variants"]))
    ablations.update(_own(mine, old.ablations, new.ablations))
    return with_comments(as_text(ablations), own_comments(text, {*old.comments, *new.comments}))


def merged_stages(text: str, release: str, old: Base) -> str:
    """The new dvc.yaml, with the stages and the sections that the user added."""
    mine, pipeline = parsed(text, "dvc.yaml"), editor().load(release)
    known = {*old.stages, *pipeline["stages"]}
    stages = {name: stage for name, stage in (mine.get("stages") or {}).items() if name not in known}
    sections = {name: section for name, section in mine.items() if name not in pipeline}
    if not stages and not sections:
        return release
    pipeline["stages"].update(stages)
    pipeline.update(sections)
    return as_text(pipeline)


def _own(values: dict, old: dict, new: dict) -> dict:
    """Those that are neither release's."""
    return {key: value for key, value in values.items() if value not in (old.get(key), new.get(key))}


def _inline(value: object) -> object:
    """A list or a table is written in brackets, or else the comments that follow its key would come before it."""
    if not isinstance(value, list | dict):
        return value
    styled = CommentedSeq(value) if isinstance(value, list) else CommentedMap(value)
    styled.fa.set_flow_style()
    return styled


def _put(params: MutableMapping, key: Key, value: object) -> bool:
    """Set a value, unless a section and a value have changed places on the way to it."""
    for name in key[:-1]:
        params = params.setdefault(name, {})
        if not isinstance(params, MutableMapping):
            return False
    if isinstance(params.get(key[-1]), MutableMapping) and key[-1] not in TABLES:
        return False
    params[key[-1]] = _inline(value)
    return True
