"""A sentence drawn as arcs over its glossed words, shaded by confidence: on one line, or wrapped over several."""

import html
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby

from fewtrees.corpus.drafts import strip_confidence
from fewtrees.corpus.sentence import Sentence, Word, copied
from fewtrees.corpus.translations import translations
from fewtrees.render.interlinear import arc_levels, drawable, is_right_to_left, tiers
from fewtrees.utils.terminal import display_width, printable

__all__ = ["draw", "draw_lines", "escape", "format_svg", "is_right_to_left", "shade"]

_LEVEL_HEIGHT, _WRAPPED_LEVEL_HEIGHT, _TIER_HEIGHT = 24, 17, 15
# Each tier's font size, the width that its characters are allowed, and its colour.
_TYPE = {
    "form": (16, 9.5, "#111"),
    "MSeg": (12, 7.2, "#334"),
    "MGloss": (12, 7.8, "#6a3d9a"),
    "Gloss": (12, 7.8, "#6a3d9a"),
    "upos": (11, 7.2, "#667"),
}
_LABEL_CELL, _FIXED_LABEL, _CORNER = 6.6, 6, 7
_HALO = 'stroke="#fff" stroke-width="4" paint-order="stroke"'
# A sentence that is a little too wide is shrunk by this much before it is wrapped.
_LEAST_SCALE = 0.8


def escape(text: str) -> str:
    return html.escape(printable(text))


def shade(probability: float | None) -> str:
    """From slate for a sure arc to orange for a doubtful one, lighter too for those who see no hues."""
    doubt = 0 if probability is None else min(1.0, (1 - probability) / 0.6)
    red, green, blue = (round(sure + doubt * (unsure - sure)) for sure, unsure in ((40, 232), (58, 100), (84, 10)))
    return f"#{red:02x}{green:02x}{blue:02x}"


def draw(sentence: Sentence) -> str:
    return draw_lines(sentence, math.inf)[0]


def draw_lines(sentence: Sentence, width: float, numbered: bool = False) -> list[str]:
    """Drawings about this wide. An arc from another line names its head, so wrapped words are always numbered."""
    return [line.svg() for line in _lines(sentence, width, numbered)]


def format_svg(sentences: Iterable[Sentence]) -> Iterator[str]:
    """One file for a paper: the trees one under another, with their translations and without confidences."""
    parts, width, height = [], 1, 1
    for sentence in map(copied, sentences):
        strip_confidence(sentence)
        [line] = _lines(sentence, math.inf, False)
        parts.append(f'<g transform="translate(0 {height})">{line.svg()}</g>\n')
        width, height = max(width, line.width), height + line.height + 8
        for text in translations(sentence).values():
            parts.append(_text(f"‘{text}’", 8, height + 10, 'font-size="14" fill="#111"') + "\n")
            width, height = max(width, 8 * display_width(text) + 32), height + 20
    size = f'width="{width}" height="{height}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" font-family="sans-serif">\n'
    yield from (f'<rect {size} fill="#fff"/>\n', *parts, "</svg>\n")


def _lines(sentence: Sentence, width: float, numbered: bool) -> list["_Line"]:
    words = drawable(sentence)
    rows = tiers(words)
    # Where words are numbered for editing, they stay in their places when a relation changes.
    labels = [_FIXED_LABEL if numbered else max(len(word.deprel or ""), 4) for word in words]
    widths = [_column_width(label, {name: row[i] for name, row in rows.items()}) for i, label in enumerate(labels)]
    is_wrapped = sum(widths) * _LEAST_SCALE > width
    # Lines of even length, which may each be shrunk a little.
    length = sum(widths) / math.ceil(sum(widths) * 0.9 / width) if is_wrapped else math.inf
    starts = [0, *accumulate(widths)]
    for token in sentence.multiwords:
        starts[token.first : token.last] = [starts[token.first - 1]] * (token.last - token.first)
    runs = [list(run) for _, run in groupby(words, lambda word: starts[word.id - 1] // length)]
    return [_Line(sentence, run, rows, widths, numbered or is_wrapped) for run in runs]


def _column_width(label: int, cells: dict[str, str]) -> int:
    widest = max(display_width(text) * _TYPE[name][1] for name, text in cells.items())
    return round(max(widest, label * _LABEL_CELL + 8) + 14)


@dataclass
class _Line:
    """A run of words. `rows` and `widths` are for the whole sentence."""

    sentence: Sentence
    words: list[Word]
    rows: dict[str, list[str]]
    widths: list[int]
    numbered: bool

    def __post_init__(self) -> None:
        is_wrapped = len(self.words) < len(self.sentence.words)
        own, margin = [self.widths[word.id - 1] for word in self.words], 30 * is_wrapped
        self.width = sum(own) + 2 * margin
        centres = [margin + end - width / 2 for end, width in zip(accumulate(own), own, strict=True)]
        if is_right_to_left(self.sentence):
            centres = [self.width - centre for centre in centres]
        self.centres = dict(zip((word.id for word in self.words), centres, strict=True))
        self.levels = arc_levels(self.words)
        self._place_outer_arcs()
        self.step = _WRAPPED_LEVEL_HEIGHT if is_wrapped else _LEVEL_HEIGHT
        self.base = max(self.levels.values(), default=0) * self.step + 16
        has_footer = self.numbered or any(word.arc_prob is not None for word in self.words)
        self.foot = self.base + 10 + _TIER_HEIGHT * (len(self.rows) + has_footer)
        self.tokens = [token for token in self.sentence.multiwords if token.first in self.centres]
        self.height = self.foot + 2 + 18 * bool(self.tokens)

    def _place_outer_arcs(self) -> None:
        """The root's arc and those from other lines stand over the rest, with their labels clear of each other."""
        top = max(self.levels.values(), default=0) + 1
        placed: list[tuple[Word, int]] = []
        for word in self.words:
            if word.head is not None and word.id not in self.levels:
                near = {level for other, level in placed if self._do_labels_meet(word, other)}
                self.levels[word.id] = min(set(range(top, top + len(near) + 1)) - near)
                placed.append((word, self.levels[word.id]))

    def _do_labels_meet(self, word: Word, other: Word) -> bool:
        needed = (display_width(self._label(word) + self._label(other)) / 2 + 1) * _LABEL_CELL
        return abs(self.centres[word.id] - self.centres[other.id]) < needed

    def svg(self) -> str:
        shapes = [*map(self._word, self.words), *(self._token(t.first, t.last, t.form) for t in self.tokens)]
        return (
            f'<svg width="{self.width}" height="{self.height}" viewBox="0 0 {self.width} {self.height}" '
            f'text-anchor="middle" direction="ltr" role="img" aria-label="Dependency tree" '
            f'data-base="{self.base}" data-foot="{self.foot}">{"".join(shapes)}</svg>'
        )

    def _word(self, word: Word) -> str:
        x, y = self.centres[word.id], self.base + 19
        parts = [f"<title>{escape(_details(word, self.sentence))}</title>", self._arc(word)]
        for name, row in self.rows.items():
            size, _, colour = _TYPE[name]
            parts.append(_text(row[word.id - 1], x, y, f'class="{name}" font-size="{size}" fill="{colour}"'))
            y += _TIER_HEIGHT + (name == "form")
        if self.numbered:
            parts.append(_text(str(word.id), x, y, 'class="number" font-size="11" font-weight="bold" fill="#667"'))
        elif word.arc_prob is not None:
            parts.append(_text(f"{word.arc_prob:.2f}", x, y, f'font-size="11" fill="{shade(word.arc_prob)}"'))
        place = f'data-id="{word.id}" data-x="{x:.0f}" data-width="{self.widths[word.id - 1]}"'
        return f'<g class="word" {place}>{"".join(parts)}</g>'

    def _arc(self, word: Word) -> str:
        if word.head is None:
            return ""
        colour, base = shade(word.arc_prob), self.base
        start, end = self.centres.get(word.head), self.centres[word.id]
        y = base - self.levels[word.id] * self.step
        if start is None:
            path, middle = f"M{end:.0f} {y}V{base - 6}", end
        else:
            side = 1 if end > start else -1
            start, turn = start + side * 7, side * _CORNER
            path = (
                f"M{start:.0f} {base}V{y + _CORNER}q0 -{_CORNER} {turn} -{_CORNER}"
                f"H{end - turn:.0f}q{turn} 0 {turn} {_CORNER}V{base - 6}"
            )
            # A long arc's label stays in sight of its word.
            middle = end - side * min(abs(end - start) / 2, 150)
        dashes = ' stroke-dasharray="5 3"' if word.arc_prob is not None and word.arc_prob < 0.5 else ""
        return (
            f'<path class="arc" d="{path}" fill="none" stroke="{colour}" stroke-width="1.5"{dashes}/>'
            f'<path class="tip" d="M{end:.0f} {base}l-4 -8h8z" fill="{colour}"/>'
            + _text(self._label(word), middle, y - 3, f'class="deprel" font-size="12" fill="{colour}" {_HALO}')
        )

    def _label(self, word: Word) -> str:
        is_elsewhere = word.head and word.head not in self.centres
        return f"{word.deprel or '_'} of {word.head}" if is_elsewhere else word.deprel or ""

    def _token(self, first: int, last: int, form: str) -> str:
        """A multiword token is a bracket under its words."""
        left, right = sorted((self.centres[first], self.centres[last]))
        bracket = f'<path d="M{left - 14:.0f} {self.foot + 1}v6H{right + 14:.0f}v-6" fill="none" stroke="#889"/>'
        label = _text(form, (left + right) / 2, self.foot + 13, f'font-size="12" fill="#334" {_HALO}')
        return f'<g class="multiword">{bracket}{label}</g>'


def _text(text: str, x: float, y: float, style: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'


def _details(word: Word, sentence: Sentence) -> str:
    details = [f"{word.id} {word.form}", word.lemma, word.xpos, word.feats]
    if word.arc_prob is not None:
        details.append(f"{word.arc_prob:.2f} sure")
    if word.alt_arc and word.alt_arc[0] <= len(sentence.words):
        head, probability, relation = word.alt_arc
        details.append(f"or {relation} of {sentence.words[head - 1].form if head else 'the root'} ({probability:.2f})")
    return " · ".join(filter(None, details))
