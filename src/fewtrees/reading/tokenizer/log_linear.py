"""The segmenter's classifier: a weight for each class under each feature seen in training."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewtrees.utils.arrays import Ints, compiled

_SCRAMBLE = 0x2545F4914F6CDD1D


@dataclass(frozen=True)
class LogLinear:
    """A linear classifier over hashed features. `keys` are the K features, ascending, and `weights` is [K, classes]."""

    keys: Ints
    weights: NDArray[np.float32]

    def scores(self, features: Ints) -> NDArray[np.float32]:
        """Score [M, features] rows, giving [M, classes]. An unseen feature adds nothing to the rules' prior."""
        return _scores(np.ascontiguousarray(features), self._slots, self.keys, self.weights)

    @cached_property
    def _slots(self) -> Ints:
        return _hash_table(self.keys, 1 << (2 * len(self.keys)).bit_length())


@compiled
def _slot_of(key: int, slots: Ints, keys: Ints) -> int:
    """Return the slot of the hash table that holds this key's row, or else the empty slot where it belongs."""
    slot = (key * _SCRAMBLE >> 32) & (len(slots) - 1)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@compiled
def _hash_table(keys: Ints, size: int) -> Ints:
    """Build an open-addressing table from each key to its row. `size` is a power of two, and an empty slot has -1."""
    slots = np.full(size, -1)
    for row, key in enumerate(keys):
        slots[_slot_of(key, slots, keys)] = row
    return slots


@compiled
def _scores(features: Ints, slots: Ints, keys: Ints, weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """Sum the weights of each row's known features."""
    scores = np.zeros((len(features), weights.shape[1]), np.float32)
    for number in range(len(features)):
        for place in range(features.shape[1]):
            row = slots[_slot_of(features[number, place], slots, keys)]
            if row >= 0:
                for column in range(weights.shape[1]):
                    scores[number, column] += weights[row, column]
    return scores
