"""A sparse table of counts, which can be added to, subtracted from, and looked up for many words at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewtrees.utils.arrays import Ints, Singles

Hashes = NDArray[np.uint64]

# An entry is a key with a cell's number in place of its lowest byte.
MAX_CELLS = 256
_CELL_BITS = np.uint64(MAX_CELLS - 1)


def combined(first: Hashes, second: Hashes) -> Hashes:
    """Return a hash of each pair of hashes. Zero stands for a missing value, and a pair with one is missing too."""
    mixed = (first * np.uint64(0x9E3779B97F4A7C15) + second) * np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(31)
    mixed[(first == 0) | (second == 0)] = 0
    return mixed


@dataclass(frozen=True)
class Tally:
    """How often each cell was seen under each key. `entries` is sorted, and holds each pair of them once."""

    entries: Hashes
    counts: NDArray[np.int32]

    @classmethod
    def of(cls, keys: Hashes, words: Ints, cells: Ints) -> "Tally":
        """Count events. `keys` is [W, K], and event i counts `cells[i]` under each key of the word `words[i]`."""
        event_keys = keys[words]
        entries = (event_keys & ~_CELL_BITS) | cells.astype(np.uint64)[:, None]
        distinct, counts = np.unique(entries[event_keys != 0], return_counts=True)
        return cls(distinct, counts.astype(np.int32))

    @classmethod
    def sum(cls, tallies: "list[Tally]") -> "Tally":
        entries = np.concatenate([np.zeros(0, np.uint64), *(tally.entries for tally in tallies)])
        counts = np.concatenate([np.zeros(0, np.int32), *(tally.counts for tally in tallies)])
        distinct, places = np.unique(entries, return_inverse=True)
        totals = np.bincount(places, counts, len(distinct)).astype(np.int32)
        return cls(distinct[totals != 0], totals[totals != 0])

    def negated(self) -> "Tally":
        return Tally(self.entries, -self.counts)

    def add_to(self, table: Singles, keys: Hashes) -> None:
        """Add the counts under each of the [W, K] keys to its row of the contiguous [W, K, cells] table."""
        starts = np.searchsorted(self.entries, keys.ravel() & ~_CELL_BITS)
        sizes = np.searchsorted(self.entries, keys.ravel() | _CELL_BITS, "right") - starts
        found = np.arange(sizes.sum()) + np.repeat(starts - sizes.cumsum() + sizes, sizes)
        row_starts = np.repeat(np.arange(keys.size) * table.shape[-1], sizes)
        table.ravel()[row_starts + (self.entries[found] & _CELL_BITS).astype(np.int64)] += self.counts[found]
