"""A sparse table of counts, which can be added to, subtracted from, and looked up for many words at once."""

from collections.abc import Iterable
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
        """Add the counts under each of R keys to its row of the contiguous [R, cells] table."""
        starts = np.searchsorted(self.entries, keys & ~_CELL_BITS)
        sizes = np.searchsorted(self.entries, keys | _CELL_BITS, "right") - starts
        found = np.arange(sizes.sum()) + np.repeat(starts - sizes.cumsum() + sizes, sizes)
        row_starts = np.repeat(np.arange(len(keys)) * table.shape[1], sizes)
        table.ravel()[row_starts + (self.entries[found] & _CELL_BITS).astype(np.int64)] += self.counts[found]


@dataclass(frozen=True)
class LeftOut:
    """What some sentences must subtract from a tally, so that each reads all the others and not itself.

    The counts are negative. Their keys are combined with a sentence's origin, so only that sentence's words find them.
    """

    tally: Tally
    origins: Hashes

    @classmethod
    def of(cls, keys: Hashes, words: Ints, cells: Ints, origins: Hashes) -> "LeftOut":
        """Leave out the events that `Tally.of` counts for the same arguments. `origins` has one for each word."""
        return cls(Tally.of(combined(keys, origins[:, None]), words, cells).negated(), np.unique(origins))


@dataclass(frozen=True)
class Lookup:
    """The distinct questions that some words ask of a tally. Words share most of their keys, so these are few.

    A table of answers has a row for each of `shared_keys`. Then come rows for the sentences that are left out, each of
    which corrects one of the `shared_rows` by the counts under one of the `private_keys`. `rows` is [W, K], and gives
    the answer for each key of each word.
    """

    shared_keys: Hashes
    private_keys: Hashes
    shared_rows: Ints
    rows: Ints

    @classmethod
    def of(cls, keys: Hashes, origins: Hashes, *left_out: LeftOut | None) -> "Lookup":
        """Gather the [W, K] keys of words with these [W] origins, for tallies that leave these sentences out."""
        shared_keys, rows = np.unique(keys, return_inverse=True)
        rows = rows.reshape(keys.shape)
        is_left_out = np.zeros(len(keys), np.bool_)
        for sentences in filter(None, left_out):
            is_left_out |= np.isin(origins, sentences.origins)
        with_origins = combined(keys[is_left_out], origins[is_left_out, None])
        private_keys, private_rows = np.unique(with_origins, return_inverse=True)
        private_rows = private_rows.reshape(with_origins.shape)
        shared_rows = np.empty(len(private_keys), np.int64)
        shared_rows[private_rows] = rows[is_left_out]
        rows[is_left_out] = len(shared_keys) + private_rows
        return cls(shared_keys, private_keys, shared_rows, rows)

    def table(self, tallies: Iterable[Tally], left_out: LeftOut | None, cells: int) -> Singles:
        """Return the [rows, cells] sums of these tallies."""
        table = np.zeros((len(self.shared_keys) + len(self.private_keys), cells), np.float32)
        shared, private = np.split(table, [len(self.shared_keys)])
        for tally in tallies:
            tally.add_to(shared, self.shared_keys)
        private[:] = shared.take(self.shared_rows, 0)
        if left_out:
            left_out.tally.add_to(private, self.private_keys)
        return table
