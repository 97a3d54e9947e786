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
# The analyses of each folded form.
Lexicon = dict[str, list[Analysis]]


def read_lexicon(path: StrPath, encoding: str | None = None, say: Callable[[str], None] = lambda _: None) -> Lexicon:
    """Read a lexicon from a table or a LIFT dictionary. `say` is told how the file was understood."""
    entries: dict[str, dict[Analysis, None]] = defaultdict(dict)
    for form, lemma, tag, feats in _entries(path, encoding, say):
        entries[fold(form)][nfc(lemma), nfc(tag), nfc(feats)] = None
    return {form: list(analyses) for form, analyses in entries.items()}


def lexicon_items(lexicon: Lexicon, form: str) -> list[str]:
    """Return what a network is told of a form: each tag, lemma rule and feature that the lexicon has for it.

    The tags need not be the treebank's.
    """
    analyses = lexicon.get(fold(form), [])
    tags = " ".join(sorted({tag for _, tag, _ in analyses}))
    return list(dict.fromkeys([f"tags {tags}", *_parts(fold(form), analyses)])) if analyses else []


def collect_lexicon_items(lexicon: Lexicon, forms: Iterable[str]) -> list[str]:
    """Return the items that more than one of these forms has. An item of one form alone would only name that form."""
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
        if tag:
            yield f"tag {tag}"
        if lemma:
            yield f"rule {lemma_rule(form, fold(lemma))}"
        yield from (f"feature {feature}" for feature in feats.replace(";", "|").split("|") if feature)
