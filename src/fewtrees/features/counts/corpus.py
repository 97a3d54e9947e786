"""Counts of unparsed text: which tags stand on which side of each other, and beside each form."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from unicodedata import category

import numpy as np

from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.translations import english_translation
from fewtrees.features.counts.examples import TAG_NUMBERS, ExampleCounts, fingerprint
from fewtrees.features.counts.keys import NEIGHBOUR_KEYS, key_numbers, neighbour_keys, word_origins
from fewtrees.features.counts.tally import Hashes, LeftOut, Lookup, Tally
from fewtrees.utils.arrays import Floats, Ints, Singles

# A larger corpus is read through a sample of about this many words, which bounds both memory and time.
SAMPLE_WORDS = 20_000
NO_TAG = -1
_PUNCTUATION = TAG_NUMBERS["PUNCT"]
_NEIGHBOUR_KEYS = key_numbers(*NEIGHBOUR_KEYS)
# The tags on the left, those on the right, and the number of sightings.
_LEFT, _RIGHT, _SEEN = 0, len(TAG_NUMBERS), 2 * len(TAG_NUMBERS)
NEIGHBOURS_SIZE = len(_NEIGHBOUR_KEYS) * (_SEEN + 3)
_PAIRS = np.triu_indices(len(TAG_NUMBERS), 1)
ORDER_SIZE = 2 * len(_PAIRS[0]) + 3
_WINDOW = 6
# Larger corpora look like one of this size, since training has shown the network no more.
_LARGEST_CORPUS = 5000


class CorpusSample:
    """The distinct sentences with the lowest hashes, so the same sentences give the same sample in any order."""

    def __init__(self, sentences: Iterable[Sentence] = (), words: int = SAMPLE_WORDS):
        self._limit = words
        self._by_rank: dict[int, Sentence] = {}
        self._negated_ranks: list[int] = []
        self._words = 0
        for sentence in sentences:
            self.add(sentence)

    def add(self, sentence: Sentence) -> None:
        """Take the sentence in, and let go of any that the sample can then do without."""
        rank = fingerprint(sentence)
        if rank in self._by_rank:
            # Copies may differ in what is not counted, and the choice among them must not depend on their order.
            self._by_rank[rank] = min(self._by_rank[rank], sentence, key=_uncounted_part)
            return
        self._by_rank[rank] = sentence
        heapq.heappush(self._negated_ranks, -rank)
        self._words += len(sentence.words)
        while self._words - len(self._by_rank[-self._negated_ranks[0]].words) >= self._limit:
            self._words -= len(self._by_rank.pop(-heapq.heappop(self._negated_ranks)).words)

    def sentences(self) -> list[Sentence]:
        return [self._by_rank[rank] for rank in sorted(self._by_rank)]


@dataclass(frozen=True)
class Corpus:
    """Unparsed text as arrays with a row for each word. `tags` are known ones, and `guesses` a model's, or NO_TAG.

    `drafts` are the counts of a starter's first drafts of some of its sentences.
    """

    keys: Hashes
    origins: Hashes
    sentence_numbers: Ints
    tags: Ints
    guesses: Ints
    drafts: ExampleCounts | None = None

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> "Corpus":
        """Read sentences whose tags are all known ones. Punctuation needs no tag."""
        words = [word for sentence in sentences for word in sentence.words]
        keys = neighbour_keys(words)
        tags = np.array([TAG_NUMBERS[w.upos] if w.upos in TAG_NUMBERS else _tag_by_shape(w.form) for w in words])
        numbers = np.repeat(np.arange(len(sentences)), [len(sentence.words) for sentence in sentences])
        return cls(keys, word_origins(sentences), numbers, tags, np.full_like(tags, NO_TAG))

    def first(self, words: int) -> "Corpus":
        """Return the corpus cut short after so many words."""
        span = slice(words)
        return Corpus(
            self.keys[span], self.origins[span], self.sentence_numbers[span], self.tags[span], self.guesses[span]
        )

    def counted(self, examples: ExampleCounts) -> "CorpusCounts":
        """Count it. A word without a tag takes its form's usual tag in the examples, or else the guess."""
        tags = self.tags
        if examples.tallies and NO_TAG in tags:
            tags = np.where(tags == NO_TAG, examples.usual_tags(self.keys[:, 0]), tags)
        tags = np.where(tags == NO_TAG, self.guesses, tags)
        # The gap between two sentences counts as a mark of punctuation.
        places = np.arange(len(tags)) + self.sentence_numbers + 1
        line = np.full(places[-1] + 2, _PUNCTUATION)
        line[places] = tags
        words = np.tile(np.arange(len(tags)), 3)
        left, right = line[places - 1], line[places + 1]
        cells = np.concatenate([_LEFT + left, _RIGHT + right, np.full_like(tags, _SEEN)])
        is_known = np.concatenate([left, right, np.zeros_like(tags)]) != NO_TAG
        neighbours = Tally.of(self.keys, words[is_known], cells[is_known])
        left_out = LeftOut.of(self.keys, words[is_known], cells[is_known], self.origins)
        size = np.log1p(min(len(tags), _LARGEST_CORPUS)) / np.log1p(_LARGEST_CORPUS)
        quality = [size, np.mean(self.tags != NO_TAG), np.mean(tags != NO_TAG)]
        order = np.concatenate([*_side_balances(line), quality], dtype=np.float32)
        return CorpusCounts(neighbours, order, len(tags), left_out, self.drafts)


@dataclass(frozen=True)
class CorpusCounts:
    """`order` is the same for every word. With `left_out`, no sentence of the corpus reads its own neighbours."""

    neighbours: Tally
    order: Singles
    words: int
    left_out: LeftOut | None = None
    drafts: ExampleCounts | None = None

    def neighbours_of(self, keys: Hashes, origins: Hashes) -> Singles:
        """Return [W, NEIGHBOURS_SIZE]: the tags beside each word's form, ending and tag, and how common those are."""
        lookup = Lookup.of(keys[:, _NEIGHBOUR_KEYS], origins, self.left_out)
        table = lookup.table([self.neighbours], self.left_out, _SEEN + 1)
        seen = table[..., _SEEN:]
        frequency = np.log1p(seen * 2000 / (self.words + 200)) / 5
        parts = np.sqrt(table[..., :_SEEN] / (seen + 0.7)), seen / (seen + 1), seen / (seen + 10), frequency
        return np.concatenate(parts, -1, dtype=np.float32).take(lookup.rows, 0).reshape(len(keys), -1)


def _uncounted_part(sentence: Sentence) -> tuple[str, list[tuple[str, list[str]]]]:
    """Return what a parser may read of a sentence besides what its fingerprint covers."""
    return english_translation(sentence), [(word.lemma or "", word.misc) for word in sentence.words]


def _side_balances(line: Ints) -> list[Floats]:
    """For each pair of tags, return how much likelier the first is to precede the second than to follow it.

    The first result is for direct neighbours. The second is for words further apart, with no punctuation between.
    """
    size = len(TAG_NUMBERS)
    marks_so_far = np.cumsum(line == _PUNCTUATION)
    near, far = np.zeros((2, size * size))
    for distance in range(1, _WINDOW + 1):
        first, second = line[:-distance], line[distance:]
        is_unbroken = marks_so_far[distance - 1 : -1] == marks_so_far[:-distance]
        pairs = (first * size + second)[(first != NO_TAG) & (second != NO_TAG) & is_unbroken]
        counts = near if distance == 1 else far
        counts += np.bincount(pairs, minlength=size * size) / distance
    # A rare pair says little, however large the corpus is.
    doubt = 3 + len(line) / 1000
    tables = (counts.reshape(size, size) for counts in (near, far))
    return [((table - table.T) / (table + table.T + doubt))[_PAIRS] for table in tables]


@lru_cache(maxsize=1 << 16)
def _tag_by_shape(form: str) -> int:
    return _PUNCTUATION if all(category(character).startswith("P") for character in form) else NO_TAG
