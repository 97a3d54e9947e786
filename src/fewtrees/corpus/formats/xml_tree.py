"""XML that is safe to read: no entities, nothing fetched, and a limit on its size."""

from collections.abc import Iterable
from pyexpat import ErrorString
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import XMLParser

from fewtrees.corpus.interlinear.spelling import cleaned
from fewtrees.errors import InputError

_REMEDY = "Export it again from the program that made it."


def read_xml(chunks: Iterable[str], source: str | None, roots: tuple[str, ...], kind: str) -> Element:
    parser, has_begun = XMLParser(), False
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
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in roots:
        raise InputError(f"is not {kind}: its XML starts with <{root.tag[:40]}>. Leave out --input-format.", source)
    return root


def text_of(element: Element | None) -> str:
    return "" if element is None else cleaned("".join(element.itertext()))


def milliseconds(value: str | None) -> int | None:
    return int(value) if value and value.isascii() and value.isdecimal() and len(value) < 16 else None
