"""Cutting a passage into the windows of subwords that an encoder reads, and finding each span's subwords in them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fewtrees.features.encoder.source import Passage
from fewtrees.utils.arrays import Ints


class Layout(NamedTuple):
    """How an encoder reads one passage.

    `windows` are lists of subword IDs, with their start and end marks. Joined end to end, their states make one table.
    `rows` has that table's rows for each span in turn, and `counts` says how many each span has.
    """

    windows: list[list[int]]
    rows: Ints
    counts: Ints


@dataclass(frozen=True)
class Subwords:
    """An encoder's `tokenizers.Tokenizer`, the marks that go around a text, and how many subwords fit between them."""

    tokenizer: Any
    opening: list[int]
    closing: list[int]
    window: int

    def layout(self, passage: Passage) -> Layout:
        """Return a passage's layout. A long one is read in windows that overlap by a quarter at each end."""
        encoding = self.tokenizer.encode(passage.text, add_special_tokens=False)
        ids = encoding.ids
        margin = self.window // 4
        step = len(ids) if len(ids) <= self.window else self.window - 2 * margin
        windows: list[list[int]] = []
        # Each subword's row in the table of all windows.
        places: list[int] = []
        rows_before = 0
        for start in range(0, len(ids), max(step, 1)):
            left = min(start, margin)
            windows.append(self.opening + ids[start - left : start + step + margin] + self.closing)
            first = rows_before + len(self.opening) + left
            places += range(first, first + min(step, len(ids) - start))
            rows_before += len(windows[-1])
        subwords, counts = _overlapping(encoding.offsets, passage.spans)
        return Layout(windows, np.array(places, np.int64)[subwords], counts)


def _overlapping(offsets: list[tuple[int, int]], spans: list[tuple[int, int]]) -> tuple[Ints, Ints]:
    """Return the numbers of the subwords whose offsets overlap each span in turn, and how many each span has."""
    starts, ends = np.array(offsets, np.int64).reshape(-1, 2).T
    wanted = np.array(spans, np.int64).reshape(-1, 2)
    first = np.searchsorted(np.maximum.accumulate(ends), wanted[:, 0], "right")
    counts = (np.searchsorted(np.maximum.accumulate(starts), wanted[:, 1]) - first).clip(0)
    return np.arange(counts.sum()) + np.repeat(first - counts.cumsum() + counts, counts), counts
