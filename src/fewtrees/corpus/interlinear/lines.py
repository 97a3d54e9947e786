"""Lines of words, morphemes and glosses that stand one under another, as in Toolbox."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from fewtrees.corpus.interlinear.matching import by_spelling, grouped, in_order
from fewtrees.corpus.interlinear.morphemes import (
    BOUNDARIES,
    Morph,
    bare,
    is_morpheme,
    joined,
    known,
    morphs_in,
    pieces,
    spread,
    tied,
)
from fewtrees.corpus.interlinear.spelling import cleaned, letters
from fewtrees.corpus.interlinear.texts import Phrase, Token
from fewtrees.corpus.spacing import nfc

# A boundary that stands alone belongs to what precedes it: Toolbox pads `un  -` to the width of its gloss.
_CELL = re.compile(r"\S+(?:\s+[-=](?!\S))?")
_PADDING = re.compile(r"\s\s|\t")
_SUFFIX = re.compile(r"\s-[^\s-]")
# The comment that keeps a line which cannot be aligned.
LINE_COMMENTS = {"morph": "morphemes", "gloss": "glosses", "pos": "parts_of_speech", "lemma": "lemmas"}
_LONGEST_ALIGNED_LINE = 5000
# Toolbox counts bytes, and other programs characters or what is seen. An editor may since have changed accents.
_WIDTHS: tuple[Callable[[str], int], ...] = (
    lambda text: len(text.encode(errors="replace")),
    len,
    lambda text: len(nfc(text).encode(errors="replace")),
    lambda text: len(nfc(text)),
    lambda text: len(unicodedata.normalize("NFD", text).encode(errors="replace")),
    lambda text: sum(not unicodedata.combining(character) for character in text.expandtabs()),
)


class _Cell(NamedTuple):
    before: str
    text: str


def add_lines(phrase: Phrase, lines: Mapping[str, str]) -> None:
    """Add one block of lines, given by role, to the phrase. A line that cannot be aligned is kept whole."""
    word_line = lines.get("word") or lines.get("text", "")
    morph_line = lines.get("morph", "")
    # The only line of words may itself be split into morphemes.
    if not morph_line and all(_SUFFIX.search(line) for line in (word_line, lines.get("gloss", ""))):
        word_line, morph_line = "", word_line
    if not morph_line:
        tokens, unaligned = _glossed_words(word_line, lines)
    elif not word_line:
        morphs, unaligned = _morphs(morph_line, lines)
        tokens = words_of_morphs([morph for cell in morphs for morph in cell])
    else:
        morphs, unaligned = _morphs(morph_line, lines)
        tokens, is_complete = _with_morphs(word_line, morph_line, morphs)
        unaligned = unaligned if is_complete else [role for role in LINE_COMMENTS if lines.get(role)]
    phrase.tokens += tokens
    for role in unaligned:
        name = LINE_COMMENTS[role]
        phrase.unaligned[name] = cleaned(f"{phrase.unaligned.get(name, '')} {lines[role]}")


def words_of_morphs(morphs: Sequence[Morph]) -> list[Token]:
    """For want of a transcription, each word is spelled by its morphemes."""
    return [
        Token("".join(part for morph in group for part in pieces(morph.form) if part not in "Ø∅") or "∅", group)
        for group in grouped([morph for morph in morphs if morph.form])
    ]


def _glossed_words(line: str, lines: Mapping[str, str]) -> tuple[list[Token], list[str]]:
    cells = _cells(line, r"\S+")
    tokens, unaligned = [Token(cell.text) for cell in cells], []
    for role in filter(lines.get, ("gloss", "pos", "lemma")):
        if (values := _beneath(cells, _cells(lines[role], r"\S+"))) is None:
            unaligned.append(role)
        for token, value in zip(tokens, values or (), strict=False):
            setattr(token, role, known(tied(value)))
    return tokens, unaligned


def _morphs(line: str, lines: Mapping[str, str]) -> tuple[list[list[Morph]], list[str]]:
    """The morphemes of each cell of the line, and the roles of the lines that do not fit it."""
    cells = _cells(line)
    found = {role: _beneath(cells, _cells(lines[role])) for role in filter(lines.get, ("gloss", "pos", "lemma"))}
    columns = (found.get(role) or [""] * len(cells) for role in ("gloss", "pos", "lemma"))
    morphs = [morphs_in(*row) for row in zip((cell.text for cell in cells), *columns, strict=True)]
    words = grouped([morph for cell in morphs for morph in cell if is_morpheme(morph)])
    unaligned = [role for role, values in found.items() if values is None and not _by_word(words, role, lines[role])]
    return morphs, unaligned


def _by_word(words: list[list[Morph]], role: str, line: str) -> bool:
    """A line may have a cell for each word, where the morphemes have one each, or the reverse."""
    cells = tied(cleaned(line)).split()
    excess = [len(pieces(cell)) - len(morphs) for morphs, cell in zip(words, cells, strict=False)]
    if len(cells) != len(words) or min(excess, default=0) < 0 < max(excess):
        return False
    for morphs, cell in zip(words, cells, strict=True):
        values = spread(bare(cell), len(morphs))
        if role == "gloss" and len(pieces(cell)) != len(morphs):
            morphs[0].form, morphs[0].after = bare(joined(morphs, [morph.form for morph in morphs])), ""
            for morph in morphs[1:]:
                morph.form = morph.gloss = ""
            del morphs[1:]
        for morph, value in zip(morphs, values, strict=False):
            setattr(morph, role, known(value))
    return True


def _with_morphs(word_line: str, morph_line: str, morphs: list[list[Morph]]) -> tuple[list[Token], bool]:
    cells = _cells(word_line, r"\S+")
    words, flat = [cell.text for cell in cells], [morph for cell in morphs for morph in cell if is_morpheme(morph)]
    if tokens := in_order(words, flat):
        return tokens, True
    spans = _columns(cells, _cells(morph_line))
    if spans and all(morphs[span] or not letters(word) for word, span in zip(words, spans, strict=True)):
        own = ([morph for cell in morphs[span] for morph in cell if is_morpheme(morph)] for span in spans)
        return list(map(Token, words, own)), True
    return by_spelling(words, flat)


def _beneath(upper: list[_Cell], lower: list[_Cell]) -> list[str] | None:
    """What stands beneath each upper cell: by the columns if they fit, or else by the order if the counts do."""
    texts = [cell.text for cell in lower]
    if spans := _columns(upper, lower):
        values = [" ".join(texts[span]) for span in spans]
        # A short line of single spaces fits any columns, with all its cells in the first few.
        if values[-1] or len(list(filter(None, values))) == len(lower):
            return values
    if len(upper) == len(lower):
        return None if _has_slipped(upper, lower) else texts
    # Punctuation often has no gloss.
    if sum(bool(letters(cell.text)) for cell in upper) == len(lower):
        rest = iter(texts)
        return [next(rest) if letters(cell.text) else "" for cell in upper]
    return None


def _has_slipped(upper: list[_Cell], lower: list[_Cell]) -> bool:
    """The counts may agree by chance. Then an affix stands over a stem's gloss, and a stem over an affix's."""
    kinds = {tuple(bare(cell.text) != cell.text for cell in pair) for pair in zip(upper, lower, strict=True)}
    return kinds >= {(True, False), (False, True)}


def _columns(upper: list[_Cell], lower: list[_Cell]) -> list[slice] | None:
    """The lower cells in each upper cell's column, if by some measure the first of them always starts with it."""
    if not upper or not lower or max(len(upper[-1].before), len(lower[-1].before)) >= _LONGEST_ALIGNED_LINE:
        return None
    # Lines with no padding were not aligned, and would fit only by chance.
    if not any(_PADDING.search(cells[-1].before) for cells in (upper, lower)):
        return None
    is_plain = all(cells[-1].before.isascii() and "\t" not in cells[-1].before for cells in (upper, lower))
    for width in [len] if is_plain else _WIDTHS:
        starts, below = ([width(cell.before) for cell in cells] for cells in (upper, lower))
        firsts = [bisect_left(below, start) for start in starts]
        spans = [slice(first, end) for first, end in pairwise([*firsts, len(lower)])]
        is_flush = all(below[span][:1] in ([], [start]) for span, start in zip(spans, starts, strict=True))
        is_clear = all(
            not first or width(lower[first - 1].before) + len(bare(lower[first - 1].text)) <= start
            for first, start in zip(firsts, starts, strict=True)
        )
        if is_flush and is_clear and not firsts[0]:
            return spans
    return None


def _cells(line: str, pattern: str | re.Pattern[str] = _CELL) -> list[_Cell]:
    line = line.lstrip()
    found = ((match.start(), cleaned(match[0])) for match in re.finditer(pattern, line))
    return [
        _Cell(line[: min(start, _LONGEST_ALIGNED_LINE)], text.replace(" ", "") if text[-1] in BOUNDARIES else text)
        for start, text in found
        if text
    ]
