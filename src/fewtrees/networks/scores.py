"""What parsing asks of a network, whether ONNX Runtime or torch computes it."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fewtrees.features.numbering import Numbered
from fewtrees.features.vocabulary import TagColumn
from fewtrees.trees.transition.derivations import Derivation
from fewtrees.utils.arrays import Floats, Ints, Singles

StoredWeights = dict[str, NDArray[np.float16]]


class Scores(Protocol):
    """One network's pass over one batch."""

    def tags(self, column: TagColumn, words: Ints) -> Singles:
        """Return the [M, labels] scores of M words, given by ascending numbers among the batch's W words."""

    def arcs(self) -> Floats:
        """Return the score of every head for every word, as [B, N, N + 1] with the root first."""

    def relations(self, sentences: Ints, words: Ints, heads: Ints) -> Singles:
        """Return the [M, relations] scores of the M arcs that these three vectors of indices name."""


class TransitionScores(Scores, Protocol):
    """The pass of a network that has a transition parser."""

    def derivations(self, beam: int, temperature: float) -> list[Derivation]:
        """Run the transition parser on each sentence. Any heads that the batch holds steer it."""


Network = Callable[[Numbered], Scores]
