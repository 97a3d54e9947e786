"""The segmenter's classifier: a weight for each class under each feature seen in training."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewtrees.trees.arrays import Ints


@dataclass(frozen=True)
class LogLinear:
    """keys: [K] hashed features, ascending. weights: [K, classes]."""

    keys: Ints
    weights: NDArray[np.float32]

    def scores(self, features: Ints) -> NDArray[np.float32]:
        """[M, features] to [M, classes]. A feature never seen adds nothing, so the rules' prior decides."""
        if not len(self.keys):
            return np.zeros((len(features), self.weights.shape[1]), np.float32)
        rows = np.searchsorted(self.keys, features).clip(max=len(self.keys) - 1)
        is_known = (self.keys[rows] == features).astype(np.float32)
        scores: NDArray[np.float32] = np.einsum("mf,mfc->mc", is_known, self.weights[rows])
        return scores
