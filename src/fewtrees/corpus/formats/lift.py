"""LIFT, the dictionary that FLEx and WeSay export. It lists stems and affixes, and not the forms of words."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from fewtrees.corpus.formats.foreign import whole_file
from fewtrees.corpus.formats.xml_tree import read_xml, text_of
from fewtrees.corpus.interlinear.languages import is_recording
from fewtrees.corpus.interlinear.morphemes import bare, known
from fewtrees.corpus.interlinear.spelling import cleaned
from fewtrees.corpus.interlinear.tags import TagTable
from fewtrees.errors import InputError
from fewtrees.utils.files import StrPath, display_name


class Entry(NamedTuple):
    """A word of the dictionary. `tag` is a UPOS if its label is known, and else the label. A value may be empty."""

    form: str
    lemma: str
    tag: str
    gloss: str


def read_lift(path: StrPath, encoding: str | None = None, tags: TagTable | None = None) -> list[Entry]:
    """Return an entry for each sense of each form and variant, in every script. Affixes are left out."""
    root = read_xml(whole_file(path, encoding), display_name(path), ("lift",), "a LIFT dictionary")
    elements = [entry for entry in root.findall("entry") if not entry.get("dateDeleted") and not _is_affix(entry)]
    # A relation points to a whole entry, or to one of its senses.
    targets = {entry.get("id", ""): (entry, _senses(entry)) for entry in elements}
    targets |= {sense.get("id", ""): (entry, [sense]) for entry in elements for sense in _senses(entry)}
    targets.pop("", None)
    tags = tags or TagTable()
    entries = dict.fromkeys(entry for element in elements for entry in _entries(element, targets, tags))
    if not entries:
        raise InputError("holds no entry for a word or a stem. Export the full lexicon as LIFT.", display_name(path))
    return list(entries)


def _entries(entry: Element, targets: dict[str, tuple[Element, list[Element]]], tags: TagTable) -> Iterator[Entry]:
    main, senses = entry, _senses(entry)
    # FLEx makes a variant an entry of its own, with no sense, that points to the main one.
    if not senses:
        references = (relation.get("ref", "") for relation in entry.findall("relation") if _is_variant(relation))
        main, senses = next((targets[reference] for reference in references if reference in targets), (entry, []))
    lemmas = dict(_forms(main, "lexical-unit")) | dict(_forms(main, "citation"))
    meanings = [(_label(sense), _gloss(sense)) for sense in senses] or [("", "")]
    for language, form in (pair for part in ("lexical-unit", "citation", "variant") for pair in _forms(entry, part)):
        for label, gloss in meanings:
            yield Entry(form, lemmas.get(language, form), tags.upos(label) or label, gloss)


def _senses(entry: Element) -> list[Element]:
    return [*entry.iter("sense"), *entry.iter("subsense")]


def _is_variant(relation: Element) -> bool:
    """Tell a variant's link to its main entry from a compound's to its parts, and from a synonym's."""
    traits = {trait.get("name") for trait in relation.findall("trait")}
    kind = relation.get("type", "").lower()
    is_link = kind in ("_component-lexeme", "main", "minorentry") or "variant" in kind
    return "variant-type" in traits or (is_link and "complex-form-type" not in traits)


def _gloss(sense: Element) -> str:
    """Return a sense's gloss, or else its definition."""
    forms = (*sense.findall("gloss"), *sense.findall("definition/form"))
    return next((text for form in forms if not is_recording(form.get("lang", "")) and (text := text_of(form))), "")


def _forms(entry: Element, part: str) -> list[tuple[str, str]]:
    """Return the forms of one part of an entry, with their writing systems."""
    forms = (
        (form.get("lang", ""), bare(text_of(form.find("text"))).lstrip("*")) for form in entry.findall(f"{part}/form")
    )
    return [(language, text) for language, text in forms if text and not is_recording(language)]


def _label(sense: Element) -> str:
    found = sense.find("grammatical-info")
    return "" if found is None else known(cleaned(found.get("value", "")))


def _is_affix(entry: Element) -> bool:
    if kinds := [trait.get("value", "") for trait in entry.findall("trait") if trait.get("name") == "morph-type"]:
        return kinds[0].endswith("fix")
    form = text_of(entry.find("lexical-unit/form/text"))
    return form != form.strip("-")
