"""Tags for the training data that are as bad as those of new text: each from a tagger that never saw it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fewtrees.corpus.sentence import Sentence
from fewtrees.features.batch import Batch
from fewtrees.networks.joint import JointNetwork
from fewtrees.training.held_out import wording
from fewtrees.training.schedule import parts_of

Encoder = Callable[[Sequence[Sentence]], Batch]


def jackknifed(
    encode: Encoder, sentences: list[Sentence], folds: int, train_tagger: Callable[[list[Sentence]], JointNetwork]
) -> Encoder:
    """An encoder of these sentences whose batches carry the guesses. Copies of a sentence share a fold."""
    fold_of = {words: number % folds for number, words in enumerate(dict.fromkeys(map(wording, sentences)))}
    guesses: dict[tuple[str, ...], Tensor] = {}
    for fold in set(fold_of.values()):
        own = [sentence for sentence in sentences if fold_of[wording(sentence)] == fold]
        network = train_tagger([sentence for sentence in sentences if fold_of[wording(sentence)] != fold] or own).eval()
        for part in parts_of(own):
            with torch.no_grad():
                shares = network(encode(part)).auxiliary_tags().softmax(-1)
            guesses |= {wording(sentence): shares[row, : len(sentence.words)] for row, sentence in enumerate(part)}
    return lambda part: replace(encode(part), guesses=pad_sequence([guesses[wording(s)] for s in part], True))
