"""Which of an export's unmatched sentences are not new, but were deleted from the treebank.

Each base holds the marks of the sentences before and after it in the source. A mark that belongs to no sentence of the
treebank shows that one was deleted there. Of several that were deleted in a row, only the first and the last are
named, so what stands between those two counts as deleted too. A source's last sentence is followed by its first, which
gives a deleted beginning or end its two neighbours as well.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import groupby

from fewtrees.annotation.updating.matching import Matches
from fewtrees.annotation.updating.passages import recorded_bases, treebank_units
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.source_base import Base, Mark, bases_of, mark_of, source_ids, with_neighbours


def find_deleted(treebank: list[Sentence], export: list[Sentence], matches: Matches) -> tuple[set[int], list[Base]]:
    """Return the places in the export of the deleted sentences, and the base to record for each of its sentences."""
    marks = [
        mark_of(next(iter(bases_of(sentence)), base), next(iter(source_ids(sentence)), None))
        for sentence, base in zip(export, matches.bases, strict=True)
    ]
    files = [list(places) for _, places in groupby(range(len(export)), lambda place: export[place].source)]
    bases = [
        base
        for places in files
        for base in with_neighbours([matches.bases[place] for place in places], [marks[place] for place in places])
    ]
    held = {mark_of(unit.base, unit.source_id) for unit in treebank_units(treebank) if unit.base}
    index = _MarkIndex(marks)
    firsts: set[int] = set()
    lasts: set[int] = set()

    def follow(neighbours: list[Mark], near: int, found: set[int]) -> tuple[Mark, ...]:
        """Add the places of the deleted neighbours to `found`, and return those that this export lacks."""
        places = {mark: index.place_of(mark, near) for mark in neighbours if mark not in held}
        found.update(place for place in places.values() if place in matches.new)
        return tuple(mark for mark, place in places.items() if place is None)

    for passage in matches.passages:
        recorded = recorded_bases([treebank[place] for place in passage.in_treebank])
        start, end = passage.in_export[0], passage.in_export[-1]
        # An export of other texts must not make the treebank forget a deleted one.
        before = follow([mark for base in recorded for mark in base.before], start - 1, lasts)
        bases[start] = replace(bases[start], before=bases[start].before + before)
        after = follow([mark for base in recorded for mark in base.after], end + 1, firsts)
        bases[end] = replace(bases[end], after=bases[end].after + after)
    for base in recorded_bases([treebank[place] for place in matches.vanished]):
        follow(list(base.before), 0, lasts)
        follow(list(base.after), 0, firsts)
    documents = [base.document for base in matches.bases]
    between = {place for places in files for place in _between(places, firsts, lasts, matches.new, documents)}
    return firsts | lasts | between, bases


def _between(
    places: list[int], firsts: set[int], lasts: set[int], unmatched: Collection[int], documents: list[str]
) -> set[int]:
    """Return the places in one file that lead from one of `firsts` to one of `lasts` past no matched sentence."""
    kept_documents = {documents[place] for place in places if place not in unmatched}
    found: set[int] = set()
    run: list[int] = []
    # The second round finds a run that goes on from the file's end to its start.
    for place in places * 2:
        if run and (place == places[0] or documents[place] != documents[place - 1]):
            # Texts grow at their ends, and so do files. No mark bounds the run there, so the rest may be new.
            if documents[run[0]] in kept_documents:
                run = run[:1]
            elif place == places[0]:
                run = [earlier for earlier in run if documents[earlier] == documents[run[0]]]
        if place not in unmatched:
            run = []
        elif run or place in firsts:
            run.append(place)
            if place in lasts:
                found.update(run)
                run = []
    return found


class _MarkIndex:
    """Finds a sentence of the export by the mark that it had, though one of the mark's three parts has changed."""

    def __init__(self, marks: list[Mark]):
        self._marks = marks
        self._places: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for place, mark in enumerate(marks):
            for key in _with_a_part_missing(mark):
                self._places[key].append(place)

    def place_of(self, mark: Mark, near: int) -> int | None:
        """Return the place of the sentence that fits best. Among equals, it is the one nearest to `near`."""
        places = [place for key in _with_a_part_missing(mark) for place in self._places.get(key, ())]
        return min(places, key=lambda place: (self._marks[place] != mark, abs(place - near)), default=None)


def _with_a_part_missing(mark: Mark) -> list[tuple[str, ...]]:
    return [(*mark[:missing], "", *mark[missing + 1 :]) for missing in range(len(mark))]
