"""The columns of a table of examples: which row names them, and what each is for."""

import re
from collections.abc import Sequence

from fewtrees.corpus.formats.spreadsheet import Row
from fewtrees.corpus.interlinear.evidence import are_codes, are_identifiers, mostly
from fewtrees.corpus.interlinear.labels import has_standard_label
from fewtrees.corpus.interlinear.names import OTHER, name_words, role_by_name
from fewtrees.corpus.interlinear.roles import FORMS, Choices, assign_line_roles
from fewtrees.corpus.interlinear.spelling import cleaned, letters
from fewtrees.corpus.interlinear.texts import Tier

# By the letters of a term in CLDF's ontology, or of its column's usual name.
_CLDF_ROLES = {
    "id": "reference",
    "primarytext": "text",
    "analyzedword": "morph",
    "analysedword": "morph",
    "translatedtext": "translation",
    "metalanguageid": "language of translation",
    "metalanguagereference": "language of translation",
    "languageid": "language",
    "languagereference": "language",
    "textid": "name",
    "contributionreference": "name",
    "mainexampleid": "main example",
    "examplereference": "main example",
    "position": "position",
}
_JUDGEMENT = re.compile(r"(?i)judge?ment|grammatical(ity)?$|acceptab")
# What has a meaning of its own in a table. A note on a column is no part of it.
_TABLE_ROLES = {"no": "reference", "nr": "reference", "number": "reference", "meaning": "translation", "source": None}
_NUMBER = re.compile(r"[\d.]+")
_HEADER_ROWS = 30
_LONGEST_NAME = 4


def find_header(rows: Sequence[Row], choices: Choices) -> int | None:
    """Return the place of the row that names the columns. A title may stand above it, and there may be none."""
    top = [cells for _, cells in rows[:_HEADER_ROWS]]
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in top]
    full = [place for place, count in enumerate(filled) if 2 * count > max(filled)]
    headings = [place for place in full if all(map(_could_be_heading, top[place]))]

    def named_roles(place: int) -> int:
        tiers = (Tier(cleaned(cell)) for cell in top[place])
        return len({choices.chosen_role(tier) or _usual_role(tier.name) for tier in tiers} - {None})

    if (best := max(full, key=named_roles, default=None)) is not None and named_roles(best) > 1 and best in headings:
        return best
    # Headings that we do not know are few words, with no number and no full stop, above rows that differ from that.
    first = full[0] if full else None
    if first not in headings or first is None:
        return None
    is_unlike_the_rest = not all(place in headings for place in full)
    return first if named_roles(first) or is_unlike_the_rest else None


def names_glossed_text(cells: Sequence[str]) -> bool:
    """Tell whether a row is surely the header of a table of examples."""
    roles = {_usual_role(cleaned(cell)) for cell in cells}
    has_cldf_name = any(_CLDF_ROLES.get(letters(cell)) in FORMS for cell in cells)
    is_annotated = not roles.isdisjoint(FORMS) and not roles.isdisjoint(("gloss", "translation"))
    return len(cells) > 1 and all(map(_could_be_heading, cells)) and (has_cldf_name or is_annotated)


def make_tiers(columns: Sequence[tuple[str, str]], choices: Choices) -> list[Tier]:
    """Make a tier of each column's name and CLDF term. `--map` also knows a column by its number and its letter."""
    tiers = []
    for place, (name, term) in enumerate(columns):
        letter = chr(ord("A") + place) if place < 26 else str(place + 1)
        name = cleaned(name) or letter
        # A heading such as `A` or `2` wins over the column that has this place.
        places = [alias for alias in (letter, str(place + 1)) if all(alias != other for other, _ in columns)]
        tier = Tier(name, aliases=(name, *filter(None, [term]), *places))
        tier.role = choices.role(tier, _usual_role(term) or _usual_role(name))
        tiers.append(tier)
    # CLDF's own name wins over one that only looks right.
    official = {t.role: t for t in reversed(tiers) if any(_CLDF_ROLES.get(letters(a), "") == t.role for a in t.aliases)}
    for tier in tiers:
        if tier.role != "translation" and official.get(tier.role, tier) is not tier:
            tier.role = OTHER
    return tiers


def assign_roles(tiers: Sequence[Tier], rows: Sequence[dict[Tier, str]], choices: Choices) -> None:
    """Test the columns' roles against their cells, and give those that no heading suggested."""
    for tier in tiers:
        # A column called Sentence may hold only the sentence's number.
        is_numbered = not choices.chosen_role(tier) and mostly(tier.values, _NUMBER.fullmatch)
        if tier.role == "text" and is_numbered and not _has_references(tiers, choices):
            tier.role = "reference"
        # In a column called Text, a few values that come again and again name the texts.
        is_rivalled = any(other is not tier and other.role in (None, *FORMS) and other.values for other in tiers)
        if tier.role == "text" and not choices.chosen_role(tier) and is_rivalled and are_codes(tier.values):
            tier.role = OTHER if any(other.role == "name" for other in tiers) else "name"
    assign_line_roles(tiers, rows, choices)
    if tiers and not _has_references(tiers, choices) and tiers[0].role is None and are_identifiers(tiers[0].values):
        tiers[0].role = "reference"


def _has_references(tiers: Sequence[Tier], choices: Choices) -> bool:
    return "reference" in (*choices.roles, *(tier.role for tier in tiers))


def _usual_role(name: str) -> str | None:
    words = name_words(name)
    if _JUDGEMENT.search(name):
        return "judgement"
    if role := _CLDF_ROLES.get(letters(name)) or _TABLE_ROLES.get(letters(name)):
        return role
    # A sentence about a text is no column's name.
    role = role_by_name(name) if len(words) <= _LONGEST_NAME else None
    if words[-1:] in (["id"], ["ids"], ["number"], ["no"], ["nr"]) and words[0] in ("sent", "ex", "line"):
        return "reference"
    is_key = words[-1:] in (["id"], ["ids"], ["source"], ["sources"]) and role in FORMS
    return OTHER if is_key else role


def _could_be_heading(cell: str) -> bool:
    words = cleaned(cell).split()
    if not words:
        return True
    is_number = not any(map(str.isalpha, cell)) and any(map(str.isdecimal, cell))
    is_sentence = len(words) > 1 and words[-1].endswith((".", "?", "!"))
    is_gloss = len(words) > 1 and any("-" in word and has_standard_label(word) for word in words)
    return len(words) <= 2 * _LONGEST_NAME and not (is_number or is_sentence or is_gloss)
