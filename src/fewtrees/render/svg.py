"""A sentence drawn in SVG, as arcs over its glossed words that are shaded by confidence."""

import html
import math
from collections.abc import Iterable, Iterator

from fewtrees.corpus.drafts import strip_confidence
from fewtrees.corpus.sentence import MultiwordToken, Sentence, Word, copied
from fewtrees.corpus.translations import translations
from fewtrees.render.layout import Line, is_right_to_left, lay_out
from fewtrees.utils.terminal import display_width, printable

__all__ = ["draw", "draw_lines", "escape", "format_svg", "is_right_to_left", "shade"]

_LEVEL_HEIGHT = 24
_WRAPPED_LEVEL_HEIGHT = 17
_TIER_HEIGHT = 15
_MULTIWORD_HEIGHT = 22
_CORNER = 7
# Each tier's font size and colour.
_TYPE = {
    "form": (16, "#111"),
    "MSeg": (12, "#334"),
    "MGloss": (12, "#6a3d9a"),
    "Gloss": (12, "#6a3d9a"),
    "upos": (11, "#667"),
}
_HALO = 'stroke="#fff" stroke-width="4" paint-order="stroke"'


def escape(text: str) -> str:
    """Return a user's text in a form that stays text in HTML and SVG."""
    return html.escape(printable(text))


def shade(probability: float | None) -> str:
    """Return an arc's colour: slate if it is sure, and orange, which is also lighter, if it is doubtful."""
    doubt = 0 if probability is None else min(1.0, (1 - probability) / 0.6)
    red, green, blue = (round(sure + doubt * (unsure - sure)) for sure, unsure in ((40, 232), (58, 100), (84, 10)))
    return f"#{red:02x}{green:02x}{blue:02x}"


def draw(sentence: Sentence) -> str:
    """Draw a sentence on one line, however long it is."""
    return draw_lines(sentence, math.inf)[0]


def draw_lines(sentence: Sentence, width: float, numbered: bool = False) -> list[str]:
    """Draw a sentence in lines of about this width, each an `<svg>` element.

    With `numbered`, the words show their IDs, for editing. Wrapped words always do, since an arc from another line
    names its head by number.
    """
    return [_Drawing(line, numbered or line.is_wrapped).svg() for line in lay_out(sentence, width, numbered)]


def format_svg(sentences: Iterable[Sentence]) -> Iterator[str]:
    """Write one figure for a paper: the trees one under another, with their translations and without confidences."""
    parts = []
    width = height = 1
    for sentence in map(copied, sentences):
        strip_confidence(sentence)
        [line] = lay_out(sentence, math.inf)
        drawing = _Drawing(line, numbered=False)
        parts.append(f'<g transform="translate(0 {height})">{drawing.svg()}</g>\n')
        width = max(width, line.width)
        height += drawing.height + 8
        for text in translations(sentence).values():
            parts.append(_text(f"‘{text}’", 8, height + 10, 'font-size="14" fill="#111"') + "\n")
            width = max(width, 8 * display_width(text) + 32)
            height += 20
    size = f'width="{width}" height="{height}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" font-family="sans-serif">\n'
    yield f'<rect {size} fill="#fff"/>\n'
    yield from parts
    yield "</svg>\n"


class _Drawing:
    """The shapes of one line. Its arcs stand on the height `base`, and its text ends at the height `foot`."""

    def __init__(self, line: Line, numbered: bool):
        self.line = line
        self.numbered = numbered
        self.level_height = _WRAPPED_LEVEL_HEIGHT if line.is_wrapped else _LEVEL_HEIGHT
        self.base = max(line.levels.values(), default=0) * self.level_height + 16
        self.foot = self.base + 10 + _TIER_HEIGHT * len(line.tiers)
        if numbered or any(word.arc_prob is not None for word in line.words):
            self.foot += _TIER_HEIGHT
        self.height = self.foot + 2
        if line.multiwords:
            self.height += _MULTIWORD_HEIGHT

    def svg(self) -> str:
        line = self.line
        shapes = [self._word(index, word) for index, word in enumerate(line.words)]
        shapes += map(self._multiword, line.multiwords)
        return (
            f'<svg width="{line.width}" height="{self.height}" viewBox="0 0 {line.width} {self.height}" '
            f'text-anchor="middle" direction="ltr" role="img" aria-label="Dependency tree" '
            f'data-base="{self.base}" data-foot="{self.foot}">{"".join(shapes)}</svg>'
        )

    def _word(self, index: int, word: Word) -> str:
        """Draw a word's arc and its column of text, which ends in its number or else its confidence."""
        x = self.line.centres[word.id]
        y = self.base + 19
        parts = [f"<title>{escape(_details(word, self.line.sentence))}</title>", self._arc(word)]
        for name, cells in self.line.tiers.items():
            size, colour = _TYPE[name]
            parts.append(_text(cells[index], x, y, f'class="{name}" font-size="{size}" fill="{colour}"'))
            y += _TIER_HEIGHT + 1 if name == "form" else _TIER_HEIGHT
        if self.numbered:
            parts.append(_text(str(word.id), x, y, 'class="number" font-size="11" font-weight="bold" fill="#667"'))
        elif word.arc_prob is not None:
            parts.append(_text(f"{word.arc_prob:.2f}", x, y, f'font-size="11" fill="{shade(word.arc_prob)}"'))
        place = f'data-id="{word.id}" data-x="{x:.0f}" data-width="{self.line.widths[word.id]}"'
        return f'<g class="word" {place}>{"".join(parts)}</g>'

    def _arc(self, word: Word) -> str:
        """Draw the arc that ends in this word, with its arrowhead and its label."""
        if word.head is None:
            return ""
        line = self.line
        end = line.centres[word.id]
        y = self.base - line.levels[word.id] * self.level_height
        if word.head in line.centres:
            side = 1 if end > line.centres[word.head] else -1
            # An arc leaves its head a little to one side, clear of the arrow that arrives there.
            start = line.centres[word.head] + side * 7
            turn = side * _CORNER
            path = (
                f"M{start:.0f} {self.base}V{y + _CORNER}q0 -{_CORNER} {turn} -{_CORNER}"
                f"H{end - turn:.0f}q{turn} 0 {turn} {_CORNER}V{self.base - 6}"
            )
            room = abs(end - line.centres[line.label_bounds[word.id]])
            # A long arc's label stays in sight of its word.
            label_x = end - side * min(room / 2, 150)
        else:
            path = f"M{end:.0f} {y}V{self.base - 6}"
            label_x = end
        colour = shade(word.arc_prob)
        dashes = ' stroke-dasharray="5 3"' if word.arc_prob is not None and word.arc_prob < 0.5 else ""
        return (
            f'<path class="arc" d="{path}" fill="none" stroke="{colour}" stroke-width="1.5"{dashes}/>'
            f'<path class="tip" d="M{end:.0f} {self.base}l-4 -8h8z" fill="{colour}"/>'
            + _text(line.labels[word.id], label_x, y - 5, f'class="deprel" font-size="12" fill="{colour}" {_HALO}')
        )

    def _multiword(self, token: MultiwordToken) -> str:
        """Draw a multiword token as a bracket under its words."""
        left, right = sorted((self.line.centres[token.first], self.line.centres[token.last]))
        bracket = f'<path d="M{left - 14:.0f} {self.foot + 1}v6H{right + 14:.0f}v-6" fill="none" stroke="#889"/>'
        label = _text(token.form, (left + right) / 2, self.foot + 19, 'font-size="12" fill="#334"')
        return f'<g class="multiword">{bracket}{label}</g>'


def _text(text: str, x: float, y: float, style: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'


def _details(word: Word, sentence: Sentence) -> str:
    """Return what pointing at a word shows: its lemma and features, how sure its arc is, and any rival arc."""
    details = [f"{word.id} {word.form}", word.lemma, word.xpos, word.feats]
    if word.arc_prob is not None:
        details.append(f"{word.arc_prob:.2f} sure")
    if word.alt_arc and word.alt_arc[0] <= len(sentence.words):
        head, probability, relation = word.alt_arc
        details.append(f"or {relation} of {sentence.words[head - 1].form if head else 'the root'} ({probability:.2f})")
    return " · ".join(filter(None, details))
