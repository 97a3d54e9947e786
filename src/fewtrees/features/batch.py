"""Sentences of like length, padded into tensors."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.hints import Hints
from fewtrees.features.numbering import Numbered, numbered
from fewtrees.features.vocabulary import Vocabularies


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
    """What `Numbered` holds, but with `forms` padded to [B, N].

    `encoded` is large, so `encoder_states` gathers it when it must.
    guesses: [B, N, tags], what taggers that never saw these sentences make of them. Only training has any.
    """

    lengths: Tensor
    forms: Tensor
    features: dict[str, Tensor]
    heads: Tensor
    labels: dict[str, Tensor]
    encoded: Sequence[Sequence[Tensor]] = ()
    guesses: Tensor | None = None

    def is_word(self) -> Tensor:
        """[B, N]"""
        return torch.arange(self.forms.shape[1], device=self.forms.device) < self.lengths[:, None]

    def encoder_states(self) -> Tensor:
        """[B, N, layers, width]"""
        return pad_sequence([torch.stack(list(row)) for row in self.encoded], True).to(self.lengths.device).float()


Batcher = Callable[[Sequence[Sentence]], Batch]


def make_batch(
    sentences: Sequence[Sentence], vocabularies: Vocabularies, columns: Iterable[str] = (), device: str = "cpu"
) -> Batch:
    return as_tensors(numbered(sentences, vocabularies, columns), device)


def as_tensors(batch: Numbered, device: str) -> Batch:
    def tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(device)

    forms = np.zeros_like(batch.heads)
    forms[np.arange(forms.shape[1]) < batch.lengths[:, None]] = batch.forms
    features, labels = ({name: tensor(array) for name, array in own.items()} for own in (batch.features, batch.labels))
    return Batch(tensor(batch.lengths), tensor(forms), features, tensor(batch.heads), labels, batch.encoded)
