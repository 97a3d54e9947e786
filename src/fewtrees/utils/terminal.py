"""Text for a terminal: control characters made visible, and tables that line up in any script."""

import re
import unicodedata
from collections.abc import Sequence

# Control characters would drive the terminal, and overrides would reorder the rest of the line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return the text with its control characters written as escapes."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 draft" or "2 drafts"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def display_width(text: str) -> int:
    """Return how many columns of a terminal the text takes."""
    visible = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)


def table(rows: Sequence[Sequence[str]], alignment: str) -> str:
    """Return the rows as lines whose columns line up. `alignment` has "<" or ">" for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, width: int, side: str) -> str:
        padding = " " * (width - display_width(cell))
        return cell + padding if side == "<" else padding + cell

    return "".join("  ".join(map(padded, row, widths, alignment)).rstrip() + "\n" for row in cells)
