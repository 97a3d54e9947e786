"""The segmenter's classifier: a weight for each class under each feature seen in training."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewtrees.utils.arrays import Ints

_SCRAMBLE = 0x2545F4914F6CDD1D
_SLOTS_A_KEY = 8
_SHARED = -1


@dataclass(frozen=True)
class LogLinear:
    """A linear classifier over hashed features. `keys` are the K features, ascending, and `weights` is [K, classes]."""

    keys: Ints
    weights: NDArray[np.float32]

    def scores(self, features: Ints) -> NDArray[np.float32]:
        """Score [M, features] rows, giving [M, classes]. An unseen feature adds nothing to the rules' prior."""
        rows = self._index.rows_of(features.T.ravel()).reshape(features.T.shape)
        scores: NDArray[np.float32] = self._weights_or_zero.take(rows, axis=0).sum(0)
        return scores

    @cached_property
    def _index(self) -> "_KeyIndex":
        return _KeyIndex(self.keys)

    @cached_property
    def _weights_or_zero(self) -> NDArray[np.float32]:
        return np.pad(self.weights, ((0, 1), (0, 0)))


class _KeyIndex:
    """Finds the rows of many keys at once, several times as fast as a binary search.

    It is a hash table with few keys in many slots. Only a key whose slot is shared is looked for by a binary search.
    """

    def __init__(self, keys: Ints):
        self._keys = np.append(keys, 0)
        self._missing = len(keys)
        self._bits = (_SLOTS_A_KEY * len(keys) + 1).bit_length()
        self._rows = np.full(1 << self._bits, self._missing, np.int32)
        slots = self._slots_of(keys)
        self._rows[slots] = np.arange(len(keys))
        self._rows[slots[self._rows[slots] != np.arange(len(keys))]] = _SHARED

    def rows_of(self, keys: Ints) -> NDArray[np.int32]:
        """Return each key's row, or the row after the last if it has none."""
        rows = self._rows.take(self._slots_of(keys))
        shared = np.flatnonzero(rows == _SHARED)
        rows[shared] = self._keys[:-1].searchsorted(keys[shared])
        return np.where(self._keys.take(rows) == keys, rows, np.int32(self._missing))

    def _slots_of(self, keys: Ints) -> Ints:
        return (keys * _SCRAMBLE >> (64 - self._bits)) & (len(self._rows) - 1)
