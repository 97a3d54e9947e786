"""LIFT, the dictionary that FLEx and WeSay export. It lists stems and affixes, and not the forms of words."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from fewtrees.corpus.formats.foreign import whole_file
from fewtrees.corpus.formats.xml_tree import read_xml, text_of
from fewtrees.corpus.interlinear.morphemes import bare, known
from fewtrees.corpus.interlinear.spelling import cleaned
from fewtrees.corpus.interlinear.tags import TagTable
from fewtrees.errors import InputError
from fewtrees.utils.files import StrPath, display_name


class Entry(NamedTuple):
    """`tag` is a UPOS where the label is a known one, and else the label. What is not given is ""."""

    form: str
    lemma: str
    tag: str
    gloss: str


def read_lift(path: StrPath, encoding: str | None = None, tags: TagTable | None = None) -> list[Entry]:
    """An entry for each sense of each form and variant, in every script. Affixes are no words, and are left out."""
    root = read_xml(whole_file(path, encoding), display_name(path), ("lift",), "a LIFT dictionary")
    elements = [entry for entry in root.findall("entry") if not entry.get("dateDeleted") and not _is_affix(entry)]
    by_id = {entry.get("id"): entry for entry in elements}
    tags = tags or TagTable()
    entries = dict.fromkeys(entry for element in elements for entry in _entries(element, by_id, tags))
    if not entries:
        raise InputError("holds no entry for a word or a stem. Export the full lexicon as LIFT.", display_name(path))
    return list(entries)


def _entries(entry: Element, by_id: dict[str | None, Element], tags: TagTable) -> Iterator[Entry]:
    main = entry
    # FLEx makes a variant an entry of its own, with no sense, that points to the main one.
    if entry.find("sense") is None:
        linked = (by_id.get(relation.get("ref", "")) for relation in entry.findall("relation"))
        main = next((other for other in linked if other is not None), entry)
    lemmas = dict(_forms(main, "lexical-unit")) | dict(_forms(main, "citation"))
    senses = [*main.iter("sense"), *main.iter("subsense")]
    meanings = [(_label(sense), text_of(sense.find("gloss"))) for sense in senses] or [("", "")]
    for language, form in (pair for part in ("lexical-unit", "citation", "variant") for pair in _forms(entry, part)):
        for label, gloss in meanings:
            yield Entry(form, lemmas.get(language, form), tags.upos(label) or label, gloss)


def _forms(entry: Element, part: str) -> list[tuple[str, str]]:
    """By writing system. A recording's file name is stored as one more of those."""
    forms = (
        (form.get("lang", ""), bare(text_of(form.find("text"))).lstrip("*")) for form in entry.findall(f"{part}/form")
    )
    return [(language, text) for language, text in forms if text and not language.endswith("-audio")]


def _label(sense: Element) -> str:
    found = sense.find("grammatical-info")
    return "" if found is None else known(cleaned(found.get("value", "")))


def _is_affix(entry: Element) -> bool:
    if kinds := [trait.get("value", "") for trait in entry.findall("trait") if trait.get("name") == "morph-type"]:
        return kinds[0].endswith("fix")
    form = text_of(entry.find("lexical-unit/form/text"))
    return form != form.strip("-")
