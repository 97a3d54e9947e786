"""Tags for the training data that are as bad as those of new text: each from a tagger that never saw it."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fewtrees.corpus.sentence import Sentence
from fewtrees.features.batch import Batcher
from fewtrees.networks.joint import JointNetwork
from fewtrees.training.data.batching import parts_of
from fewtrees.training.data.held_out import cross_validation, wording


def jackknifed(
    encode: Batcher, sentences: list[Sentence], folds: int, train_tagger: Callable[[list[Sentence]], JointNetwork]
) -> Batcher:
    """Return a batcher whose batches carry guessed tags, each from a tagger that was trained on the other folds.

    It can batch these sentences alone.
    """
    guesses: dict[tuple[str, ...], Tensor] = {}
    for fold, others in cross_validation(sentences, folds):
        network = train_tagger(others or fold).eval()
        for part in parts_of(fold):
            with torch.no_grad():
                shares = network(encode(part)).auxiliary_tags().softmax(-1)
            guesses |= {wording(sentence): shares[row, : len(sentence.words)] for row, sentence in enumerate(part)}
    return lambda part: replace(encode(part), guesses=pad_sequence([guesses[wording(s)] for s in part], True))
