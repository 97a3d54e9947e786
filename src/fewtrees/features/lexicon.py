"""A table of forms with their possible analyses, from a dictionary or an analyser."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from fewtrees.corpus.formats.spreadsheet import unquoted
from fewtrees.corpus.spacing import nfc
from fewtrees.errors import InputError
from fewtrees.features.edits import lemma_rule
from fewtrees.features.forms import fold
from fewtrees.utils.files import StrPath, numbered_rows

# A lemma, a tag and features, each "" where it is not given.
Analysis = tuple[str, str, str]
# By folded form.
Lexicon = dict[str, list[Analysis]]

_COLUMNS = ["form", "lemma", "tag", "feats"]
_SYNONYMS = {"word": "form", "upos": "tag", "pos": "tag", "features": "feats"}
_REMEDY = "Give FORM, LEMMA, TAG and FEATS on each line, with tabs between them, or name the columns in the first line."


def read_lexicon(path: StrPath, encoding: str | None = None) -> Lexicon:
    entries: dict[str, dict[Analysis, None]] = defaultdict(dict)
    header: list[str] = []
    for number, line in numbered_rows(path, encoding):
        cells = [unquoted(cell.strip()) for cell in line.rstrip().split("\t")]
        if cells == [""] or (line.startswith("#") and len(cells) == 1):
            continue
        if not (entries or header) and (header := _header(cells)):
            continue
        row = dict(zip(header or _COLUMNS, cells, strict=False))
        if cause := _fault(line, cells, row, header):
            raise InputError(f"this line has {cause}. {_REMEDY}", path, number)
        lemma, tag, feats = ("" if row.get(name, "_") == "_" else nfc(row[name]) for name in _COLUMNS[1:])
        entries[fold(row["form"])][lemma, tag, feats] = None
    if not entries:
        raise InputError(f"holds no entries. {_REMEDY}", path)
    return {form: list(analyses) for form, analyses in entries.items()}


def lexicon_items(lexicon: Lexicon, form: str) -> list[str]:
    """What the network is told of a form: all that it could be. Tags need not be the treebank's."""
    analyses = lexicon.get(fold(form), [])
    tags = " ".join(sorted({tag for _, tag, _ in analyses}))
    return list(dict.fromkeys([f"tags {tags}", *_parts(fold(form), analyses)])) if analyses else []


def collect_lexicon_items(lexicon: Lexicon, forms: Iterable[str]) -> list[str]:
    """Those that these forms can teach: an item of one word alone would only name that word."""
    counts = Counter(item for form in dict.fromkeys(map(fold, forms)) for item in lexicon_items(lexicon, form))
    return [item for item, count in counts.most_common() if count > 1]


def _header(cells: list[str]) -> list[str]:
    """The columns' names, if that is what these cells are."""
    names = [_SYNONYMS.get(cell.lower(), cell.lower()) for cell in cells]
    return names if "form" in names and len({*names} & {*_COLUMNS}) > 1 else []


def _fault(line: str, cells: list[str], row: dict[str, str], header: list[str]) -> str | None:
    if "\t" not in line or len(cells) > len(header or _COLUMNS):
        return f"{len(cells)} column{'s' * (len(cells) > 1)}"
    if re.fullmatch(r'"[^"]+', cells[-1]):
        return "a cell that runs on into the next line"
    return None if row.get("form") else "no form"


def _parts(form: str, analyses: list[Analysis]) -> Iterator[str]:
    for lemma, tag, feats in analyses:
        yield from [f"tag {tag}"] * bool(tag)
        yield from [f"rule {lemma_rule(form, fold(lemma))}"] if lemma else []
        yield from (f"feature {feature}" for feature in feats.replace(";", "|").split("|") if feature)
