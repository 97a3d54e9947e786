"""One sentence drawn as arcs over its words, shaded by confidence."""

import html
import unicodedata
from dataclasses import replace
from itertools import accumulate

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.utils.terminal import display_width, printable

_LEVEL_HEIGHT = 26
_WORD_CELL, _LABEL_CELL = 9.5, 6.8
_CORNER = 8


def escape(text: str) -> str:
    return html.escape(printable(text))


def is_right_to_left(sentence: Sentence) -> bool:
    directions = [unicodedata.bidirectional(c) for word in sentence.words for c in word.form]
    return directions.count("R") + directions.count("AL") > directions.count("L")


def shade(probability: float | None) -> str:
    """From slate for a sure arc to orange for a doubtful one, lighter too for those who see no hues."""
    doubt = 0 if probability is None else min(1.0, (1 - probability) / 0.6)
    red, green, blue = (round(sure + doubt * (unsure - sure)) for sure, unsure in ((40, 232), (58, 100), (84, 10)))
    return f"#{red:02x}{green:02x}{blue:02x}"


def draw(sentence: Sentence) -> str:
    """Whatever cannot be drawn, such as a head beyond the sentence's end, is left out."""
    words = [
        w if 0 <= (w.head or 0) <= len(sentence.words) and w.head != w.id else replace(w, head=None)
        for w in sentence.words
    ]
    widths = [_column_width(word) for word in words]
    total = sum(widths)
    centres = [end - width / 2 for end, width in zip(accumulate(widths), widths, strict=True)]
    if is_right_to_left(sentence):
        centres = [total - centre for centre in centres]
    levels = _levels(words)
    top = max(levels.values(), default=0) + 1
    base = top * _LEVEL_HEIGHT + 14
    shapes = []
    for word, x in zip(words, centres, strict=True):
        parts = [f"<title>{escape(_details(word, sentence))}</title>"]
        if word.head is not None:
            start = centres[word.head - 1] if word.head else x
            parts.append(_arc(word, start, x, base, base - levels.get(word.id, top) * _LEVEL_HEIGHT))
        parts.append(_text(word.form, x, base + 19, 'class="form" font-size="16" fill="#111"'))
        parts.append(_text(word.upos or "", x, base + 35, 'class="upos" font-size="11" fill="#667"'))
        if word.arc_prob is not None:
            parts.append(_text(f"{word.arc_prob:.2f}", x, base + 49, f'font-size="11" fill="{shade(word.arc_prob)}"'))
        shapes.append(f'<g class="word" data-id="{word.id}" data-x="{x:.0f}">{"".join(parts)}</g>')
    return (
        f'<svg width="{total:.0f}" height="{base + 56}" text-anchor="middle" direction="ltr" role="img" '
        f'aria-label="Dependency tree" data-base="{base}">{"".join(shapes)}</svg>'
    )


def _column_width(word: Word) -> float:
    labels = max(len(word.upos or ""), len(word.deprel or ""), 4)
    return max(display_width(word.form) * _WORD_CELL, labels * _LABEL_CELL + 12) + 16


def _levels(words: list[Word]) -> dict[int, int]:
    """Each arc lies just above the shorter arcs that it overlaps."""
    heights = [0] * len(words)
    levels = {}
    for word in sorted((word for word in words if word.head), key=lambda word: abs(word.id - (word.head or 0))):
        left, right = sorted((word.id, word.head or 0))
        levels[word.id] = 1 + max(heights[left:right])
        heights[left:right] = [levels[word.id]] * (right - left)
    return levels


def _arc(word: Word, start: float, end: float, base: float, y: float) -> str:
    colour = shade(word.arc_prob)
    if word.head:
        side = 1 if end > start else -1
        start += side * 7
        turn = side * _CORNER
        path = (
            f"M{start:.0f} {base}V{y + _CORNER}q0 -{_CORNER} {turn} -{_CORNER}"
            f"H{end - turn:.0f}q{turn} 0 {turn} {_CORNER}V{base - 6}"
        )
    else:
        path = f"M{end:.0f} {y}V{base - 6}"
    dashes = ' stroke-dasharray="5 3"' if word.arc_prob is not None and word.arc_prob < 0.5 else ""
    halo = 'stroke="#fff" stroke-width="4" paint-order="stroke"'
    return (
        f'<path class="arc" d="{path}" fill="none" stroke="{colour}" stroke-width="1.5"{dashes}/>'
        f'<path class="tip" d="M{end:.0f} {base}l-4 -8h8z" fill="{colour}"/>'
        + _text(word.deprel or "", (start + end) / 2, y - 4, f'class="deprel" font-size="12" fill="{colour}" {halo}')
    )


def _text(text: str, x: float, y: float, style: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'


def _details(word: Word, sentence: Sentence) -> str:
    details = [f"{word.id} {word.form}", word.lemma, word.xpos, word.feats]
    if word.alt_arc and word.alt_arc[0] <= len(sentence.words):
        head, probability, relation = word.alt_arc
        details.append(f"or {relation} of {sentence.words[head - 1].form if head else 'the root'} ({probability:.2f})")
    return " · ".join(filter(None, details))
