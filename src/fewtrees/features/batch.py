"""Sentences of like length, padded into tensors."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.counts.keys import origin_of
from fewtrees.features.encoder.states import EncodedWord, States
from fewtrees.features.hints import Hints
from fewtrees.features.numbering import Numbered, numbered
from fewtrees.features.vocabulary import Vocabularies


def moved_word(word: Word, position: int, head: int | None) -> Word:
    """Return the word with another place and head. It keeps its encoder states, so none is computed twice."""
    if word.id == position and word.head == head:
        return word
    columns = position, word.form, word.lemma, word.upos, word.xpos, word.feats, head, word.deprel, None, word.misc
    if isinstance(word, EncodedWord):
        return EncodedWord(*columns, states=word.states, gloss_states=word.gloss_states, origin=word.origin)
    return Word(*columns)


def with_origins(sentence: Sentence) -> Sentence:
    """Return a copy whose words remember this sentence, wherever they are moved."""
    origin = origin_of(sentence)
    words: list[Word] = []
    for word in sentence.words:
        values = {column.name: getattr(word, column.name) for column in fields(word)}
        words.append(replace(EncodedWord(**values), origin=origin))
    return Sentence(words, sentence.comments)


def shown_hints(sentences: Iterable[Sentence]) -> list[Hints]:
    """Return the hints that training has put on these sentences' words."""
    return [getattr(word, "hints", None) or Hints() for sentence in sentences for word in sentence.words]


@dataclass(frozen=True, slots=True)
class Batch:
    """A `Numbered` batch as tensors, with `forms` padded to [B, N].

    `encoded` is large, so `encoder_states` gathers it only when asked. `guesses` [B, N, tags] exist only in training:
    they come from taggers that never saw these sentences.
    """

    lengths: Tensor
    forms: Tensor
    features: dict[str, Tensor]
    heads: Tensor
    labels: dict[str, Tensor]
    encoded: Sequence[Sequence[States]] = ()
    guesses: Tensor | None = None
    counts: dict[str, Tensor] = field(default_factory=dict)

    def is_word(self) -> Tensor:
        """Return [B, N] flags that are false for padding."""
        return torch.arange(self.forms.shape[1], device=self.forms.device) < self.lengths[:, None]

    def word_numbers(self) -> Tensor:
        """Return each word's [B, N] row in `counts`. Padding repeats the row before it."""
        return self.is_word().long().flatten().cumsum(0).view_as(self.forms) - 1

    def encoder_states(self) -> Tensor:
        """Return the words' [B, N, layers, width] states from the encoder."""
        rows = [torch.stack(list(map(torch.as_tensor, row))) for row in self.encoded]
        return pad_sequence(rows, True).to(self.lengths.device).float()


Batcher = Callable[[Sequence[Sentence]], Batch]


def make_batch(
    sentences: Sequence[Sentence], vocabularies: Vocabularies, columns: Iterable[str] = (), device: str = "cpu"
) -> Batch:
    """Number the sentences and return them as tensors. `columns` names the labels to include."""
    return as_tensors(numbered(sentences, vocabularies, columns), device)


def as_tensors(batch: Numbered, device: str) -> Batch:
    """Move a numbered batch to the device as tensors."""

    def tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(device)

    return Batch(
        lengths=tensor(batch.lengths),
        forms=tensor(batch.padded(batch.forms)),
        features={name: tensor(table) for name, table in batch.features.items()},
        heads=tensor(batch.heads),
        labels={column: tensor(labels) for column, labels in batch.labels.items()},
        encoded=batch.encoded,
        counts={source: tensor(rows) for source, rows in batch.counts.items()},
    )
