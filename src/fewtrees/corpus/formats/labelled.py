"""Examples in which each line starts with its name, as in `Gloss: dog bark-PST`.

Spreadsheets and copies from FLEx's window have this layout. The names do the work of Toolbox's markers, so the
lines are rewritten as Toolbox's fields and left to its reader.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fewtrees.corpus.formats.toolbox import read_toolbox
from fewtrees.corpus.interlinear.names import role_by_name
from fewtrees.corpus.interlinear.roles import FORMS, Choices
from fewtrees.corpus.interlinear.texts import Interlinear

_NUMBER = r"\s*(?:\(?(?P<number>\d[\d.]*[a-z]?)\)?\s+)?"
_LABELLED = re.compile(rf"{_NUMBER}(?P<name>[^\W\d][\w. ]{{0,24}})(?P<end>:\s|\t)(?P<value>.*)")
_FIRST_WORD = re.compile(rf"{_NUMBER}(?P<name>\w+) (?P<value>.*)")


class _LabelledLine(NamedTuple):
    """A line's parts. `number` is the example's, and is empty on all but its first line."""

    number: str
    name: str
    value: str


def are_labelled(lines: Sequence[str]) -> bool:
    """Tell whether most lines start with the name of a role, with both forms and glosses among them."""
    filled = [line for line in lines if line.strip()]
    roles = [role for line in filled if (parts := _split(line)) and (role := role_by_name(parts.name))]
    return 2 * len(roles) > len(filled) and "gloss" in roles and not set(FORMS).isdisjoint(roles)


def read_labelled(lines: Sequence[str], source: str | None, choices: Choices) -> Interlinear:
    """Read the lines that start with a name, and count the others."""
    fields = []
    unnamed = 0
    for line in lines:
        if parts := _split(line):
            if parts.number:
                fields.append(f"\\ref {parts.number}")
            fields.append(f"\\{'_'.join(parts.name.split())} {parts.value}")
        elif line.strip():
            unnamed += 1
    examples = read_toolbox(["\n".join(fields)], source, choices)
    if unnamed:
        examples.remarks["Left out, since they start with no name: {:,} of the lines"] += unnamed
    return examples


def _split(line: str) -> _LabelledLine | None:
    """Split a line that starts with a name. A translation is in no column, so a space may end its name."""
    found = _LABELLED.fullmatch(line)
    # In `Free He said: no`, the colon is the sentence's.
    if found and found["end"] != "\t" and " " in found["name"] and not role_by_name(found["name"].split()[-1]):
        found = None
    if not found and (spaced := _FIRST_WORD.fullmatch(line)) and role_by_name(spaced["name"]) == "translation":
        found = spaced
    return _LabelledLine(found["number"] or "", found["name"], found["value"]) if found else None
