"""The commonest words that a model does not know, as a lexicon to correct in a spreadsheet."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from fewtrees.corpus.formats.spreadsheet import format_row
from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.forms import fold
from fewtrees.features.glosses import gloss_of
from fewtrees.model.parser import Parser

_HEADER = "form", "upos", "lemma", "gloss", "count", "example"
# An example shows this many words to each side.
_CONTEXT = 5


def word_list(parser: Parser, pool: Iterable[Sentence], count: int, annotated: list[Sentence]) -> list[list[str]]:
    """Return a row for each of the `count` commonest unknown forms, with the tag that the parser gives it most."""
    vocabularies = parser.ensemble.vocabularies
    known = {fold(word.form) for s in annotated for word in s.words} | set(vocabularies.items.get("word", ()))
    tags: dict[str, Counter[str]] = defaultdict(Counter)
    # For each form: its longest example's length in words, the word there, and the example.
    examples: dict[str, tuple[int, Word, str]] = {}
    for draft in parser.parse(pool, ["checked"]):
        for word in draft.words:
            form = fold(word.form)
            if form in known or not any(map(str.isalpha, form)) or vocabularies.word_list.hints(word).listed:
                continue
            tags[form][word.upos or ""] += 1
            around = draft.words[max(word.id - 1 - _CONTEXT, 0) : word.id + _CONTEXT]
            if form not in examples or len(around) > examples[form][0]:
                examples[form] = len(around), word, " ".join(f"[{w.form}]" if w is word else w.form for w in around)
    rows = []
    for form in sorted(tags, key=lambda form: -tags[form].total())[:count]:
        _, word, example = examples[form]
        usual_tag = tags[form].most_common(1)[0][0]
        rows.append([form, usual_tag, word.lemma or "", gloss_of(word), str(tags[form].total()), example])
    return rows


def format_word_list(rows: list[list[str]]) -> Iterator[str]:
    """Yield the rows under their header, as text that a spreadsheet opens."""
    # The byte-order mark tells Excel that the file is UTF-8.
    yield "\ufeff"
    yield from map(format_row, [_HEADER, *rows])
