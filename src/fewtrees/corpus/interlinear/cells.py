"""The cells of an interlinear line, and the columns in which two lines set them."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fewtrees.corpus.interlinear.morphemes import BOUNDARIES, tied
from fewtrees.corpus.interlinear.spelling import cleaned
from fewtrees.corpus.spacing import nfc

# A line as it was typed, or its cells where the file lists them one by one.
Line = str | Sequence[str]

_WORD = re.compile(r"\S+")
# A boundary that stands alone belongs to what precedes it: Toolbox pads `un  -` to the width of its gloss.
_MORPHEME = re.compile(r"\S+(?:\s+[-=](?!\S))?")
_LONGEST_ALIGNED_LINE = 5000
_OFF_EXACT_COLUMN = 1.5
_OFF_ROUGH_COLUMN = 0.5
# Toolbox counts bytes, and other programs characters or what is seen. An editor may since have changed accents.
_WIDTHS: tuple[Callable[[str], int], ...] = (
    lambda text: len(text.encode(errors="replace")),
    len,
    lambda text: len(nfc(text).encode(errors="replace")),
    lambda text: len(nfc(text)),
    lambda text: len(unicodedata.normalize("NFD", text).encode(errors="replace")),
    lambda text: sum(_seen_width(character) for character in text),
)


class Cell(NamedTuple):
    """A word, morpheme or gloss. `before` is all that stands to its left, or None if the line has no columns."""

    text: str
    before: str | None = None
    # The boundary at its end stood between spaces, so the line does not say which side is the affix.
    has_lone_boundary: bool = False


@dataclass(frozen=True)
class Columns:
    """Where the cells of two lines start, by the measure of width that fits them best."""

    upper: list[int]
    lower: list[int]
    lower_ends: list[int]
    width: Callable[[str], int]

    @cached_property
    def are_exact(self) -> bool:
        """Whether each upper cell has a lower one flush beneath it, or nothing at all, as when a program set them."""
        starts = set(self.lower)
        return all(start in starts or self._is_empty(upper) for upper, start in enumerate(self.upper))

    def cost(self, upper: int, lower: int) -> float:
        """Return the cost of matching two cells, by where they start. Columns set by hand are weak evidence."""
        if self.upper[upper] == self.lower[lower]:
            return 0
        return _OFF_EXACT_COLUMN if self.are_exact else _OFF_ROUGH_COLUMN

    def holds(self, upper: int, lower: int) -> bool:
        """Tell whether the lower cell surely belongs to the upper cell's column."""
        return self.are_exact and self._starts_within(upper, lower)

    def is_blank_beneath(self, upper: int) -> bool:
        """Tell whether the upper cell was surely given nothing."""
        return self.are_exact and self._is_empty(upper)

    def _starts_within(self, upper: int, lower: int) -> bool:
        is_last = upper + 1 == len(self.upper)
        return self.upper[upper] <= self.lower[lower] and (is_last or self.lower[lower] < self.upper[upper + 1])

    def _is_empty(self, upper: int) -> bool:
        lower = bisect_left(self.lower_ends, self.upper[upper] + 1)
        if lower == len(self.lower):
            return True
        return self.lower[lower] > self.upper[upper] and not self._starts_within(upper, lower)


def cells_of(line: Line, are_morphemes: bool = False) -> list[Cell]:
    """Split a line into cells. One with tabs has no columns, since nobody knows how wide its tabs were."""
    if not isinstance(line, str):
        # Leipzig's rule 2A allows a space before a hyphen, inside one cell.
        return [Cell(tied(text), None, _ends_in_lone_boundary(text)) for text in map(cleaned, line)]
    has_columns = "\t" not in line and len(line) < _LONGEST_ALIGNED_LINE
    cells = []
    for found in (_MORPHEME if are_morphemes else _WORD).finditer(line):
        if text := cleaned(found[0]):
            has_lone_boundary = _ends_in_lone_boundary(text)
            text = text.replace(" ", "") if has_lone_boundary else text
            cells.append(Cell(text, line[: found.start()] if has_columns else None, has_lone_boundary))
    return cells


def as_text(line: Line) -> str:
    return cleaned(line if isinstance(line, str) else " ".join(line))


def find_columns(upper: Sequence[Cell], lower: Sequence[Cell]) -> Columns | None:
    """Return the lines' columns, or None if too few cells stand flush for the lines to have been aligned."""
    if not upper or not lower or upper[0].before is None or lower[0].before is None:
        return None
    above, below = ([cell.before or "" for cell in cells] for cells in (upper, lower))
    # Lines with no padding would fit only by chance.
    if "  " not in above[-1] and "  " not in below[-1]:
        return None
    widths = [len] if (above[-1] + below[-1]).isascii() else _WIDTHS
    # An indent is an empty first cell, or only makes up for a shorter marker.
    indents = dict.fromkeys([(0, 0), (len(above[0]), len(below[0]))])
    measured = [
        ([width(text[top:]) for text in above], [width(text[bottom:]) for text in below], width)
        for top, bottom in indents
        for width in widths
    ]
    tops, bottoms, width = max(measured, key=lambda starts: len({*starts[0]} & {*starts[1]}))
    flush = len({*tops} & {*bottoms} - {0})
    if 2 * flush < max(min(len(upper), len(lower)) - 1, 1):
        return None
    return Columns(tops, bottoms, [start + width(cell.text) for start, cell in zip(bottoms, lower, strict=True)], width)


def _ends_in_lone_boundary(text: str) -> bool:
    return text[-2:-1] == " " and text[-1] in BOUNDARIES


def _seen_width(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
