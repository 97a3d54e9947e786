"""Pairing gold and system words when their segmentation differs, as the CoNLL 2018 shared task defines it."""

import os
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fewtrees.corpus.sentence import Sentence, Word, about, words_of
from fewtrees.corpus.spacing import nfc
from fewtrees.errors import InputError

Span = tuple[int, int]

ROOT, NO_HEAD = -1, -2


@dataclass(frozen=True, slots=True)
class Placed:
    """A word, its token's span in the text without spaces, and its head's index in the document."""

    word: Word
    start: int
    end: int
    in_multiword: bool
    head: int


class Document:
    """Sentences laid end to end, with the place of each sentence, token and word in their text without spaces."""

    def __init__(self, sentences: Iterable[Sentence]):
        self.sentences = list(sentences)
        self.sentence_spans: list[Span] = []
        self.token_spans: list[Span] = []
        self.words: list[Placed] = []
        pieces = []
        end = 0
        for sentence in self.sentences:
            sentence_start = end
            first_word = len(self.words)
            for token in sentence.tokens():
                pieces.append(_without_spaces(token.form))
                start, end = end, end + len(pieces[-1])
                self.token_spans.append((start, end))
                for word in words_of(token, sentence):
                    self.words.append(Placed(word, start, end, word is not token, _head_index(word, first_word)))
            self.sentence_spans.append((sentence_start, end))
        self.text = "".join(pieces)

    def sentence_at(self, offset: int) -> int:
        """Return the index of the sentence in which this offset of the text lies."""
        return bisect_right(self.sentence_spans, offset, key=lambda span: span[0]) - 1


def _head_index(word: Word, first_word: int) -> int:
    """Return the index in the document of a word's head, given that of its sentence's first word."""
    if word.head is None:
        return NO_HEAD
    return first_word + word.head - 1 if word.head else ROOT


def align(gold: Document, system: Document) -> list[tuple[int, int]]:
    """Return the pairs of gold and system words that stand for each other, as indices into the documents' words."""
    _check_same_text(gold, system)
    pairs: list[tuple[int, int]] = []
    g = s = 0
    while g < len(gold.words) and s < len(system.words):
        gold_word, system_word = gold.words[g], system.words[s]
        if gold_word.in_multiword or system_word.in_multiword:
            gold_stretch, system_stretch = _multiword_stretch(gold.words, system.words, g, s)
            forms = ([_form(gold.words[i]) for i in gold_stretch], [_form(system.words[i]) for i in system_stretch])
            pairs += [(gold_stretch[i], system_stretch[j]) for i, j in _common_subsequence(*forms)]
            g, s = gold_stretch.stop, system_stretch.stop
        elif (gold_word.start, gold_word.end) == (system_word.start, system_word.end):
            pairs.append((g, s))
            g, s = g + 1, s + 1
        elif gold_word.start <= system_word.start:
            g += 1
        else:
            s += 1
    return pairs


def _multiword_stretch(gold: list[Placed], system: list[Placed], g: int, s: int) -> tuple[range, range]:
    """Return the gold and system words of the shortest stretch of text from here that cuts no multiword token."""
    sides = gold, system
    cursors = [g, s]
    # The side whose multiword token opens the stretch.
    lead = 0 if gold[g].in_multiword else 1
    opener, other = sides[lead][cursors[lead]], sides[1 - lead][cursors[1 - lead]]
    if not other.in_multiword and other.start < opener.start:
        cursors[1 - lead] += 1
    starts = cursors.copy()
    end = opener.end
    while True:
        waiting = [(side, words[cursors[side]]) for side, words in enumerate(sides) if cursors[side] < len(words)]
        if not any(word.start < end if word.in_multiword else word.end <= end for _, word in waiting):
            return range(starts[0], cursors[0]), range(starts[1], cursors[1])
        side, word = min(waiting, key=lambda entry: entry[1].start)
        cursors[side] += 1
        if word.in_multiword:
            end = max(end, word.end)


def _common_subsequence(first: list[str], second: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the pairs of indices at which a longest common subsequence lies in the two lists."""
    longest = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]
    for i in reversed(range(len(first))):
        for j in reversed(range(len(second))):
            matched = longest[i + 1][j + 1] + 1 if first[i] == second[j] else 0
            longest[i][j] = max(matched, longest[i + 1][j], longest[i][j + 1])
    i = j = 0
    while i < len(first) and j < len(second):
        if first[i] == second[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif longest[i + 1][j] == longest[i][j]:
            i += 1
        else:
            j += 1


def _form(placed: Placed) -> str:
    """Return the form by which a word is matched within a multiword stretch."""
    return (nfc(placed.word.form) if placed.in_multiword else _without_spaces(placed.word.form)).lower()


def _without_spaces(form: str) -> str:
    return nfc(form if form.isalnum() else "".join(c for c in form if unicodedata.category(c) != "Zs"))


def _check_same_text(gold: Document, system: Document) -> None:
    """Refuse two documents whose characters differ, and show where they first do."""
    if gold.text == system.text:
        return
    at = len(os.path.commonprefix([gold.text, system.text]))  # noqa: RUF071
    expected, found = (repr(d.text[at : at + 20]) if d.text[at:] else "nothing more" for d in (gold, system))
    message = f"the system's text has {found} where the gold text has {expected}. Parse the gold file's own text."
    document = system if system.sentences else gold
    raise InputError(about(document.sentences[document.sentence_at(at)], message))
