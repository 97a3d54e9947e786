"""Sentences of like length, as the numbers that a network reads."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fewtrees.corpus.sentence import Sentence
from fewtrees.features.encoder.states import States
from fewtrees.features.hints import Hints
from fewtrees.features.vocabulary import GLOSS_STATES, UNKNOWN, Vocabularies
from fewtrees.utils.arrays import Ints, Singles


@dataclass(frozen=True)
class Numbered:
    """A batch as arrays of numbers: B sentences of up to N words, W in all, with D distinct words among them.

    `lengths` is [B]. `forms` is [W], and gives each word's row in the tables of `features`, which are [D, items].
    `heads` and each of `labels` are [B, N], with UNKNOWN where there is no value or no word. `encoded` has the
    encoder's states for each word of each sentence. `counts` has a [W, ...] array for each source of counts that has
    anything to say.
    """

    lengths: Ints
    forms: Ints
    features: dict[str, NDArray[Any]]
    heads: Ints
    labels: dict[str, Ints]
    encoded: Sequence[Sequence[States]]
    counts: dict[str, NDArray[Any]]

    @cached_property
    def is_word(self) -> NDArray[np.bool_]:
        """[B, N] flags that are false for padding."""
        return np.arange(self.heads.shape[1]) < self.lengths[:, None]

    def padded(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Spread a [W, ...] array over [B, N, ...], with zeros for padding."""
        table = np.zeros((*self.heads.shape, *rows.shape[1:]), rows.dtype)
        table[self.is_word] = rows
        return table

    @cached_property
    def encoder_states(self) -> Singles:
        """The encoder's states for all the words, of the shape [W, layers, width]."""
        return np.stack([states for row in self.encoded for states in row], dtype=np.float32)


def numbered(sentences: Sequence[Sentence], vocabularies: Vocabularies, columns: Iterable[str] = ()) -> Numbered:
    """Turn sentences into the numbers that a network reads. `columns` names the labels to include."""
    rows = [sentence.words for sentence in sentences]
    words = list(chain.from_iterable(rows))
    reads_tags = "tag" in vocabularies.features
    keys: list[Hashable] = [(word.form, word.upos) if reads_tags else word.form for word in words]
    hints: list[Hints] = []
    if vocabularies.hints:
        # Words that are spelled alike may differ in their hints.
        hints = [getattr(word, "hints", None) or vocabularies.word_list.hints(word) for word in words]
        keys = list(zip(keys, hints, strict=True))
    distinct = dict(zip(keys, words, strict=True))
    distinct_hints = dict(zip(keys, hints, strict=False)).values()
    numbers = {key: number for number, key in enumerate(distinct)}
    numbers_of = vocabularies.feature_numbers
    forms = [word.form for word in distinct.values()]
    tags = (word.upos or "" for word in distinct.values())
    features: dict[str, NDArray[Any]] = {
        name: numbers_of(name, tags if name == "tag" else forms) for name in vocabularies.features
    }
    features |= {name: numbers_of(name, map(attrgetter(name), distinct_hints)) for name in vocabularies.hints}
    if vocabularies.encoder and "gloss" in vocabularies.hints:
        zeros = np.zeros(vocabularies.encoder.width, np.float16)
        states = [getattr(word, "gloss_states", None) for word in distinct.values()]
        features[GLOSS_STATES] = np.stack([zeros if state is None else np.asarray(state) for state in states])
    return Numbered(
        lengths=np.array(list(map(len, rows))),
        forms=np.fromiter(map(numbers.__getitem__, keys), np.int64, len(keys)),
        features=features,
        heads=_padded([[UNKNOWN if word.head is None else word.head for word in row] for row in rows], UNKNOWN),
        labels={name: _padded([vocabularies.label_numbers(row, name) for row in rows], UNKNOWN) for name in columns},
        encoded=[[cast(Any, word).states for word in row] for row in rows if vocabularies.encoder],
        counts=_joined_counts(sentences),
    )


def _joined_counts(sentences: Sequence[Sentence]) -> dict[str, NDArray[Any]]:
    """Return the counts that these sentences carry, by source. A sentence that lacks a source gets zeros."""
    by_sentence = [getattr(sentence, "counts", {}) for sentence in sentences]
    models = {source: rows for counts in by_sentence for source, rows in counts.items()}
    return {
        source: np.concatenate(
            [
                counts[source] if source in counts else np.zeros((len(sentence.words), *model.shape[1:]), model.dtype)
                for sentence, counts in zip(sentences, by_sentence, strict=True)
            ]
        )
        for source, model in models.items()
    }


def _padded(rows: list[list[int]], padding: int) -> Ints:
    """Return rows of different lengths as one table, with `padding` after the shorter ones."""
    sizes = np.fromiter(map(len, rows), np.int64, len(rows))
    table = np.full((len(rows), sizes.max()), padding, np.int64)
    table[np.arange(table.shape[1]) < sizes[:, None]] = np.fromiter(chain.from_iterable(rows), np.int64)
    return table


def group_by_length(lengths: Sequence[float], words: int) -> list[list[int]]:
    """Group the indices of sentences by like length, so that each group pads to about this many words."""
    groups: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not groups or (len(groups[-1]) + 0.5) * lengths[index] > words:
            groups.append([])
        groups[-1].append(index)
    return groups
