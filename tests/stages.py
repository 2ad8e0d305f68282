"""What a stage script uses, read from its source."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PIPELINES = [ROOT / "dvc.yaml", ROOT / "pipeline/ablations/stages.yaml"]


def imported_files(path, found=None):
    """The project's files that importing this one runs or names as a script, relative to the root."""
    found = set() if found is None else found
    if not path.is_file() or (name := path.relative_to(ROOT).as_posix()) in found:
        return found
    found.add(name)
    for folder in path.relative_to(ROOT).parents[:-1]:
        imported_files(ROOT / folder / "__init__.py", found)
    for script in re.findall(r'with_name\("(\w+\.py)"\)', path.read_text()):
        imported_files(path.with_name(script), found)
    for module in re.findall(r'"(taps3d_core(?:\.\w+){2,})"', path.read_text()):  # imported where there is a GPU
        imported_files(ROOT / f"{module.replace('.', '/')}.py", found)
    for node in ast.parse(path.read_text()).body:
        if getattr(node, "is_lazy", False):
            continue
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
        if isinstance(node, ast.ImportFrom):
            names = [node.module, *(f"{node.module}.{name}" for name in names)]
        for module in names:
            imported_files(ROOT / f"{module.replace('.', '/')}.py", found)
    return found


def first_arguments(path, function):
    """The literal first argument of each call of a function."""
    calls = (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call))
    named = (call.args[0] for call in calls if getattr(call.func, "id", None) == function and call.args)
    return {argument.value for argument in named if isinstance(argument, ast.Constant)}


def script_of(stage):
    return ROOT / f"{stage['cmd'].split()[2].replace('.', '/')}.py"
