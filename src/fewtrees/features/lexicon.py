"""A table of forms with their possible analyses, from a dictionary or an analyser."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from fewtrees.corpus.formats.foreign import refuse_foreign
from fewtrees.corpus.formats.lexicon_table import Entry, read_entries
from fewtrees.corpus.formats.lift import read_lift
from fewtrees.corpus.spacing import nfc
from fewtrees.features.edits import lemma_rule
from fewtrees.features.forms import fold
from fewtrees.utils.files import StrPath, uncompressed_name

# A lemma, a tag and features, each "" where it is not given.
Analysis = tuple[str, str, str]
# By folded form.
Lexicon = dict[str, list[Analysis]]


def read_lexicon(path: StrPath, encoding: str | None = None, say: Callable[[str], None] = lambda _: None) -> Lexicon:
    """A table, or a LIFT dictionary. `say` is told how it is read."""
    entries: dict[str, dict[Analysis, None]] = defaultdict(dict)
    for form, lemma, tag, feats in _entries(path, encoding, say):
        entries[fold(form)][nfc(lemma), nfc(tag), nfc(feats)] = None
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


def _entries(path: StrPath, encoding: str | None, say: Callable[[str], None]) -> Iterable[Entry]:
    refuse_foreign(path)
    if uncompressed_name(path).suffix != ".lift":
        return read_entries(path, encoding, say)
    entries = [Entry(entry.form, entry.lemma, entry.tag, "") for entry in read_lift(path, encoding)]
    say(f"Read {path} as a LIFT dictionary: {len({entry.form for entry in entries}):,} forms, less the affixes.")
    return entries


def _parts(form: str, analyses: list[Analysis]) -> Iterator[str]:
    for lemma, tag, feats in analyses:
        yield from [f"tag {tag}"] * bool(tag)
        yield from [f"rule {lemma_rule(form, fold(lemma))}"] if lemma else []
        yield from (f"feature {feature}" for feature in feats.replace(";", "|").split("|") if feature)
