"""The strings that a model knows, and their numbers."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from itertools import accumulate
from operator import attrgetter
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.edits import lemma_rule, lemma_rule_parts
from fewtrees.features.encoder.source import EncoderSource
from fewtrees.features.forms import FEATURES
from fewtrees.features.hints import HINT_ITEMS, WordList
from fewtrees.features.lexicon import Lexicon, lexicon_items

TagColumn = Literal["lemma", "upos", "xpos", "feats"]

# The number of a label that is not given, or not in the vocabulary.
UNKNOWN = -1
# The name of the words that have pretrained vectors.
VECTORS = "vectors"
# The name of what a lexicon says about words.
LEXICON = "lexicon"
# The name of an encoder's states for glosses.
GLOSS_STATES = "gloss states"
# Rarer rules belong to single words, whose lemmas are looked up.
_MAX_LEMMA_RULES = 1500


def source_of(word: Word, feature: str) -> str:
    """Return the string that a feature is computed from: the UPOS for "tag", and otherwise the form."""
    return word.upos or "" if feature == "tag" else word.form


def label_of(word: Word, column: str) -> str | None:
    """Return the label that a network predicts for this word and column. For a lemma, that is its edit rule."""
    if column == "lemma":
        return lemma_rule(word.form, word.lemma) if word.lemma else None
    label: str | None = getattr(word, column)
    return label


def _parts_of(label: str, column: str) -> list[str]:
    """Split a label into the parts whose scores add up to its score, so that rare labels learn from relatives."""
    if column == "lemma":
        return lemma_rule_parts(label)
    if column == "feats":
        return label.split("|")
    if column == "deprel":
        return [label, label.partition(":")[0] + ":"]
    return [label]


class LabelParts(NamedTuple):
    """The parts of a column's labels.

    `members` has the numbers of each label's parts in turn, and `starts` says where each label's parts begin.
    """

    members: list[int]
    starts: list[int]


class Vocabularies:
    """A list of strings for each input feature and each predicted column, the most frequent first.

    `vectors` has a row for each word of the list named VECTORS.
    """

    def __init__(
        self,
        items: Mapping[str, list[str]],
        vectors: NDArray[np.float16] | None = None,
        lexicon: Lexicon | None = None,
        encoder: EncoderSource | None = None,
        known_tags: Mapping[str, list[str]] | None = None,
    ):
        self.vectors = vectors
        self.encoder = encoder
        self._extractors = FEATURES | HINT_ITEMS | {VECTORS: FEATURES["word"]}
        self._extractors[LEXICON] = partial(lexicon_items, lexicon or {})
        self.items = dict(items)
        self._numbers = {name: {item: i for i, item in enumerate(known)} for name, known in items.items()}
        self.features = [name for name in items if name in self._extractors and name not in HINT_ITEMS]
        self.hints = [name for name in HINT_ITEMS if items.get(name)]
        self.word_list = WordList(lexicon or {}, known_tags or {})
        self._rows = {name: lru_cache(1 << 15)(partial(self._row, name)) for name in (*self.features, *self.hints)}

    @classmethod
    def collect(
        cls, sentences: list[Sentence], min_counts: Mapping[str, int], columns: Iterable[str]
    ) -> "Vocabularies":
        """Build the vocabularies of these features and columns. A column with no value anywhere gets none."""
        words = [word for sentence in sentences for word in sentence.words]
        items: dict[str, list[str]] = {}
        for feature, min_count in min_counts.items():
            counts = Counter(item for word in words for item in FEATURES[feature](source_of(word, feature)))
            items[feature] = [item for item, count in counts.most_common() if count >= min_count]
        for column in columns:
            counts = Counter(label for word in words if (label := label_of(word, column)) is not None)
            if any(counts):
                limit = _MAX_LEMMA_RULES if column == "lemma" else None
                items[column] = [label for label, _ in counts.most_common(limit)]
        return cls(items)

    def label_parts(self, column: str) -> LabelParts:
        """Number the parts of this column's labels."""
        # A treebank without this column still gets a scorer, for a single blank label.
        labels = [_parts_of(label, column) for label in self.items.get(column, [""])]
        numbers: dict[str, int] = {}
        members = [numbers.setdefault(part, len(numbers)) for parts in labels for part in parts]
        return LabelParts(members, [0, *accumulate(map(len, labels[:-1]))])

    def label_numbers(self, words: list[Word], column: str) -> list[int]:
        """Return the number of each word's label in this column, or UNKNOWN."""
        known = self._numbers[column]
        labels = [label_of(word, column) for word in words] if column == "lemma" else map(attrgetter(column), words)
        return [UNKNOWN if label is None else known.get(label, UNKNOWN) for label in labels]

    def feature_numbers(self, feature: str, sources: Iterable[str]) -> NDArray[np.int64]:
        """Return the numbers of each string's items for this feature, as a [sources, items] table.

        The numbers count from 1, because 0 stands for padding and for unknown items.
        """
        # numpy pads strings of bytes with zeros, in one pass.
        rows = np.array(list(map(self._rows[feature], sources)))
        return rows.view(np.int64).reshape(len(rows), -1)

    def _row(self, feature: str, source: str) -> bytes:
        numbers = self._numbers[feature]
        row = [numbers.get(item, UNKNOWN) + 1 for item in self._extractors[feature](source)]
        return array("q", row or [0]).tobytes()
