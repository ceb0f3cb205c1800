"""XML -> elements that know their line. Entities are refused, so a small file cannot expand to a huge one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from ...errors import FacegateError
from ...files import read_bytes
from ..text import row_numbers

MAX_DEPTH = 200


@dataclass
class Element:
    tag: str
    where: str
    attributes: dict[str, str]
    children: list[Element] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def content(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, tag: str) -> list[Element]:
        return [child for child in self.children if child.tag == tag]

    def descendants(self, tag: str) -> Iterator[Element]:
        for child in self.children:
            if child.tag == tag:
                yield child
            else:
                yield from child.descendants(tag)

    def text(self, name: str) -> str:
        """The attribute or child of this name, or "" if there is none."""
        values = {child.content for child in self.all(name)}
        if len(values) > 1:
            raise FacegateError(f"{self.where}: <{self.tag}> has more than one {name}")
        return self.attributes.get(name, "".join(values)).strip()

    def numbers(self, *names: str, default: str = "") -> list[float]:
        texts = [self.text(name) or default for name in names]
        if "" in texts:
            raise FacegateError(f"{self.where}: <{self.tag}> has no {names[texts.index('')]}")
        return row_numbers(texts, self.where)


def read_xml(path: Path, root_tag: str, expected: str) -> Element:
    """The root, with names in lower case and without namespace. `expected` names the format in messages."""
    parser = expat.ParserCreate()
    stack = [Element("", "", {})]

    def where() -> str:
        return f"{path}, line {parser.CurrentLineNumber}"

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_DEPTH:
            raise FacegateError(f"{where()}: nested deeper than the limit of {MAX_DEPTH} levels")
        element = Element(_plain(tag), where(), {_plain(key): value for key, value in attributes.items()})
        stack[-1].children.append(element)
        stack.append(element)

    def refuse_entity(name: str, *_: object) -> None:
        raise FacegateError(f"{where()}: uses the XML entity {name!r}; label files may not have their own")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.CharacterDataHandler = lambda text: stack[-1].pieces.append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(read_bytes(path), True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two for its declared encoding
        raise FacegateError(f"{path}: not valid XML: {error}") from None
    root = stack[0].children[0]
    if root.tag != root_tag:
        raise FacegateError(f"{root.where}: not {expected}: it starts with <{root.tag}>, not <{root_tag}>")
    return root


def _plain(name: str) -> str:
    return name.rpartition(":")[2].lower()
