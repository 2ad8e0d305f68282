"""A COLLADA file's elements, links and arrays."""

from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from taps3d_core.sources.formats.model_file import ModelFile
from taps3d_core.sources.formats.text import numbers


def values(element: Element | None, dtype: type = float) -> np.ndarray:
    return numbers("" if element is None else element.text or "", dtype)


class Document:
    def __init__(self, file: ModelFile) -> None:
        self.file = file
        try:
            self.root = fromstring(file.path.read_bytes().lstrip())
        except ParseError as error:
            raise ValueError(f"it is not a COLLADA file, or its XML is damaged: {error}") from error
        self._by_id: dict[tuple[str, str | None], Element] = {}
        self._sources: dict[Element, np.ndarray] = {}
        for element in self.root.iter():
            element.tag = element.tag.rpartition("}")[2]
            self._by_id.setdefault((element.tag, element.get("id")), element)

    def find(self, link: str, *tags: str) -> Element | None:
        names = (link.strip().removeprefix("#"), unquote(link.removeprefix("#")))
        return next((self._by_id[tag, name] for tag in tags for name in names if (tag, name) in self._by_id), None)

    def target(self, use: Element, *tags: str, key: str = "url") -> Element:
        if (found := self.find(use.get(key, ""), *tags)) is None:
            raise ValueError(f"it uses the {tags[0]} {use.get(key)}, which it does not hold")
        return found

    def source(self, use: Element) -> np.ndarray:
        """The rows [N, C] that an input reads. A column whose parameter has no name is skipped."""
        if (source := self.target(use, "source", key="source")) not in self._sources:
            accessor = source.findall("technique_common/accessor")[0]
            array = values(self.target(accessor, "float_array", "int_array", key="source"))[
                int(accessor.get("offset", 0)) :
            ]
            stride, named = (
                int(accessor.get("stride", 1)),
                [bool(item.get("name")) for item in accessor.findall("param")],
            )
            rows = np.append(array, np.full(-len(array) % stride, np.nan)).reshape(-1, stride)
            self._sources[source] = rows[:, np.flatnonzero(named)] if any(named) and not all(named) else rows
        return self._sources[source]
