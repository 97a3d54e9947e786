"""Where the words, arcs and labels of a drawn tree go. The SVG and the LaTeX drawings share this layout.

Lengths are in the pixels of the SVG, whose words are set at 16. The width of a text is estimated from its characters.
"""

import math
import unicodedata
from dataclasses import replace
from itertools import accumulate, groupby, pairwise

from fewtrees.corpus.sentence import Sentence, Word, misc_value
from fewtrees.utils.terminal import display_width

# The width that is allowed for a character of each tier, and for one of a label.
_CHARACTER_WIDTHS = {"form": 9.5, "MSeg": 7.2, "MGloss": 7.8, "Gloss": 7.8, "upos": 7.2}
_LABEL_CHARACTER_WIDTH = 7.4
_COLUMN_GAP = 14
# What an arc needs besides its label, for its corners and for the arcs that start beside it.
_LABEL_CLEARANCE = 17
# Every column has room for a label of this many characters.
_SHORT_LABEL = 4
# Where words are numbered for editing, there is room for most relations, so that changing one seldom moves a word.
_USUAL_LABEL = 6
_WRAPPED_MARGIN = 30
# A sentence that is a little too wide is left to be shrunk, down to this scale, before it is wrapped.
_LEAST_SCALE = 0.8


def is_right_to_left(sentence: Sentence) -> bool:
    """Return whether most of a sentence's letters are of a script that is written from right to left."""
    return reads_right_to_left("".join(word.form for word in sentence.words))


def reads_right_to_left(text: str) -> bool:
    """Return whether most of a text's letters are of a script that is written from right to left."""
    directions = [unicodedata.bidirectional(character) for character in text]
    return directions.count("R") + directions.count("AL") > directions.count("L")


class Line:
    """One line of a drawing: a run of a sentence's words, with their arcs.

    An inner arc joins two words of the line. An outer arc comes straight down from above, because its head is the
    root or stands on another line. Each dict but `tiers` is keyed by word ID, and an arc goes by that of its dependent.
    """

    def __init__(self, sentence: Sentence, words: list[Word], tiers: dict[str, list[str]], widths: list[int]):
        """Lay out the words. `tiers` and `widths` have a value for every word of the sentence."""
        self.sentence = sentence
        self.words = words
        self.is_wrapped = len(words) < len(sentence.words)
        self.tiers = {name: [cells[word.id - 1] for word in words] for name, cells in tiers.items()}
        self.widths = {word.id: widths[word.id - 1] for word in words}
        self.multiwords = [token for token in sentence.multiwords if token.first in self.widths]
        self.labels = {word.id: self._label(word) for word in words if word.head is not None}
        # How high each arc stands, counted from 1.
        self.levels = self._inner_levels()
        self._outer = [dependent for dependent in self.labels if dependent not in self.levels]
        # An inner arc's label stands between its dependent and this word.
        self.label_bounds = self._label_bounds()
        self._make_room_for_labels()
        self._stack_outer_arcs()

        margin = self._margin()
        self.width = sum(self.widths.values()) + 2 * margin
        ends = dict(zip(self.widths, accumulate(self.widths.values()), strict=True))
        self.centres = {word_id: margin + ends[word_id] - width / 2 for word_id, width in self.widths.items()}
        if is_right_to_left(sentence):
            self.centres = {word_id: self.width - centre for word_id, centre in self.centres.items()}

    def _label(self, word: Word) -> str:
        """Return the text on a word's arc. An arc from another line also gives the number of its head."""
        if word.head and word.head not in self.widths:
            return f"{word.deprel or '_'} of {word.head}"
        return word.deprel or ""

    def _inner_levels(self) -> dict[int, int]:
        """Put each inner arc just above the shorter arcs that it overlaps."""
        arcs = [(word.id, word.head) for word in self.words if word.head and word.head in self.widths]
        # The height that is taken over the gap after each word.
        heights = dict.fromkeys(self.widths, 0)
        levels = {}
        for dependent, head in sorted(arcs, key=lambda arc: abs(arc[0] - arc[1])):
            gaps = range(min(dependent, head), max(dependent, head))
            levels[dependent] = 1 + max(heights[gap] for gap in gaps)
            heights |= dict.fromkeys(gaps, levels[dependent])
        return levels

    def _label_bounds(self) -> dict[int, int]:
        """Find for each inner arc the nearest word at which another arc cuts through it, or else its head."""
        heads = {word.id: word.head for word in self.words if word.head and word.id in self.levels}
        tallest = dict.fromkeys(self.widths, 0.0) | dict.fromkeys(self._outer, math.inf)
        for dependent, head in heads.items():
            for end in (dependent, head):
                tallest[end] = max(tallest[end], self.levels[dependent])
        bounds = {}
        for dependent, head in heads.items():
            step = 1 if head > dependent else -1
            passed = range(dependent + step, head, step)
            bounds[dependent] = next((word for word in passed if tallest[word] >= self.levels[dependent]), head)
        return bounds

    def _make_room_for_labels(self) -> None:
        """Widen columns until no label reaches the upright part of an arc."""
        for dependent, bound in self.label_bounds.items():
            self._keep_apart(dependent, bound, self._label_width(dependent) + _LABEL_CLEARANCE)
        for first, second in pairwise(self._outer):
            widest = max(self._label_width(first), self._label_width(second))
            self._keep_apart(first, second, (widest + _LABEL_CLEARANCE) / 2)

    def _keep_apart(self, first: int, second: int, distance: float) -> None:
        """Widen two words' columns alike, if their centres are not yet this far apart."""
        shortfall = math.ceil(distance - self._distance(first, second))
        if shortfall > 0:
            self.widths[first] += shortfall
            self.widths[second] += shortfall

    def _stack_outer_arcs(self) -> None:
        """Put the outer arcs above all inner ones, each at the lowest level where its label meets no other."""
        lowest = max(self.levels.values(), default=0) + 1
        last_at_level: dict[int, int] = {}
        for dependent in self._outer:
            level = lowest
            while level in last_at_level and self._do_labels_meet(dependent, last_at_level[level]):
                level += 1
            self.levels[dependent] = level
            last_at_level[level] = dependent

    def _do_labels_meet(self, first: int, second: int) -> bool:
        needed = (self._label_width(first) + self._label_width(second) + _LABEL_CLEARANCE) / 2
        return self._distance(first, second) < needed

    def _margin(self) -> int:
        """Return the room to leave at each end of the line, so that the label of an outer arc is not cut off."""
        margin = _WRAPPED_MARGIN if self.is_wrapped else 0
        for dependent in self._outer:
            for end in (self.words[0].id, self.words[-1].id):
                room = self._distance(dependent, end) + self.widths[end] / 2
                margin = max(margin, math.ceil(self._label_width(dependent) / 2 - room))
        return margin

    def _distance(self, first: int, second: int) -> float:
        """Return the distance between the centres of two words."""
        gaps = range(min(first, second), max(first, second))
        return sum(self.widths[gap] + self.widths[gap + 1] for gap in gaps) / 2

    def _label_width(self, dependent: int) -> float:
        return display_width(self.labels[dependent]) * _LABEL_CHARACTER_WIDTH


def lay_out(sentence: Sentence, width: float, for_editing: bool = False) -> list[Line]:
    """Lay a sentence out in lines of about this width. A multiword token is never parted."""
    words = _with_drawable_arcs(sentence)
    tiers = _tiers(words)
    widths = []
    for index, word in enumerate(words):
        label = _USUAL_LABEL if for_editing else max(len(word.deprel or ""), _SHORT_LABEL)
        widest = max(display_width(cells[index]) * _CHARACTER_WIDTHS[name] for name, cells in tiers.items())
        widths.append(math.ceil(max(widest + _COLUMN_GAP, label * _LABEL_CHARACTER_WIDTH + _LABEL_CLEARANCE)))
    total = sum(widths)
    if total * _LEAST_SCALE <= width:
        return [Line(sentence, words, tiers, widths)]
    # The lines are of even length, and each may be shrunk a little.
    length = total / math.ceil(total * 0.9 / width)
    starts = [0, *accumulate(widths)]
    for token in sentence.multiwords:
        starts[token.first : token.last] = [starts[token.first - 1]] * (token.last - token.first)
    runs = groupby(words, lambda word: starts[word.id - 1] // length)
    return [Line(sentence, list(run), tiers, widths) for _, run in runs]


def _with_drawable_arcs(sentence: Sentence) -> list[Word]:
    """Return the words without any arc that cannot be drawn, such as one from beyond the sentence's end."""
    return [
        word if 0 <= (word.head or 0) <= len(sentence.words) and word.head != word.id else replace(word, head=None)
        for word in sentence.words
    ]


def _tiers(words: list[Word]) -> dict[str, list[str]]:
    """Return the rows of text under the arcs, by name: the forms, morphemes, glosses and tags of all the words.

    A row of morphemes or glosses is left out if it is empty or only repeats the row that it refines.
    """
    tiers = {"form": [word.form for word in words]}
    for name, repeated in (("MSeg", "form"), ("MGloss", ""), ("Gloss", "MGloss")):
        cells = [misc_value(word.misc, name) or "" for word in words]
        others = tiers.get(repeated, [""] * len(words))
        if any(cell and cell != other for cell, other in zip(cells, others, strict=True)):
            tiers[name] = cells
    tiers["upos"] = [word.upos or "" for word in words]
    return tiers
