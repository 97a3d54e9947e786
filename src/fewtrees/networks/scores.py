"""What parsing asks of a network, whether numpy or torch computes it."""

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
        """[M] ascending numbers among the batch's W words, to [M, labels]"""

    def arcs(self) -> Floats:
        """[B, N, N + 1]"""

    def relations(self, sentences: Ints, words: Ints, heads: Ints) -> Singles:
        """Three [M] index vectors that name M arcs, to [M, relations]"""


class TransitionScores(Scores, Protocol):
    def derivations(self, beam: int, temperature: float) -> list[Derivation]:
        """A transition parser's work on each sentence. Any heads that the batch holds steer it."""


Network = Callable[[Numbered], Scores]
