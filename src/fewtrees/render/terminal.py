"""Trees and tables as plain lines of text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from fewtrees.corpus.sentence import Sentence, Word

# Control characters would drive the terminal, and overrides would reorder the rest of the line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_METER_CELLS = 5


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def display_width(text: str) -> int:
    visible = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)


def table(rows: Sequence[Sequence[str]], alignment: str) -> str:
    """`alignment` has "<" or ">" for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, width: int, side: str) -> str:
        padding = " " * (width - display_width(cell))
        return cell + padding if side == "<" else padding + cell

    return "".join("  ".join(map(padded, row, widths, alignment)).rstrip() + "\n" for row in cells)


def format_trees(sentences: Iterable[Sentence]) -> Iterator[str]:
    for sentence in sentences:
        confidence = "" if sentence.confidence is None else f"  (confidence {sentence.confidence:.2f})"
        title = printable(f"[{sentence.sent_id}] {sentence.text}{confidence}")
        rows = [_row(word, branch, sentence) for word, branch in _branches(sentence)]
        yield f"{title}\n{table(rows, '><<<<<')}\n"


def _branches(sentence: Sentence) -> Iterator[tuple[Word, str]]:
    """Each word below its head, with the lines that lead to it."""
    dependents = defaultdict(list)
    for word in sentence.words:
        dependents[word.head or 0].append(word)
    waiting = [(word, "", "") for word in reversed(dependents[0])]
    while waiting:
        word, branch, indent = waiting.pop()
        yield word, branch
        for number, dependent in enumerate(reversed(dependents[word.id])):
            fork, stem = ("├─ ", "│  ") if number else ("└─ ", "   ")
            waiting.append((dependent, indent + fork, indent + stem))


def _row(word: Word, branch: str, sentence: Sentence) -> list[str]:
    meter = rival = ""
    if word.arc_prob is not None:
        meter = f"{'█' * round(word.arc_prob * _METER_CELLS):·<{_METER_CELLS}} {word.arc_prob:.2f}"
    if word.alt_arc:
        head, probability, relation = word.alt_arc
        rival = f"or {relation} of {head} {sentence.words[head - 1].form}" if head else "or the root"
        rival += f" ({probability:.2f})"
    return [str(word.id), branch + word.form, word.deprel or "_", word.upos or "_", meter, rival]
