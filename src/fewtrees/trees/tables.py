"""Batches of arc tables: padding them, and finding the cells that are arcs."""

from collections.abc import Sequence

import numpy as np

from fewtrees.utils.arrays import Flags, Floats, Ints


def padded(tables: Sequence[Floats]) -> tuple[Floats, Ints]:
    """Return the sentences' arc tables as one batch that is padded with zeros, and their lengths."""
    lengths = np.array([len(table) for table in tables])
    batch = np.zeros((len(tables), lengths.max(), lengths.max() + 1))
    for row, table in enumerate(tables):
        batch[row, : len(table), : len(table) + 1] = table
    return batch, lengths


def word_mask(lengths: Ints, width: int) -> Flags:
    """Return which of a batch's [B, width] places hold a word."""
    return np.arange(width) < lengths[:, None]


def arc_mask(lengths: Ints, width: int) -> Flags:
    """Return which of a batch's [B, width, width + 1] cells are arcs: neither padding, nor from a word to itself."""
    are_heads = word_mask(lengths + 1, width + 1)
    return word_mask(lengths, width)[:, :, None] & are_heads[:, None, :] & ~np.eye(width, width + 1, 1, bool)
