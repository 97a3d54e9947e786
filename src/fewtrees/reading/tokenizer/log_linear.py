"""The segmenter's classifier: a weight for each class under each feature seen in training."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewtrees.utils.arrays import Ints, compiled

_SCRAMBLE = 0x2545F4914F6CDD1D


@dataclass(frozen=True)
class LogLinear:
    """keys: [K] hashed features, ascending. weights: [K, classes]."""

    keys: Ints
    weights: NDArray[np.float32]

    def scores(self, features: Ints) -> NDArray[np.float32]:
        """[M, features] to [M, classes]. A feature never seen adds nothing, so the rules' prior decides."""
        return _scores(np.ascontiguousarray(features), self._slots, self.keys, self.weights)

    @cached_property
    def _slots(self) -> Ints:
        return _hash_table(self.keys, 1 << (2 * len(self.keys)).bit_length())


@compiled
def _slot_of(key: int, slots: Ints, keys: Ints) -> int:
    """The slot that holds this key's row, or else the empty one where it belongs."""
    slot = (key * _SCRAMBLE >> 32) & (len(slots) - 1)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@compiled
def _hash_table(keys: Ints, size: int) -> Ints:
    slots = np.full(size, -1)
    for row, key in enumerate(keys):
        slots[_slot_of(key, slots, keys)] = row
    return slots


@compiled
def _scores(features: Ints, slots: Ints, keys: Ints, weights: NDArray[np.float32]) -> NDArray[np.float32]:
    scores = np.zeros((len(features), weights.shape[1]), np.float32)
    for number in range(len(features)):
        for place in range(features.shape[1]):
            row = slots[_slot_of(features[number, place], slots, keys)]
            if row >= 0:
                for column in range(weights.shape[1]):
                    scores[number, column] += weights[row, column]
    return scores
