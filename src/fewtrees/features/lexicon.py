"""A table of forms with their possible analyses, from a dictionary or an analyser."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from fewtrees.corpus.files import StrPath, read_chunks, split_lines
from fewtrees.corpus.spacing import nfc
from fewtrees.errors import InputError
from fewtrees.features.edits import lemma_rule
from fewtrees.features.forms import fold

# A lemma, a tag and features, each "" where it is not given.
Analysis = tuple[str, str, str]
# By folded form.
Lexicon = dict[str, list[Analysis]]

_HEADER = ["form", "lemma"]
_REMEDY = "Give FORM, LEMMA, TAG and FEATS on each line, with tabs between them. The last two may be left out."


def read_lexicon(path: StrPath, encoding: str | None = None) -> Lexicon:
    entries: dict[str, dict[Analysis, None]] = defaultdict(dict)
    for number, line in enumerate(split_lines(read_chunks(path, encoding)), 1):
        cells = [_unquoted(cell.strip()) for cell in line.rstrip().split("\t")]
        is_comment = line.startswith("#") and len(cells) == 1
        if cells == [""] or is_comment or (not entries and [cell.lower() for cell in cells[:2]] == _HEADER):
            continue
        if not (2 <= len(cells) <= 4 and cells[0]):
            cause = (
                f"this line has {len(cells)} column{'s' * (len(cells) > 1)}" if cells[0] else "this line has no form"
            )
            raise InputError(f"{cause}. {_REMEDY}", path, number)
        lemma, tag, feats = ("" if cell == "_" else nfc(cell) for cell in [*cells, "", ""][1:4])
        entries[fold(cells[0])][lemma, tag, feats] = None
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


def _parts(form: str, analyses: list[Analysis]) -> Iterator[str]:
    for lemma, tag, feats in analyses:
        yield from [f"tag {tag}"] * bool(tag)
        yield from [f"rule {lemma_rule(form, fold(lemma))}"] if lemma else []
        yield from (f"feature {feature}" for feature in feats.replace(";", "|").split("|") if feature)


def _unquoted(cell: str) -> str:
    """Spreadsheets put quotes around some cells."""
    return cell[1:-1].replace('""', '"') if len(cell) > 2 and cell[0] == cell[-1] == '"' else cell
