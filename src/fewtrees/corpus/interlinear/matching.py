"""Which morphemes belong to which word, and which gloss to which form: the costs for `alignment`."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from fewtrees.corpus.interlinear.alignment import UNMATCHED, WITHIN_COLUMN, Match, sure_matches
from fewtrees.corpus.interlinear.cells import Cell, Columns, find_columns
from fewtrees.corpus.interlinear.morphemes import (
    Morph,
    are_bound,
    bare,
    edges,
    grouped,
    is_morpheme,
    is_placeholder,
    known,
    pieces,
)
from fewtrees.corpus.interlinear.spelling import are_alike, letters, shared_letters

# A boundary that one line has and the other lacks.
_BOUNDARY_DIFFERS = 1.0
# A form and a gloss with different numbers of morphemes.
_OTHER_COUNT = 1.5
# An affix over a stem's gloss, or the reverse. Two of them outweigh counts that agree.
_AFFIX_FOR_STEM = 2.5
# A word that shares no letter with its morphemes. It is less than leaving both unmatched, for `went` is `go`.
_UNLIKE = 3.0
# A gloss that is dropped. It is more than a form that has none.
_LEFT_OVER = 3.0
_LONGEST_GLOSS = 6
_MOST_MORPHS = 20
# A word may be unlike its morphemes, but not this many letters' worth of words that are like their neighbours'.
_SLIPPED_LETTERS = 4

_Step = tuple[int, int, float]


def match_words(words: Sequence[Cell], cells: Sequence[Cell], morphs: Sequence[Sequence[Morph]]) -> list[Match]:
    """Match words with runs of morphemes. `morphs` has those of each cell, and a match counts them through."""
    flat = [morph for in_cell in morphs for morph in in_cell]
    if matches := _in_order([word.text for word in words], flat):
        return matches
    cell_of = [place for place, in_cell in enumerate(morphs) for _ in in_cell]
    costs = _WordCosts([word.text for word in words], flat, cell_of, find_columns(words, cells))
    return sure_matches(len(words), len(flat), costs.steps)


def match_values(forms: Sequence[Cell], values: Sequence[Cell], are_glosses: bool) -> tuple[list[Match], list[str]]:
    """Match forms with their glosses, tags or lemmas. Also return the values, with those that touched parted."""
    columns = find_columns(forms, values)
    upper, lower = [cell.text for cell in forms], [cell.text for cell in values]
    # One gloss that is too long may push all the rest by a column, so rough columns do not overrule equal counts.
    if columns and len(upper) == len(lower) and not columns.are_exact:
        columns = None
    is_flush = not columns or columns.upper == columns.lower
    if len(upper) == len(lower) and is_flush and not _has_slipped(upper, lower):
        return [Match(range(place, place + 1), range(place, place + 1)) for place in range(len(upper))], lower
    if columns and len(lower) < len(upper):
        parts, parted_columns = _parted(upper, lower, columns)
        if parted_columns.are_exact:
            lower, columns = parts, parted_columns
    return sure_matches(len(upper), len(lower), _ValueCosts(upper, lower, columns, are_glosses).steps), lower


def _in_order(words: Sequence[str], morphs: Sequence[Morph]) -> list[Match]:
    """Match each word with the next group of morphemes, if their numbers agree and none seems to have slipped."""
    groups, start = [], 0
    for group in grouped(morphs):
        spelling = "".join(letters(morph.form) for morph in group)
        if spelling or all(map(is_placeholder, group)):
            groups.append((range(start, start + len(group)), spelling))
        start += len(group)
    places = [place for place, word in enumerate(words) if letters(word)]
    if len(places) != len(groups):
        # The stars of a failed analysis may also stand under punctuation.
        groups = [(run, spelling) for run, spelling in groups if spelling]
    if len(places) != len(groups):
        return []
    slipped = 0
    for number, place in enumerate(places):
        word, analysis = letters(words[place]), groups[number][1]
        is_unlike = analysis not in ("", word) and not are_alike([(word, analysis)])
        if is_unlike and any(are_alike([(word, near)]) for _, near in groups[max(number - 2, 0) : number + 3]):
            slipped += len(word)
    if slipped >= _SLIPPED_LETTERS:
        return []
    return [Match(range(place, place + 1), run) for place, (run, _) in zip(places, groups, strict=True)]


class _WordCosts:
    """The costs of giving morphemes to words."""

    def __init__(self, words: list[str], morphs: list[Morph], cell_of: list[int], columns: Columns | None):
        self.words = list(map(letters, words))
        self.morphs = morphs
        self.spellings = [letters(morph.form) for morph in morphs]
        self.is_bound = [False, *(are_bound(*pair) for pair in pairwise(morphs))]
        self.cell_of = cell_of
        self.columns = columns

    def steps(self, word: int, morph: int) -> Iterator[_Step]:
        if word < len(self.words):
            is_free = not self.words[word] or (self.columns and self.columns.is_blank_beneath(word))
            yield 1, 0, 0 if is_free else UNMATCHED
        if morph == len(self.morphs):
            return
        cut = _BOUNDARY_DIFFERS if self.is_bound[morph] else 0
        yield 0, 1, cut + (UNMATCHED if self.spellings[morph] else 0)
        if word < len(self.words) and self.words[word] and is_morpheme(self.morphs[morph]):
            if self.columns:
                cut += self.columns.cost(word, self.cell_of[morph])
            # Only a morpheme with a space in it joins words.
            for count in {1, 1 + self.morphs[morph].form.count(" ")}:
                if word + count <= len(self.words):
                    yield from self._runs(word, count, morph, cut)

    def _runs(self, word: int, count: int, first: int, cost: float) -> Iterator[_Step]:
        """Yield a step for each run of morphemes that could make up these words."""
        spelling = "".join(self.words[word : word + count])
        length = shared_before = 0
        run = self.spellings[first : first + _MOST_MORPHS]
        for morph, shared in enumerate(shared_letters(spelling, run), first):
            size = len(self.spellings[morph])
            if morph > first and not self.is_bound[morph]:
                if size and self.columns and self.columns.holds(word, self.cell_of[morph]):
                    cost += WITHIN_COLUMN
                # Otherwise free morphemes are one word only if it spells most of each.
                elif 2 * (shared - shared_before) > size and 2 * shared_before > length:
                    cost += _BOUNDARY_DIFFERS
                else:
                    return
            length += size
            shared_before = shared
            yield count, morph - first + 1, cost + _UNLIKE * (1 - 2 * shared / (len(spelling) + length))


class _ValueCosts:
    """The costs of giving glosses, tags or lemmas to forms."""

    def __init__(self, forms: list[str], values: list[str], columns: Columns | None, are_glosses: bool):
        self.forms = forms
        self.values = values
        self.columns = columns
        self.are_glosses = are_glosses
        # A line that marks no boundaries says nothing by lacking one.
        self.compares_edges = all(any(any(edges(text)) for text in line) for line in (forms, values))
        self.compares_pieces = any("-" in text or "=" in text for text in values)

    def steps(self, form: int, value: int) -> Iterator[_Step]:
        if form < len(self.forms):
            is_free = _is_mark(self.forms[form]) or (self.columns and self.columns.is_blank_beneath(form))
            yield 1, 0, 0 if is_free else UNMATCHED
        if value < len(self.values):
            yield 0, 1, _BOUNDARY_DIFFERS if _is_mark(self.values[value]) else _LEFT_OVER
        if form == len(self.forms) or value == len(self.values):
            return
        start = self.columns.cost(form, value) if self.columns else 0
        yield 1, 1, start + self._unlikeness(self.forms[form], self.values[value])
        # The morphemes of a word may share one gloss.
        for end in range(form + 1, len(self.forms)):
            if not _are_tied(self.forms[end - 1], self.forms[end]):
                break
            word = "".join(self.forms[form : end + 1])
            yield end - form + 1, 1, start + _BOUNDARY_DIFFERS + self._unlikeness(word, self.values[value])
        # A form may have a gloss of several morphemes, or of several words.
        cost = start
        for end in range(value + 1, min(value + _LONGEST_GLOSS, len(self.values))):
            before, after = self.values[end - 1 : end + 1]
            if _are_tied(before, after):
                cost += WITHIN_COLUMN
            elif not (known(before) and known(after)) or _is_mark(self.forms[form]):
                break
            elif self.columns and not start and self.columns.holds(form, end):
                cost += WITHIN_COLUMN if self.are_glosses else UNMATCHED
            else:
                cost += UNMATCHED
            yield 1, end - value + 1, cost + self._unlikeness(self.forms[form], " ".join(self.values[value : end + 1]))

    def _unlikeness(self, form: str, value: str) -> float:
        cost = 0.0
        if _is_mark(form) != _is_mark(value) and known(value):
            cost += _BOUNDARY_DIFFERS
        if self.compares_edges and any(edges(form)) != any(edges(value)) and known(value):
            cost += _AFFIX_FOR_STEM
        if self.compares_pieces and len(pieces(form)) != len(pieces(value)):
            cost += _OTHER_COUNT
        # A name is its own gloss.
        if len(letters(form)) > 2 and letters(form) == letters(value):
            cost -= _BOUNDARY_DIFFERS
        return cost


def _is_mark(cell: str) -> bool:
    return not letters(cell) and not any(edges(cell))


def _are_tied(first: str, second: str) -> bool:
    return bool(edges(first)[1] or edges(second)[0])


def _has_slipped(forms: list[str], values: list[str]) -> bool:
    """Tell whether the counts agree only by chance: an affix is over a stem's gloss, and a stem over an affix's."""
    pairs = list(zip(forms, values, strict=True))
    kinds = {(bare(form) != form, bare(value) != value) for form, value in pairs}
    # Or a comma has a gloss, which may be that of a word beside it.
    has_glossed_mark = any(form and _is_mark(form) and letters(value) for form, value in pairs)
    return kinds >= {(True, False), (False, True)} or has_glossed_mark


def _parted(forms: list[str], values: list[str], columns: Columns) -> tuple[list[str], Columns]:
    """Cut each value that fills its column and so touches the next, as `fish(sp)see` does."""
    free_starts = [
        start for start, pair in zip(columns.upper[1:], pairwise(forms), strict=True) if not _are_tied(*pair)
    ]
    parts: list[tuple[str, int]] = []
    for place, (value, start) in enumerate(zip(values, columns.lower, strict=True)):
        # A gloss that is merely too long pushes the next one out of its column.
        is_next_flush = place + 1 < len(values) and columns.lower[place + 1] in columns.upper
        last_cut = 0
        for cut in range(1, len(value)):
            is_seam = not value[cut - 1].isalnum() or (value[cut - 1].isupper() and value[cut].islower())
            if (
                (is_next_flush or is_seam)
                and letters(value[cut:])
                and start + columns.width(value[:cut]) in free_starts
            ):
                parts.append((value[last_cut:cut], start + columns.width(value[:last_cut])))
                last_cut = cut
        parts.append((value[last_cut:], start + columns.width(value[:last_cut])))
    ends = [start + columns.width(text) for text, start in parts]
    return [text for text, _ in parts], Columns(columns.upper, [start for _, start in parts], ends, columns.width)
