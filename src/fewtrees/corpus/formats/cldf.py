"""CLDF's table of examples, alone or by way of its metadata file, and as a spreadsheet may have saved it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from fewtrees.corpus.formats.cldf_metadata import TableSchema, described_table, schema_beside
from fewtrees.corpus.formats.spreadsheet import unprotected
from fewtrees.corpus.interlinear.languages import language_code, language_in
from fewtrees.corpus.interlinear.lines import LINE_COMMENTS, words_of_morphs
from fewtrees.corpus.interlinear.matching import by_spelling, grouped, in_order
from fewtrees.corpus.interlinear.morphemes import Morph, is_morpheme, morphs_in
from fewtrees.corpus.interlinear.roles import OTHER, Choices, name_words, role_by_name
from fewtrees.corpus.interlinear.spelling import cleaned, letters
from fewtrees.corpus.interlinear.texts import Interlinear, Phrase, Text, Tier, Token
from fewtrees.errors import InputError
from fewtrees.utils.files import read_chunks

# By the letters of a column's usual name, or of its term in CLDF's ontology.
_ROLES = {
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
}
_SEPARATORS = ",;\t"
_HEADER_LINES = 30
_LONGEST_NAME = 4

# A row's cells by their column's role.
_Row = dict[str | None, str]


def read_cldf(chunks: Iterable[str], source: str | None, choices: Choices) -> Interlinear:
    text, remarks = "".join(chunks), Counter[str]()
    # A string has no folder, and must not lead to any file.
    if source and text.lstrip().startswith("{"):
        schema, table = described_table(text, source)
        remarks[f"The examples are those of {table.name}"] += 0
        text, source = "".join(read_chunks(table)), str(table)
    else:
        schema = schema_beside(Path(source)) if source else TableSchema()
    tiers, rows = _table(text, source, schema, choices)
    separators = {
        tier.role: schema.separator(tier.name) or _separator(tier) for tier in tiers if tier.role in LINE_COMMENTS
    }
    phrases: list[tuple[str, Phrase]] = []
    by_id: dict[str, Phrase] = {}
    for line, cells in rows:
        row = {tier.role: cell for tier, cell in reversed(cells.items())}
        main = by_id.get(cleaned(row["main example"])) if "main example" in row else None
        # Such a row repeats an example, to translate it into another language.
        if main and not row.get("morph") and cleaned(row.get("text", "")) in ("", main.text):
            remarks["Joined to their main example, as its translations: {:,} of the rows"] += 1
        else:
            main = _phrase(row, separators, line)
            by_id[main.reference] = main
            phrases.append((cleaned(row.get("name", "")), main))
        main.translations += _translations(cells, language_code(cleaned(row.get("language of translation", ""))))
    if (count := len({value for tier in tiers if tier.role == "language" for value in tier.values})) > 1:
        remarks[f"The examples are in {count:,} languages, and a treebank is of one"] += 0
    texts = [Text([phrase for _, phrase in own], name) for name, own in groupby(phrases, lambda pair: pair[0])]
    for tier in tiers:
        tier.values = list(map(cleaned, tier.values))
    return Interlinear(texts, tiers, remarks, has_own_ids=True)


def _table(
    text: str, source: str | None, schema: TableSchema, choices: Choices
) -> tuple[list[Tier], list[tuple[int, dict[Tier, str]]]]:
    """The header is the first row that names a column of text or of words. A title may stand above it."""
    lines = io.StringIO(text, newline=None).readlines()
    headers = (
        (number, separator, _columns(line, separator, schema, choices))
        for number, line in enumerate(lines[:_HEADER_LINES], 1)
        for separator in _SEPARATORS
    )
    usable = [header for header in headers if any(tier.role in ("text", "word", "morph") for tier in header[2])]
    if not usable:
        remedy = "Name the column of sentences, as in --map text=NAME. If it is prose, pass --input-format text."
        raise InputError(f"has no column Primary_Text or Analyzed_Word, as CLDF's examples have. {remedy}", source)
    start, separator, tiers = max(usable, key=lambda header: len({tier.role for tier in header[2]} - {OTHER}))
    rows = []
    for line, cells in _rows(lines, start, separator, len(tiers), source):
        if any(cell.strip() for cell in cells[len(tiers) :]):
            cause = f"the row has {len(cells)} cells, and the header {len(tiers)}"
            raise InputError(f"{cause}. Put quotes around a cell that holds {separator!r}.", source, line)
        row = {tier: unprotected(cell) for tier, cell in zip(tiers, cells, strict=False) if cell.strip()}
        if row and not all(cell.strip() == tier.name for tier, cell in row.items()):
            rows.append((line, row))
            for tier, cell in row.items():
                tier.values.append(cell)
    return tiers, rows


def _rows(
    lines: list[str], start: int, separator: str, width: int, source: str | None
) -> Iterator[tuple[int, list[str]]]:
    reader, line = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True), start + 1
    try:
        for cells in reader:
            # A cell may hold a line break, but not whole rows.
            if len(cells) < width and any("\n" in cell and cell.count(separator) >= width for cell in cells):
                raise csv.Error
            yield line, cells
            line = start + reader.line_num + 1
    except csv.Error:
        message = "a cell opens a quotation mark that is never closed. Close or remove it."
        raise InputError(message, source, line) from None


def _columns(line: str, separator: str, schema: TableSchema, choices: Choices) -> list[Tier]:
    tiers = [Tier(cleaned(name).strip('"')) for name in line[:10_000].split(separator)]
    for tier in tiers:
        usual = _ROLES.get(letters(schema.term(tier.name))) or _ROLES.get(letters(tier.name))
        # A sentence about a text is no column's name.
        if not usual and len(name_words(tier.name)) <= _LONGEST_NAME:
            usual = role_by_name(schema.term(tier.name) or tier.name)
        is_key = name_words(tier.name)[-1:] in (["id"], ["ids"]) and usual in ("text", "morph", "word")
        tier.role = choices.role(tier, OTHER if is_key or not usual else usual)
    # CLDF's own name wins over one that only looks right.
    taken: set[str | None] = set()
    for tier in sorted(tiers, key=lambda tier: not _ROLES.get(letters(schema.term(tier.name) or tier.name))):
        tier.role = OTHER if tier.role in taken - {"translation"} else tier.role
        taken.add(tier.role)
    return tiers


def _separator(tier: Tier) -> str:
    """A tab, or the two characters that stand for one in many datasets, or else a space."""
    return next((mark for mark in ("\t", "\\t") if any(mark in value.strip() for value in tier.values)), " ")


def _phrase(row: _Row, separators: dict[str, str], line: int) -> Phrase:
    text, words = cleaned(row.get("text", "")), cleaned(row.get("word", "").replace("\\t", " "))
    phrase = Phrase([], text, cleaned(row.get("reference", "")), speaker=cleaned(row.get("speaker", "")), line=line)
    phrase.source_id = phrase.reference
    lists = {role: _items(row[role], separators[role]) for role in LINE_COMMENTS if role in row}
    # Without morphemes, the glosses are those of the text's words.
    forms = lists.get("morph") or (words or text).split()
    columns = {role: _fitted(items, forms) for role, items in lists.items()}
    phrase.unaligned = {LINE_COMMENTS[role]: cleaned(" ".join(lists[role])) for role in lists if columns[role] is None}
    cells = list(zip(forms, *(columns.get(r) or [""] * len(forms) for r in ("gloss", "pos", "lemma")), strict=True))
    if "morph" in lists:
        phrase.tokens = _tokens((words or text).split(), [morph for cell in cells for morph in morphs_in(*cell)])
    else:
        phrase.tokens = [Token(form, [], *rest) for form, *rest in cells]
    return phrase


def _items(cell: str, separator: str) -> list[str]:
    if separator == " ":
        return cleaned(cell).split()
    return [cleaned(item) for item in re.split(r"\t|\\t" if separator in ("\t", "\\t") else re.escape(separator), cell)]


def _fitted(items: list[str], forms: list[str]) -> list[str] | None:
    """An item for each form. Punctuation may have none, and a spreadsheet trims the tabs at a cell's end."""
    if len(items) >= len(forms) and not any(items[len(forms) :]):
        return items[: len(forms)]
    if not any(map(letters, forms[len(items) :])) and len(items) < len(forms):
        return items + [""] * (len(forms) - len(items))
    if len(filled := list(filter(None, items))) == sum(bool(letters(form)) for form in forms):
        rest = iter(filled)
        return [next(rest) if letters(form) else "" for form in forms]
    return None


def _tokens(words: list[str], morphs: list[Morph]) -> list[Token]:
    """The text's own words if the morphemes fit them, or else the analysed words."""
    spelled = list(filter(is_morpheme, morphs))
    if tokens := in_order(words, spelled):
        return tokens
    tokens, is_complete = by_spelling(words, spelled)
    # A script without spaces has far fewer pieces of text than words.
    return tokens if is_complete and 3 * len(tokens) > 2 * len(grouped(spelled)) - 2 else words_of_morphs(morphs)


def _translations(cells: dict[Tier, str], language: str) -> list[tuple[str, str]]:
    """CLDF's own column comes first, and the row's language is that of the first."""
    own = sorted((tier for tier in cells if tier.role == "translation"), key=lambda t: letters(t.name) not in _ROLES)
    return [
        (language_in(name_words(tier.name)) or language * (not place), cleaned(cells[tier]))
        for place, tier in enumerate(own)
    ]
