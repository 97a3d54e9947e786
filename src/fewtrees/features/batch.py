"""Sentences of like length, padded into tensors."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.hints import Hints
from fewtrees.features.vocabulary import GLOSS_STATES, UNKNOWN, Vocabularies, source_of


@dataclass(slots=True)
class EncodedWord(Word):
    """A word with what stays with it when augmentation moves it: an encoder's states for it and for its gloss.

    states: [layers, width]. gloss_states: [width]. `hints` stand in for the word's own, as training hides some.
    """

    states: Tensor | None = field(default=None, kw_only=True)
    gloss_states: Tensor | None = field(default=None, kw_only=True)
    hints: Hints | None = field(default=None, kw_only=True)


@dataclass(frozen=True, slots=True)
class Batch:
    """B sentences of up to N words, with D distinct ones among them.

    lengths: [B]. forms: [B, N], each word's row in the tables of `features`, which are [D, items].
    heads, and each of `labels`: [B, N], UNKNOWN where there is no value or no word.
    encoded: each sentence's states, word by word. They are large, so `encoder_states` gathers them when it must.
    guesses: [B, N, tags], what taggers that never saw these sentences make of them. Only training has any.
    """

    lengths: Tensor
    forms: Tensor
    features: dict[str, Tensor]
    heads: Tensor
    labels: dict[str, Tensor]
    encoded: Sequence[Sequence[Tensor]] = ()
    guesses: Tensor | None = None

    def encoder_states(self) -> Tensor:
        """[B, N, layers, width]"""
        return pad_sequence([torch.stack(list(row)) for row in self.encoded], True).to(self.lengths.device).float()


Batcher = Callable[[Sequence[Sentence]], Batch]


def make_batch(
    sentences: Sequence[Sentence],
    vocabularies: Vocabularies,
    columns: Iterable[str] = (),
    device: torch.device | str = "cpu",
) -> Batch:
    """`columns` names the labels to encode."""

    def padded(rows: list[list[int]], padding: int) -> Tensor:
        sizes = np.fromiter(map(len, rows), np.int64, len(rows))
        table = np.full((len(rows), sizes.max()), padding, np.int64)
        table[np.arange(table.shape[1]) < sizes[:, None]] = np.fromiter(chain.from_iterable(rows), np.int64)
        return torch.from_numpy(table).to(device)

    rows = [sentence.words for sentence in sentences]
    reads_tags = "tag" in vocabularies.features
    keys: list[list[Hashable]] = [[(word.form, word.upos) if reads_tags else word.form for word in row] for row in rows]
    hints: list[list[Hints]] = []
    if vocabularies.hints:
        # Words that are spelled alike may differ in their hints.
        hints = [[getattr(word, "hints", None) or vocabularies.word_list.hints(word) for word in row] for row in rows]
        keys = [list(zip(*pair, strict=True)) for pair in zip(keys, hints, strict=True)]
    distinct = dict(zip(chain.from_iterable(keys), chain.from_iterable(rows), strict=True))
    distinct_hints = dict(zip(chain.from_iterable(keys), chain.from_iterable(hints), strict=False)).values()
    numbers, numbers_of = {key: number for number, key in enumerate(distinct)}, vocabularies.feature_numbers
    features = {
        name: padded([numbers_of(name, source_of(word, name)) for word in distinct.values()], 0)
        for name in vocabularies.features
    }
    for name in vocabularies.hints:
        features[name] = padded([numbers_of(name, getattr(own, name)) for own in distinct_hints], 0)
    if vocabularies.encoder and "gloss" in vocabularies.hints:
        none = torch.zeros(vocabularies.encoder.width, dtype=torch.half)
        states = [getattr(word, "gloss_states", None) for word in distinct.values()]
        features[GLOSS_STATES] = torch.stack([none if own is None else own for own in states]).to(device)
    return Batch(
        lengths=torch.tensor([len(row) for row in rows], device=device),
        forms=padded([[numbers[key] for key in row] for row in keys], 0),
        features=features,
        heads=padded([[UNKNOWN if word.head is None else word.head for word in row] for row in rows], UNKNOWN),
        labels={
            column: padded([vocabularies.label_numbers(row, column) for row in rows], UNKNOWN) for column in columns
        },
        encoded=[[cast(Any, word).states for word in row] for row in rows if vocabularies.encoder],
    )


def group_by_length(lengths: Sequence[float], words: int) -> list[list[int]]:
    """Indices in groups of like length, each filling about this many padded positions."""
    groups: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not groups or (len(groups[-1]) + 0.5) * lengths[index] > words:
            groups.append([])
        groups[-1].append(index)
    return groups
