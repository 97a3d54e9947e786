"""XML that is safe to read: no entities, nothing fetched, and a limit on its nesting."""

import re
from collections.abc import Iterable
from pyexpat import ErrorString
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import XMLParser

from fewtrees.corpus.interlinear.spelling import cleaned
from fewtrees.errors import InputError

MAX_DEPTH = 100
_REMEDY = "Export it again from the program that made it."


class _ShallowTreeBuilder(TreeBuilder):
    """Builds the tree without namespaces, and refuses one that is nested too deeply."""

    def __init__(self, source: str | None):
        super().__init__()
        self._source = source
        self._depth = 0

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:  # type: ignore[override,unused-ignore]
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError(f"its elements are nested more than {MAX_DEPTH} deep, the limit. {_REMEDY}", self._source)
        return super().start(tag.rpartition("}")[2], attrs)

    def end(self, tag: str, /) -> Element:
        self._depth -= 1
        return super().end(tag.rpartition("}")[2])


def read_xml(chunks: Iterable[str], source: str | None, roots: tuple[str, ...], kind: str) -> Element:
    """Parse a file whose outermost element must be one of `roots`. `kind` names such a file in a message."""
    parser = XMLParser(target=_ShallowTreeBuilder(source))
    has_begun = False
    try:
        for chunk in chunks:
            # An editor may have left blank lines above the declaration.
            parser.feed(chunk if has_begun else chunk.lstrip())
            has_begun = has_begun or bool(chunk.strip())
        root: Element = parser.close()
    except ParseError as error:
        cause = f"the XML is broken or cut short: {ErrorString(error.code)}"
        raise InputError(f"{cause}. {_REMEDY}", source, error.position[0]) from None
    except DefusedXmlException:
        raise InputError(f"it declares XML entities, which are not safe to read. {_REMEDY}", source) from None
    if root.tag not in roots:
        raise InputError(f"is not {kind}: its XML starts with <{root.tag[:40]}>. Leave out --input-format.", source)
    return root


def text_of(element: Element | None) -> str:
    return "" if element is None else cleaned("".join(element.itertext()))


def milliseconds(value: str | None) -> int | None:
    """Read a time. ELAN's schema asks for whole numbers, but scripts write fractions too."""
    return round(float(value)) if value and re.fullmatch(r"\s*[0-9]{1,15}(\.[0-9]*)?\s*", value) else None
