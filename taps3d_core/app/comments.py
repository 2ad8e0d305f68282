"""A YAML file's comments, each tied to its key, so that they can move to another version of the file."""

from collections.abc import Collection, Iterable, Iterator

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node
from ruamel.yaml.tokens import ScalarToken

Key = tuple[str, ...]  # such as ("train", "align", "steps")


def comments_of(text: str) -> list[tuple[Key, str]]:
    """One at the end of a line is about that line's key. One on a line of its own is about the next, if any."""
    hidden, places, found = list(text), _places(text), []
    for token in YAML(typ="safe", pure=True).scan(text):
        if isinstance(token, ScalarToken):  # a # within a value starts no comment
            span = slice(token.start_mark.index, token.end_mark.index)
            hidden[span] = text[span].replace("#", "x")
    for number, line in enumerate("".join(hidden).split("\n")):
        values, mark, comment = line.partition("#")
        if mark and values.strip():
            begun = [key for key in places if places[key] <= number]
            found.append((max(begun, key=places.__getitem__, default=()), mark + comment))
        elif mark:
            found.append((next((key for key in places if places[key] > number), ()), mark + comment))
    return [(key, comment.strip()) for key, comment in found]


def own_comments(text: str, stock: Collection[str]) -> list[tuple[Key, str]]:
    """Those that are not among the `stock` ones, and whatever was added to the end of one that is."""
    own = []
    for key, comment in comments_of(text):
        start = max((known for known in stock if comment.startswith(known)), key=len, default="")
        if not start:
            own.append((key, comment))
        elif addition := comment.removeprefix(start).lstrip(" #;,."):
            own.append((key, f"# {addition}"))
    return own


def with_comments(text: str, comments: Iterable[tuple[Key, str]]) -> str:
    """Each goes on a line above its key. If the key is gone it goes above what held it, or else to the end."""
    lines, places = text.split("\n"), _places(text)
    above = [""] * len(lines)
    for key, comment in comments:
        holders = (places[key[:length]] for length in range(len(key), 0, -1) if key[:length] in places)
        number = next(holders, -1)
        indent = len(lines[number]) - len(lines[number].lstrip(" "))
        above[number] += f"{' ' * indent}{comment}\n"
    return "\n".join(comment + line for comment, line in zip(above, lines, strict=True))


def _places(text: str) -> dict[Key, int]:
    """The line of each key, in the file's order."""

    def below(node: Node, key: Key) -> Iterator[tuple[Key, int]]:
        for name, value in node.value if isinstance(node, MappingNode) else []:
            yield (*key, name.value), name.start_mark.line
            yield from below(value, (*key, name.value))

    return dict(below(YAML(typ="safe", pure=True).compose(text), ()))
