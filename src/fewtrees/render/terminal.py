"""Trees as indented lines of text, for a terminal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.utils.terminal import printable, table

_METER_CELLS = 5


def format_trees(sentences: Iterable[Sentence]) -> Iterator[str]:
    """Yield each sentence as a table, with a row for each word under that of its head."""
    for sentence in sentences:
        confidence = "" if sentence.confidence is None else f"  (confidence {sentence.confidence:.2f})"
        title = printable(f"[{sentence.sent_id}] {sentence.text}{confidence}")
        rows = [_row(word, branch, sentence) for word, branch in _branches(sentence)]
        yield f"{title}\n{table(rows, '><<<<<')}\n"


def _branches(sentence: Sentence) -> Iterator[tuple[Word, str]]:
    """Yield the words from the root down, each with the drawn branch that leads to it from its head."""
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
    """Return a word's cells: its ID, branch and form, relation, tag, a meter of its confidence, and any rival arc."""
    meter = rival = ""
    if word.arc_prob is not None:
        meter = f"{'█' * round(word.arc_prob * _METER_CELLS):·<{_METER_CELLS}} {word.arc_prob:.2f}"
    if word.alt_arc:
        head, probability, relation = word.alt_arc
        rival = f"or {relation} of {head} {sentence.words[head - 1].form}" if head else "or the root"
        rival += f" ({probability:.2f})"
    return [str(word.id), branch + word.form, word.deprel or "_", word.upos or "_", meter, rival]
