"""The language file that `fewtrees language` writes: every item of a corpus, with what it is taken for."""

import tomllib
from collections.abc import Callable

import tomlkit

from fewtrees.language.file import FORMAT, SECTIONS, UNSAID, entry_lines, parse_language
from fewtrees.language.glosses import normal_key
from fewtrees.language.inventory import Inventory, Item
from fewtrees.language.statements import Language, tag_key
from fewtrees.utils.terminal import printable

_LISTED_GLOSSES = 25
_COMMENT_COLUMN = 36
_EXAMPLE_LENGTH = 40
_OPENING = f"""\
# What you know of the language. Correct what is wrong, and replace any "{UNSAID}" that you can. Every part is optional.
# Give this file to any command with --language.
format = {FORMAT}
name = "{UNSAID}"
code = "{UNSAID}"  # ISO 639, such as "kgv"
"""
_HEADINGS = {
    "order": '# Where a dependent usually stands: "before" or "after" its head. If both are usual, leave the "?".',
    "tags": '# Your parts of speech, and the UPOS of each, or "_". Read these, for they count as confirmed.',
    "features": '# Your labels, and the features of each. "" gives none, and hides the label from the parser.',
    "glosses": '# What a word with this gloss or label usually is: { upos = "AUX", deprel = "aux" }, or one of them.',
    "clitics": '# The clitics that are words of their own, as in split = ["TOP", "FOC"]. For all, split = true.',
}
STATED_ORDER = {
    "nsubj": "The subject, and its verb",
    "obj": "The object, and its verb",
    "obl": "An oblique, and its verb",
    "aux": "An auxiliary, and its verb",
    "cop": "The copula, and its predicate",
    "mark": "A subordinator, and the verb of its clause",
    "case": 'An adposition, and its noun: "after" for postpositions',
    "det": "A determiner, and its noun",
    "amod": "An adjective, and its noun",
    "nummod": "A numeral, and its noun",
    "nmod": "A possessor, and the possessed noun",
    "acl": "A relative clause, and its noun",
}


def filled_in(language: Language, inventory: Inventory) -> Language:
    """Return the language with an entry added for each item that its file lacks. What the file holds stays."""
    text = language.text if language.text.strip() else _OPENING
    content = tomllib.loads(text)
    lines = entry_lines(text)

    def missing(section: str, items: list[Item], spelling: Callable[[str], str]) -> list[str]:
        present = {spelling(place[1]) for place in lines if place[0] == section and len(place) == 2}
        present |= set(map(spelling, content.get(section, ())))
        return [_entry(item.key, item.value, _evidence(item)) for item in items if spelling(item.key) not in present]

    additions = {
        "order": [] if "order" in content else [_entry(key, None, note) for key, note in STATED_ORDER.items()],
        "tags": missing("tags", inventory.tags, tag_key),
        "features": missing("features", inventory.features, normal_key),
        "glosses": [] if "glosses" in content else missing("glosses", inventory.glosses[:_LISTED_GLOSSES], normal_key),
        "clitics": [],
    }
    if inventory.clitics and "clitics" not in content:
        listed = [_with_comment(f"# {printable(item.key)}", _evidence(item)) for item in inventory.clitics]
        additions["clitics"] = ["split = []", *listed]
    for section in SECTIONS:
        if additions[section]:
            text = _with_lines(text, section, additions[section], section in content)
    return parse_language(text, language.source)


def _with_lines(text: str, section: str, added: list[str], has_section: bool) -> str:
    """Return the text with these lines at the end of a section, which is begun if there is none."""
    if not has_section:
        return "\n".join([text.rstrip("\n"), "", f"[{section}]", _HEADINGS[section], *added, ""])
    lines = text.rstrip("\n").split("\n")
    places = entry_lines(text)
    start = places[section,]
    if not lines[start - 1].lstrip().startswith(f"[{section}]"):
        # The section is written in another way, as in tags = { n = "NOUN" }, and cannot take more lines.
        return text
    end = next((place for place in range(start, len(lines)) if lines[place].lstrip().startswith("[")), len(lines))
    while not lines[end - 1].strip():
        end -= 1
    return "\n".join([*lines[:end], *added, *lines[end:], ""])


def _entry(key: str, value: object, comment: str) -> str:
    return _with_comment(tomlkit.dumps({key: UNSAID if value is None else value}).strip(), comment)


def _with_comment(line: str, comment: str) -> str:
    return f"{line.ljust(_COMMENT_COLUMN)}  # {comment}"


def _evidence(item: Item) -> str:
    examples = [f"{form} '{gloss[:_EXAMPLE_LENGTH]}'" if gloss else form for form, gloss in item.examples]
    return printable(f"{item.words:,}: {', '.join(examples)}")
