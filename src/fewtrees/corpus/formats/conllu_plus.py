"""CoNLL-U Plus, whose first line names its columns. In memory, a column of the user's own is an item of MISC."""

import re
from collections.abc import Sequence

from fewtrees.corpus.sentence import misc_value

Columns = tuple[str, ...]

STANDARD: Columns = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")

_DECLARED = re.compile(r'"?#\s*global\.columns\s*=([^"]*)"?\s*')
_OLDER_NAMES = {"UPOSTAG": "UPOS", "CPOSTAG": "UPOS", "XPOSTAG": "XPOS", "POSTAG": "XPOS"}
_EVERYDAY_NAMES = {"WORD": "FORM", "TOKEN": "FORM", "POS": "UPOS", "FEATURES": "FEATS", "RELATION": "DEPREL"}


def declared_columns(comment: str) -> Columns | None:
    return tuple(map(_name, found[1].split())) if (found := _DECLARED.fullmatch(comment)) else None


def header_columns(line: str) -> Columns | None:
    """Return the columns that a spreadsheet's header row names, or None if the line is no such row."""
    if not line.lstrip('"').upper().startswith("ID"):
        return None
    cells = (cell.strip('" ') for cell in line.rstrip().split("\t"))
    names = tuple(_EVERYDAY_NAMES.get(cell.upper()) or _name(cell) for cell in cells)
    return names if names[0] == "ID" and "FORM" in names else None


def completed(columns: Columns) -> Columns:
    """Return the columns, with room for all that a parser may fill in."""
    return columns if {*STANDARD} <= {*columns} else (*STANDARD, *_added_columns(columns))


def standard_cells(cells: Sequence[str], columns: Columns, word_id: int) -> list[str]:
    """Return a row as UD's ten cells. `word_id` is for a file with no ID column."""
    row = {"ID": str(word_id)} | dict(zip(columns, cells, strict=True))
    items = [f"{name}={_escaped(row[name])}" for name in _added_columns(columns) if row[name] != "_"]
    row["MISC"] = "|".join(item for item in (row.get("MISC", "_"), *items) if item != "_") or "_"
    return [row.get(name, "_") for name in STANDARD]


def in_columns(line: str, columns: Columns) -> str:
    """Return a standard row as a file with these columns has it."""
    row = dict(zip(STANDARD, line.split("\t"), strict=False))
    misc = row["MISC"].split("|")[::-1]
    for name in _added_columns(columns):
        if value := misc_value(misc, name):
            misc.remove(f"{name}={value}")
            row[name] = re.sub(r"\\([p\\])", lambda escape: escape[1].replace("p", "|"), value)
    row["MISC"] = "|".join(reversed(misc)) or "_"
    return "\t".join(row.get(name, "_") for name in columns)


def _added_columns(columns: Columns) -> list[str]:
    return [name for name in columns if name not in STANDARD]


def _name(written: str) -> str:
    usual = _OLDER_NAMES.get(written.upper(), written.upper())
    return usual if usual in STANDARD else re.sub(r"[\s|=]", "_", written)


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace("|", "\\p")
