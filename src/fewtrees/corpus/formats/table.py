"""A word a row, for R, pandas and spreadsheets."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from fewtrees.corpus.drafts import confirmed_by_word
from fewtrees.corpus.formats.spreadsheet import format_row
from fewtrees.corpus.guesses import without_record
from fewtrees.corpus.sentence import FIELDS, Sentence, misc_value, misc_without
from fewtrees.corpus.translations import translations

if TYPE_CHECKING:
    import pandas  # type: ignore[import-untyped,unused-ignore]

# Each column with its type in pandas. These types can hold a missing value.
COLUMNS = {
    "sent_id": "string",
    "id": "Int64",
    **dict.fromkeys(("form", "lemma", "upos", "xpos", "feats", "gloss", "morphemes", "morpheme_glosses"), "string"),
    "head": "Int64",
    **dict.fromkeys(("deprel", "head_form", "head_upos"), "string"),
    **dict.fromkeys(("head_prob", "arc_prob", "confidence"), "Float64"),
    **dict.fromkeys(("unconfirmed", "document", "speaker", "text", "translation", "misc"), "string"),
}
_GLOSS_ITEMS = ("Gloss", "MSeg", "MGloss")


def format_table(sentences: Iterable[Sentence]) -> Iterator[str]:
    yield format_row(COLUMNS)
    for row in _rows(sentences):
        yield format_row("" if value is None else str(value) for value in row)


def to_dataframe(sentences: Iterable[Sentence]) -> "pandas.DataFrame":
    """Return a pandas table with a row for each word, in the columns of `--output-format tsv`.

    An unknown value is missing. It needs pandas.
    """
    try:
        import pandas
    except ImportError:
        raise ImportError("to_dataframe needs pandas. Run: pip install pandas") from None
    rows = _rows([sentences] if isinstance(sentences, Sentence) else sentences)
    return pandas.DataFrame(list(rows), columns=list(COLUMNS), dtype=object).astype(COLUMNS)


def _rows(sentences: Iterable[Sentence]) -> Iterator[tuple[str | float | None, ...]]:
    document = None
    for sentence in sentences:
        if any(comment[1:].split()[:1] == ["newdoc"] for comment in sentence.comments):
            document = sentence.comment("newdoc id")
        by_id = {word.id: word for word in sentence.words}
        sent_id, confidence = sentence.sent_id, sentence.confidence
        translation = next(iter(translations(sentence).values()), None)
        context = document, sentence.comment("speaker_id"), sentence.comment("text") or sentence.text, translation
        for word, confirmed in zip(sentence.words, confirmed_by_word(sentence), strict=True):
            head = by_id.get(word.head or 0)
            guessed = [name for name in FIELDS if getattr(word, name) not in (None, "") and name not in confirmed]
            yield (
                *(sent_id, word.id, word.form, word.lemma, word.upos, word.xpos, word.feats or None),
                *(misc_value(word.misc, name) for name in _GLOSS_ITEMS),
                *(word.head, word.deprel, head.form if head else None, head.upos if head else None),
                *(word.head_prob, word.arc_prob, confidence, " ".join(guessed) or None, *context),
                "|".join(misc_without(without_record(word.misc), *_GLOSS_ITEMS, "ArcProb", "HeadProb")) or None,
            )
