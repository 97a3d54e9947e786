"""Tests of what a tier holds: identifiers, codes, speech, morphemes, glosses, tags or translations."""

import re
from collections.abc import Callable, Iterable, Sequence

from fewtrees.corpus.interlinear.labels import has_label, has_standard_label, is_grammatical
from fewtrees.corpus.interlinear.morphemes import bare, pieces, tied
from fewtrees.corpus.interlinear.spelling import letters
from fewtrees.corpus.interlinear.tags import TagTable

SAMPLE = 200
# What two tiers hold for the same sentence, word or morpheme.
Pairs = Sequence[tuple[str, str]]

# Frequent words of the languages that texts are glossed in. The shortest are words of too many other languages.
_COMMON_WORDS = frozenset(
    """the and of is was are were that this with they she you his her their not have has will what there from for
    went said go say see come house water child les est une dans pour avec elle qui que pas aller dire los las por
    con para del está decir não uma ele ela der und das ist nicht ein eine yang dan tidak itu dengan saya
    что это как он она они не на""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[^\W\d_]+")
_IDENTIFIER = re.compile(r"\S*\d\w?\)?|\S+( \S+){0,2} [\d.:]+")


def sample_of(values: Sequence[str]) -> Sequence[str]:
    return values[:: len(values) // SAMPLE + 1]


def mostly(values: Sequence[str], test: Callable[[str], object], share: float = 0.8) -> bool:
    """Tell whether more than this share of a sample of the values pass the test."""
    sample = sample_of(values)
    return sum(bool(test(value)) for value in sample) > share * len(sample)


def spelled_words(line: str) -> list[str]:
    """Split a line into its words, each with its affixes, and without punctuation that stands alone."""
    return [word for word in tied(" ".join(line.split())).split() if letters(word)]


def are_identifiers(values: Sequence[str]) -> bool:
    """Tell whether the values are reference numbers or times. Words with tone numbers differ in their letters too."""
    sample = sample_of(values)
    stems = {"".join(_WORD.findall(value.rstrip("abcdefgh"))) for value in sample}
    is_numbered = len(stems) <= max(len(sample) / 2, 1) or mostly(values, re.compile(r"\d{3}|[._-]\d").search)
    return is_numbered and mostly(values, _IDENTIFIER.fullmatch)


def are_codes(values: Sequence[str]) -> bool:
    """Tell whether the values come from a short list, as speakers' names and a coding scheme's labels do."""
    sample = sample_of(values)
    is_repetitive = len(sample) >= 6 and len(set(sample)) <= len(sample) / 3
    return is_repetitive or mostly(values, lambda value: " " not in value and has_label(value) and value[0].isupper())


def are_tags(values: Sequence[str], tags: TagTable) -> bool:
    stems = [cell for cell in _cells(values) if letters(cell) and bare(cell) == cell]
    return mostly(stems, lambda stem: any(map(tags.upos, pieces(stem))), 0.5)


def have_labels(values: Sequence[str]) -> bool:
    """Tell whether grammatical labels stand among ordinary words, as they do only in glosses."""
    cells = [cell for cell in _cells(values) if letters(cell)]
    # A transcription may have some words in capitals too.
    is_labelled = mostly(cells, has_standard_label, 0.06) or mostly(cells, has_label, 0.2)
    return is_labelled and not mostly(cells, is_grammatical, 0.9)


def are_in_gloss_language(values: Sequence[str], translations: Sequence[str] = ()) -> bool:
    """Tell whether the values use the words of a language of wider use, or those of the given translations."""
    vocabulary = _COMMON_WORDS | {word for word in _words(translations) if len(word) > 2}
    return mostly(_words(sample_of(values)), vocabulary.__contains__, 0.12)


def aligned_share(pairs: Pairs) -> float:
    """Return the share of the pairs that have as many words, or as many cells, on each side."""
    agreeing = sum(
        len(first.split()) == len(second.split()) or len(spelled_words(first)) == len(spelled_words(second))
        for first, second in pairs
    )
    return agreeing / max(len(pairs), 1)


def have_same_boundaries(pairs: Pairs) -> bool:
    """Tell whether the first side is split into morphemes where the second is."""
    words = (pair for lines in pairs for pair in zip(*map(spelled_words, lines), strict=False))
    counts = [(_count_boundaries(first), _count_boundaries(second)) for first, second in words]
    split = [first == second for first, second in counts if first or second]
    return sum(split) > len(split) / 2


def have_more_boundaries(pairs: Pairs) -> bool:
    return sum(_count_boundaries(first) - _count_boundaries(second) for first, second in pairs) > 0


def _count_boundaries(text: str) -> int:
    return sum(map(text.count, "-=\u2010\u2011\u2013"))


def _cells(values: Sequence[str]) -> list[str]:
    return " ".join(sample_of(values)).split()


def _words(values: Iterable[str]) -> list[str]:
    return _WORD.findall(" ".join(values).lower())
