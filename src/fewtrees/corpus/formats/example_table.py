"""A table of examples, with a sentence or a word in each row: CLDF's, or any that a spreadsheet saved."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from fewtrees.corpus.formats.aligned import count_glossed_lines, is_aligned_text, read_aligned
from fewtrees.corpus.formats.cldf import Dataset
from fewtrees.corpus.formats.example_columns import assign_roles, find_header, make_tiers, names_glossed_text
from fewtrees.corpus.formats.spreadsheet import Row, read_sheets, split_rows
from fewtrees.corpus.interlinear.cells import Line
from fewtrees.corpus.interlinear.evidence import have_labels, mostly
from fewtrees.corpus.interlinear.examples import UNGRAMMATICAL, is_judged_bad, split_judgement
from fewtrees.corpus.interlinear.languages import language_code, language_in
from fewtrees.corpus.interlinear.lines import DETAILS, add_lines
from fewtrees.corpus.interlinear.names import name_words, role_by_name
from fewtrees.corpus.interlinear.roles import FORMS, Choices
from fewtrees.corpus.interlinear.spelling import cleaned, letters
from fewtrees.corpus.interlinear.texts import Interlinear, Phrase, Text, Tier
from fewtrees.errors import InputError
from fewtrees.utils.files import split_lines

_JUDGED_CHARACTERS = 20_000
# A tab, or the two characters that stand for one in many datasets.
_TAB = re.compile(r"\t|\\t")
_LIST = re.compile(r"""\[(?:\s*(?:'(?:[^'\\]|\\['\\u])*'|"(?:[^"\\]|\\["\\u])*")\s*(?:,|(?=\])))+\]""")
# What R, a spreadsheet or a database writes into a cell that has no value.
_NO_VALUE = frozenset(("NA", "N/A", "n/a", "#N/A", "NULL", "NaN", "nan", "None"))

# A row's line, and its cells that are not empty.
_Cells = tuple[int, dict[Tier, str]]


def read_table(
    chunks: Iterable[str], source: str | None, choices: Choices, dataset: Dataset | None = None
) -> Interlinear:
    """Read a CSV or TSV file, as its dataset's metadata describes it, or else as it looks."""
    text = "".join(chunks)
    if re.match(r'\s*\{\s*"', text):
        raise InputError("is JSON, and has no columns. Name a CLDF dataset's metadata as a file, or its table.", source)
    if dataset and (described := dataset.examples.read(text)):
        return _read(*described, source, choices, dataset.language_codes())
    return _read_sheet(
        list(split_rows(list(split_lines([text], source)), source, may_be_unquoted=True)), source, choices
    )


def read_workbook(path: Path, choices: Choices) -> Interlinear:
    """Read an Excel workbook. If some sheets have glosses or translations, the others are taken for notes."""
    sheets = {name: _read_sheet(rows, str(path), choices) for name, rows in read_sheets(path).items() if rows}
    annotated = [name for name, sheet in sheets.items() if any(map(_is_annotated_sentence, _phrases(sheet)))]
    whole = Interlinear([], [], has_keys=len(annotated) < 2)
    for name, sheet in sheets.items():
        if annotated and name not in annotated:
            whole.remarks[f"The sheet {cleaned(name)} is not read, since it has no glossed or translated sentence"] += 0
            continue
        for text in sheet.texts:
            text.name = text.name or (cleaned(name) if len(annotated or sheets) > 1 else "")
        whole.texts += sheet.texts
        whole.tiers += sheet.tiers
        whole.remarks.update(sheet.remarks)
    return whole


def _phrases(sheet: Interlinear) -> list[Phrase]:
    return [phrase for text in sheet.texts for phrase in text.phrases]


def _is_annotated_sentence(phrase: Phrase) -> bool:
    is_annotated = phrase.translations or any(token.gloss or token.morphs for token in phrase.tokens)
    return len(phrase.tokens) > 1 and bool(is_annotated)


def _read_sheet(rows: list[Row], source: str | None, choices: Choices) -> Interlinear:
    header = find_header(rows, choices)
    headings = rows[header][1] if header is not None else []
    if pasted := _pasted_examples(rows, headings):
        examples = read_aligned([pasted], source, choices)
        examples.remarks["Only the cells that hold a whole example are read, with any column of translations"] += 0
        return examples
    # Some people give each word a cell, with its gloss in the cell beneath.
    as_lines = "\n".join("\t".join(map(cleaned, cells)) for _, cells in rows)
    if not names_glossed_text(headings) and is_aligned_text(as_lines[:_JUDGED_CHARACTERS]):
        return read_aligned([as_lines], source, choices)
    width = max((len(cells) for _, cells in rows), default=0)
    if header is None:
        full = next((place for place, (_, cells) in enumerate(rows) if 2 * sum(map(bool, cells)) > width), 0)
        names, above = [""] * width, full
    else:
        names, above = rows[header][1], header + 1
        # In a workbook, or where a program has padded each row, a cell beyond the header was put there on purpose.
        is_padded = all(len(cells) == width for _, cells in rows[header:]) or str(source).lower().endswith("xlsx")
        names = [*names, *[""] * (width - len(names))] if is_padded else names
    table = _read([(name, "") for name in names], rows[above:], source, choices, {})
    if titles := above - (header is not None):
        table.remarks["Left out, since they stand above the table: {:,} of the rows"] += titles
    return table


def _pasted_examples(rows: list[Row], headings: list[str]) -> str:
    """Return the lines of the examples that stand whole in one cell each, or "" unless the rows commonly have one."""
    translated = next((place for place, name in enumerate(headings) if role_by_name(name) == "translation"), None)
    examples = []
    for _, cells in rows:
        pasted = next((cell for cell in cells if "\n" in cell and count_glossed_lines(cell[:_JUDGED_CHARACTERS])), "")
        if pasted:
            translation = cleaned(cells[translated]) if translated is not None and translated < len(cells) else ""
            examples.append(f"{pasted.strip()}\n{translation}")
    return "\n\n".join(examples) if 2 * len(examples) >= len(rows) else ""


def _read(
    columns: list[tuple[str, str]], rows: list[Row], source: str | None, choices: Choices, languages: dict[str, str]
) -> Interlinear:
    tiers = make_tiers(columns, choices)
    table = _filled(tiers, rows, source)
    _unpack_lists(tiers, table)
    remarks: Counter[str] = Counter()
    if count := sum(_clear_missing_values(tier, table) for tier in tiers):
        remarks["Read as empty, since they hold only NA or the like: {:,} of the cells"] += count
    assign_roles(tiers, [{tier: _as_text(cell) for tier, cell in cells.items()} for _, cells in table], choices)
    if _has_a_word_in_each_row(tiers):
        table = _joined_into_sentences(table, tiers)
        remarks["Each row is read as a word, and the rows with one reference as a sentence"] += 0
    listed = {tier for _, cells in table for tier, cell in cells.items() if _TAB.search(cell.strip())}
    texts: dict[str, list[tuple[str, Phrase]]] = {}
    by_id: dict[str, Phrase] = {}
    for line, cells in table:
        values = {tier.role: _as_text(cell) for tier, cell in reversed(cells.items())}
        main = by_id.get(values["main example"]) if "main example" in values else None
        # Such a row repeats an example, to translate it into another language.
        if main and not values.get("morph") and values.get("text", "") in ("", main.text):
            remarks["Joined to their main example, as its translations: {:,} of the rows"] += 1
        elif main := _phrase(cells, values, listed):
            main.line = line
            by_id[main.reference] = main
            texts.setdefault(values.get("name", ""), []).append((values.get("position", ""), main))
        else:
            remarks[UNGRAMMATICAL] += 1
            continue
        key = values.get("language of translation", "")
        main.translations += _translations(cells, language_code(languages.get(key) or key))
    if (count := len({value for tier in tiers if tier.role == "language" for value in tier.values})) > 1:
        remarks[f"The examples are in {count:,} languages, and a treebank is of one"] += 0
    return Interlinear([Text(_in_order(placed), name) for name, placed in texts.items()], tiers, remarks, True)


def _filled(tiers: list[Tier], rows: list[Row], source: str | None) -> list[_Cells]:
    """Give each tier its values, and return the rows' cells by tier. A header that is repeated is no row."""
    table = []
    for line, cells in rows:
        if any(cell.strip() for cell in cells[len(tiers) :]):
            cause = f"the row has {len(cells)} cells, and the header {len(tiers)}"
            raise InputError(f"{cause}. Put quotes around a cell that holds the separator.", source, line)
        row = {tier: cell for tier, cell in zip(tiers, cells, strict=False) if _as_text(cell)}
        if not all(cell.strip() == tier.name for tier, cell in row.items()):
            table.append((line, row))
            for tier, cell in row.items():
                tier.values.append(_as_text(cell))
    return table


def _unpack_lists(tiers: list[Tier], table: list[_Cells]) -> None:
    """Put tabs between the items of cells that list them as Python and JSON do, or with vertical bars."""
    # A bar may also be a click, so it is a separator only if the glosses have it too.
    barred = [tier for tier in tiers if mostly(tier.values, lambda value: "|" in value and " " not in value, 0.5)]
    has_bars = len(barred) > 1 and any(have_labels(tier.values) for tier in barred)
    for tier in tiers:
        is_list = mostly(tier.values, _listed_items)
        if not is_list and not (has_bars and tier in barred):
            continue
        rows = [cells for _, cells in table if tier in cells]
        for cells in rows:
            items = _listed_items(cells[tier]) if is_list else cells[tier].split("|")
            cells[tier] = "\t".join(items) if items else cells[tier]
        tier.values = [_as_text(cells[tier]) for cells in rows]


def _listed_items(cell: str) -> list[str]:
    """Return the strings of a cell such as `['nomi', 'takal-ek']`, or none if it is no such list."""
    if not _LIST.fullmatch(cell):
        return []
    try:
        return [cleaned(item) for item in ast.literal_eval(cell)]
    except (SyntaxError, ValueError):
        return []


def _clear_missing_values(tier: Tier, table: list[_Cells]) -> int:
    """Empty and count the cells such as `NA` in a column of sentences. Among single words, one may be a word."""
    values = [value for value in tier.values if value not in _NO_VALUE]
    count = len(tier.values) - len(values)
    if not count or (values and not mostly(values, lambda value: " " in value, 0.3)):
        return 0
    tier.values = values
    for _, cells in table:
        if _as_text(cells.get(tier, "")) in _NO_VALUE:
            del cells[tier]
    return count


def _has_a_word_in_each_row(tiers: list[Tier]) -> bool:
    """Tell whether runs of rows with one word each share a sentence's reference, or have it in their first row."""
    words = next((tier for role in ("word", "morph", "text") for tier in tiers if tier.role == role), None)
    references = next((tier.values for tier in tiers if tier.role == "reference"), [])
    if words is None:
        return False
    is_shared = 0 < len(set(references)) < 0.7 * len(words.values)
    return is_shared and mostly(words.values, lambda value: " " not in value, 0.9)


def _joined_into_sentences(table: list[_Cells], tiers: list[Tier]) -> list[_Cells]:
    reference = next(tier for tier in tiers if tier.role == "reference")
    has_words = any(tier.role in ("word", "morph") for tier in tiers)
    by_word = [
        tier for tier in tiers if tier.role in ("word", "morph", *DETAILS) or (tier.role == "text" and not has_words)
    ]
    # An empty or merged cell continues the sentence above it. Each text may number its sentences anew.
    keys = [reference, *(tier for tier in tiers if tier.role == "name")]
    runs: list[list[_Cells]] = []
    for line, cells in table:
        if not runs or any(cells[key] != runs[-1][0][1].get(key) for key in keys if key in cells):
            runs.append([])
        runs[-1].append((line, cells))
    sentences = []
    for rows in runs:
        cells = {tier: cell for _, row in reversed(rows) for tier, cell in row.items()}
        cells |= {tier: "\t".join(_as_text(row.get(tier, "")) for _, row in rows) for tier in by_word}
        sentences.append((rows[0][0], cells))
    return sentences


def _phrase(cells: dict[Tier, str], values: dict[str | None, str], listed: set[Tier]) -> Phrase | None:
    """Return a row's sentence, or None if it is marked as ungrammatical."""
    first = next((values[role] for role in FORMS if role in values), "")
    if is_judged_bad(values.get("judgement", "")) or is_judged_bad(split_judgement(first)[0]):
        return None
    phrase = Phrase([], values.get("text", ""), values.get("reference", ""), speaker=values.get("speaker", ""))
    phrase.source_id = phrase.reference
    lines: dict[str, Line] = {
        str(tier.role): _TAB.split(cell) if tier in listed and tier.role != "text" else _as_text(cell)
        for tier, cell in cells.items()
        if tier.role in (*FORMS, *DETAILS)
    }
    add_lines(phrase, lines, trusts_morphemes=True)
    return phrase


def _as_text(cell: str) -> str:
    return cleaned(cell.replace("\\t", " "))


def _in_order(placed: Sequence[tuple[str, Phrase]]) -> list[Phrase]:
    """Order a text's sentences by their positions, such as `2 1`, if each has one of its own."""
    positions = [tuple(map(int, re.findall(r"[0-9]{1,9}", position))) for position, _ in placed]
    places = range(len(placed))
    is_ordered = all(positions) and len(set(positions)) == len(positions)
    return [placed[place][1] for place in (sorted(places, key=positions.__getitem__) if is_ordered else places)]


def _translations(cells: dict[Tier, str], language: str) -> list[tuple[str, str]]:
    """Return a row's translations. CLDF's own column comes first, and the row's language is that of the first."""
    tiers = [tier for tier in cells if tier.role == "translation"]
    tiers.sort(key=lambda tier: "translatedtext" not in map(letters, tier.aliases))
    return [
        (language_in(name_words(tier.name)) or (language if tier is tiers[0] else ""), cleaned(cells[tier]))
        for tier in tiers
    ]
