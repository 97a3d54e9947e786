"""Turning lines of words, morphemes and glosses that stand one under another into tokens."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from fewtrees.corpus.interlinear.alignment import Match
from fewtrees.corpus.interlinear.cells import Cell, Line, as_text, cells_of
from fewtrees.corpus.interlinear.labels import is_grammatical
from fewtrees.corpus.interlinear.matching import match_values, match_words
from fewtrees.corpus.interlinear.morphemes import (
    Morph,
    bare,
    edges,
    grouped,
    is_placeholder,
    known,
    morphs_in,
    pieces,
    spread,
    tied,
)
from fewtrees.corpus.interlinear.spelling import cleaned, letters
from fewtrees.corpus.interlinear.texts import Phrase, Token
from fewtrees.corpus.interlinear.transcription import is_pause, is_unspoken

# The roles of the lines that say something of each word or morpheme.
DETAILS = ("gloss", "pos", "lemma")
# The comment that keeps a line of which some cell found no place.
_LINE_COMMENTS = {"morph": "morphemes", "gloss": "glosses", "pos": "parts_of_speech", "lemma": "lemmas"}
_SUFFIX = re.compile(r"\s-[^\s-]")
# What typesetting makes of a hyphen.
_DASH = re.compile(r"(?<=\S)[\u2010\u2011\u2013\u2212]|[\u2010\u2011\u2013\u2212](?=\S)")


def add_lines(phrase: Phrase, lines: Mapping[str, Line], trusts_morphemes: bool = False) -> None:
    """Add one block of lines, given by role, to the phrase. A line that loses a cell is also kept whole.

    Where the text and the morphemes disagree, the words are the text's, unless `trusts_morphemes`.
    """
    lines = _with_hyphens({role: line for role, line in lines.items() if as_text(line)})
    lines = _with_boundaries_attached(lines)
    word_line, morph_line = lines.get("word") or lines.get("text", ""), lines.get("morph", "")
    # The only line of words may itself be split into morphemes.
    if not morph_line and _lists_affixes(as_text(word_line), as_text(lines.get("gloss", ""))):
        word_line, morph_line = "", word_line
    details = {role: lines[role] for role in DETAILS if role in lines}
    cells, values, lost = _details(morph_line or word_line, details, bool(morph_line))
    rows = zip((cell.text for cell in cells), *values, strict=True)
    if morph_line:
        morphs = [morphs_in(*row) if row[0] else [] for row in rows]
        _settle_lone_boundaries(cells, morphs)
        loses_gloss = trusts_morphemes and _clear_unspoken(morphs, as_text(word_line))
        tokens, is_complete = with_morphs(cells_of(word_line), cells, morphs, trusts_morphemes)
        if loses_gloss or not is_complete:
            lost = [role for role in _LINE_COMMENTS if role in lines]
    else:
        tokens = [
            Token(form, [], known(tied(gloss)), known(tied(pos)), known(tied(lemma)))
            for form, gloss, pos, lemma in rows
            if form
        ]
    phrase.tokens += tokens
    for role in lost:
        keep_line(phrase, role, lines[role])


def keep_line(phrase: Phrase, role: str, line: Line) -> None:
    """Keep a line that could not be wholly aligned, for a comment."""
    name = _LINE_COMMENTS[role]
    phrase.unaligned[name] = cleaned(f"{phrase.unaligned.get(name, '')} {as_text(line)}")


def with_morphs(
    words: Sequence[Cell], cells: Sequence[Cell], morphs: Sequence[Sequence[Morph]], trusts_morphemes: bool = False
) -> tuple[list[Token], bool]:
    """Return the words with their morphemes, and whether every morpheme found its word."""
    flat = [morph for in_cell in morphs for morph in in_cell]
    analysed = [group for group in grouped(flat) if any(letters(morph.form) for morph in group)]
    # A script without spaces has far fewer pieces of text than words.
    if not words or 3 * len(words) <= len(analysed) or (trusts_morphemes and 3 * len(words) <= 2 * len(analysed) - 2):
        return _words_of_morphs(flat), True
    matches = match_words(words, cells, morphs)
    is_complete = _uses_all([morph.form for morph in flat], matches)
    if trusts_morphemes and not is_complete:
        return _words_of_morphs(flat), True
    tokens = [Token(word.text) for word in words]
    for upper, lower in reversed(matches):
        form = " ".join(words[place].text for place in upper)
        analysis = flat[lower.start : lower.stop]
        is_unanalysed = all(is_placeholder(morph) and not morph.gloss for morph in analysis)
        tokens[upper.start : upper.stop] = [Token(form, [] if is_unanalysed else analysis)]
    return [token for token in tokens if token.form], is_complete


def spelled_word(morphs: Sequence[Morph]) -> str:
    """Spell a word by its morphemes."""
    return "".join(map(_spelled, morphs)) or "∅"


def _settle_lone_boundaries(cells: Sequence[Cell], morphs: Sequence[Sequence[Morph]]) -> None:
    """Let the first part of `takal - ek` be the stem, if only the second is glossed with a grammatical label."""
    for cell, (left, right) in zip(cells, pairwise(morphs), strict=False):
        if cell.has_lone_boundary and left and right and is_grammatical(right[0].gloss):
            left[-1].may_be_stem = not left[-1].before and not is_grammatical(left[-1].gloss)


def _clear_unspoken(morphs: list[list[Morph]], text: str) -> bool:
    """Empty the cells that are only a pause or a zero which the text lacks, and tell whether any had a gloss."""
    words = grouped([morph for in_cell in morphs for morph in in_cell])
    free = {id(word[0]) for word in words if len(word) == 1}
    loses_gloss = False
    for in_cell in morphs:
        if text and in_cell and id(in_cell[0]) in free:
            form = in_cell[0].form
            if is_unspoken(form, text) or (is_pause(form) and form not in text):
                loses_gloss |= in_cell[0].gloss not in ("", form)
                in_cell.clear()
    return loses_gloss


def _lists_affixes(words: str, glosses: str) -> bool:
    """Tell whether a line of words sets its suffixes apart: as its glosses do, or too often for them to be dashes."""
    suffixes = len(_SUFFIX.findall(words))
    if not suffixes or not glosses:
        return False
    return bool(_SUFFIX.search(glosses)) or 3 * suffixes >= len(words.split())


def _words_of_morphs(morphs: Sequence[Morph]) -> list[Token]:
    """Spell each word by its morphemes, for want of a transcription."""
    return [Token(spelled_word(group), group) for group in grouped(morphs)]


def _spelled(morph: Morph) -> str:
    """Return a morpheme's part of its word: without zeros, boundaries and the brackets around an infix."""
    form = re.sub(r"<(\w+)>", r"\1", morph.form) if "<" in morph.gloss else morph.form
    if "~" in morph.gloss:
        form = form.replace("~", "")
    # A hyphen that the gloss does not repeat belongs to the spelling, as in a double name.
    parts = [form] if len(pieces(morph.gloss)) == 1 and "=" not in form else pieces(form)
    is_affix = len(parts) > 1 or morph.before or morph.after
    return "".join(_without_zero(part) if is_affix else part for part in parts)


def _without_zero(part: str) -> str:
    # In small letters it may well be a vowel, and a digit may be a tone, so only Ø and ∅ go.
    return re.sub(r"^[Ø∅](?=\W*$)", "", part)


def _with_hyphens(lines: dict[str, Line]) -> dict[str, Line]:
    """Turn dashes into hyphens, if the glosses have them as well as the forms."""
    if not _DASH.search(as_text(lines.get("gloss", ""))):
        return lines
    return {
        role: _DASH.sub("-", line) if isinstance(line, str) else [_DASH.sub("-", cell) for cell in line]
        for role, line in lines.items()
    }


def _with_boundaries_attached(lines: dict[str, Line]) -> dict[str, Line]:
    """Add to the cell before it each boundary that the lists of morphemes and glosses both give a cell of its own."""
    forms, glosses = lines.get("morph", ""), lines.get("gloss", "")
    if isinstance(forms, str) or isinstance(glosses, str) or len(forms) != len(glosses):
        return lines
    places = [place for place in range(1, len(forms) - 1) if forms[place] == glosses[place] in ("-", "=")]
    attached = dict(lines)
    for role in ("morph", *DETAILS):
        line = lines.get(role, "")
        if not isinstance(line, str) and len(line) == len(forms):
            cells = list(line)
            for place in reversed(places):
                cells[place - 1 : place + 1] = [f"{cells[place - 1]} {forms[place]}"]
            attached[role] = cells
    return attached


def _details(line: Line, details: dict[str, Line], are_morphs: bool) -> tuple[list[Cell], list[list[str]], list[str]]:
    """Return the line's cells, a column of values for each of DETAILS, and the roles that lost a value."""
    if _are_split_by_tabs([line, *details.values()]):
        line, details = str(line).split("\t"), {role: str(other).split("\t") for role, other in details.items()}
    cells = cells_of(line, are_morphs)
    columns, lost = [], []
    shared: list[range] = []
    for role in DETAILS:
        column = [""] * len(cells)
        columns.append(column)
        if role not in details:
            continue
        matches, values = match_values(cells, cells_of(details[role], are_morphs), role == "gloss")
        for upper, lower in matches:
            value = tied(" ".join(values[place] for place in lower))
            column[upper.start : upper.stop] = spread(value, len(upper)) if len(upper) > 1 else [value]
            if role == "gloss" and len(upper) not in (1, len(pieces(value))):
                shared.append(upper)
        if not _uses_all(values, matches):
            lost.append(role)
    # Morphemes that have one gloss between them become one cell.
    for run in reversed(shared):
        cells[run.start : run.stop] = [cells[run.start]._replace(text=tied(" ".join(cells[n].text for n in run)))]
        for column in columns:
            stem = next((place for place in run if not any(edges(column[place]))), run.start)
            column[run.start : run.stop] = [column[stem]]
    return cells, columns, lost


def _are_split_by_tabs(lines: list[Line]) -> bool:
    """Tell whether tabs part the lines into as many cells each, where spaces do not."""
    typed = [line for line in lines if isinstance(line, str) and "\t" in line]
    if len(typed) < len(lines):
        return False
    return len({line.count("\t") for line in typed}) == 1 and len({len(line.split()) for line in typed}) > 1


def _uses_all(lower: Sequence[str], matches: Sequence[Match]) -> bool:
    used = {place for match in matches for place in match.lower}
    return all(place in used or not letters(bare(text)) for place, text in enumerate(lower))
