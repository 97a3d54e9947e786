"""Which sentences of a new export are which of the treebank's: by their IDs, their words, and then their likeness."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from heapq import nsmallest
from itertools import pairwise
from typing import NamedTuple

from fewtrees.annotation.updating.alignment import count_shared_letters, letters_of, likeness
from fewtrees.annotation.updating.passages import (
    DISTINCTIVE_LETTERS,
    Passage,
    Unit,
    export_units,
    glosses_of,
    matched_documents,
    treebank_units,
)
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.source_base import Base

# Two versions of a sentence are at least this alike. An ID can be given anew, so it only adds to the likeness.
_ALIKE = 0.75
_SAME_ID = 0.25
# A changed sentence is looked for among so many of the unmatched ones nearest to its place.
_NEIGHBOURS = 12
# A passage takes in a neighbour if that accounts for this share of the neighbour's letters.
_ACCOUNTED = 0.6
# So many letters that neighbours share are no chance, whatever share of a sentence they are.
_TELLING_LETTERS = 10
# Two passages become one if this many letters have moved across the boundary between them.
_MOVED_LETTERS = 2


class Matches(NamedTuple):
    """The passages that both sides have, and the base of each sentence of the export.

    `new` maps the place of each other sentence of the export to the place in the treebank before which it belongs, or
    to None in a new document. `vanished` lists the treebank's other sentences in the documents that the export has.
    """

    passages: list[Passage]
    bases: list[Base]
    new: dict[int, int | None]
    vanished: list[int]


def match_sentences(treebank: list[Sentence], export: list[Sentence]) -> Matches:
    """Match the two sides. A sentence is looked for only in its own document, since another may well say the same."""
    matcher = _Matcher(treebank, export)
    matcher.link_equals()
    matcher.link_likes()
    return matcher.matches()


class _Matcher:
    """Links each `fresh` unit of the export to at most one `stored` unit of the treebank."""

    def __init__(self, treebank: list[Sentence], export: list[Sentence]):
        self._treebank = treebank
        self._export = export
        self._stored = treebank_units(treebank)
        self._fresh = export_units(export)
        self._documents = matched_documents(self._fresh, self._stored)
        self._links: dict[Unit, Unit] = {}
        # A link by likeness may rest on a part of a sentence, so it stands only if the whole passage bears it out.
        self._bonuses: dict[Unit, float] = {}

    def link_equals(self) -> None:
        """Link by a GUID, and then by the same content. Sentences that repeat each other are linked in order."""
        self._link_by(lambda unit: unit.guid, is_in_document=False)
        contents: list[Callable[[Unit], Hashable]] = [
            lambda unit: unit.base and repr((unit.base.comments, unit.base.rows)),
            lambda unit: unit.forms,
            lambda unit: unit.letters,
        ]
        for content in contents:
            self._link_by(content, name=lambda unit: unit.source_id)
            self._link_by(content, name=lambda unit: unit.sent_id)
            self._link_by(content)
        # A short sentence whose words have changed places is not much like what it was.
        self._link_by(lambda unit: unit.forms and frozenset(Counter(unit.forms).items()), name=lambda u: u.source_id)
        # Without a base, a sentence's document is only the one that it happens to stand in.
        self._link_by(lambda unit: unit.letters, name=lambda unit: unit.sent_id, is_in_document=False, baseless=True)
        self._link_by(_distinctive_letters, is_in_document=False, baseless=True)

    def link_likes(self) -> None:
        """Link changed sentences: first those that have kept their ID and most letters, and then the most alike."""
        named: defaultdict[Hashable, list[Unit]] = defaultdict(list)
        for stored in self._unlinked():
            named[stored.document, stored.source_id].append(stored)
            named[stored.sent_id].append(stored)

        def namesakes(fresh: Unit) -> list[Unit]:
            by_source_id = named[self._documents.get(fresh.document), fresh.source_id] if fresh.source_id else []
            by_sent_id = [unit for unit in named[fresh.sent_id] if not unit.base or self._is_in_place(fresh, unit)]
            return by_source_id + by_sent_id

        waiting = [fresh for fresh in self._fresh if fresh not in self._links]
        self._link_best([(fresh, stored) for fresh in waiting for stored in namesakes(fresh)], 0.85 + _SAME_ID)
        pairs = [(fresh, stored) for fresh, nearby in self._neighbourhoods() for stored in (*namesakes(fresh), *nearby)]
        self._link_best(pairs, _ALIKE)

    def matches(self) -> Matches:
        """Gather the links into passages, let those grow over splits and joins, and see what is left over."""
        passages = list(dict.fromkeys(unit.passage for unit in self._stored))
        for fresh in self._fresh:
            if fresh in self._links:
                self._links[fresh].passage.in_export += fresh.passage.in_export
            else:
                passages.append(fresh.passage)
        both = [p for p in self._grown(passages) if p.in_treebank and p.in_export and self._is_borne_out(p)]
        matched = {place for passage in both for place in passage.in_treebank}
        documents = set(self._documents.values())
        expected = {place for unit in self._stored if unit.document in documents for place in unit.passage.in_treebank}
        bases = [unit.base for unit in self._fresh if unit.base]
        return Matches(both, bases, self._places_of_new(both), sorted(expected - matched))

    def _unlinked(self) -> list[Unit]:
        linked = set(self._links.values())
        return [unit for unit in self._stored if unit not in linked]

    def _is_in_place(self, fresh: Unit, stored: Unit) -> bool:
        return self._documents.get(fresh.document) == stored.document

    def _link_by(
        self,
        content: Callable[[Unit], Hashable],
        *,
        name: Callable[[Unit], Hashable] = lambda _: "any",
        is_in_document: bool = True,
        baseless: bool = False,
    ) -> None:
        """Link units that agree in `content` and in `name`, neither of which may be empty."""
        waiting: defaultdict[Hashable, deque[Unit]] = defaultdict(deque)
        for stored in self._unlinked():
            if not (baseless and stored.base):
                waiting[is_in_document and stored.document, name(stored), content(stored)].append(stored)
        for fresh in self._fresh:
            if fresh not in self._links and name(fresh) and content(fresh):
                key = is_in_document and self._documents.get(fresh.document), name(fresh), content(fresh)
                if waiting[key]:
                    self._links[fresh] = waiting[key].popleft()

    def _neighbourhoods(self) -> Iterator[tuple[Unit, list[Unit]]]:
        """Yield each unlinked unit of the export, with the unlinked ones of its document that stand nearest."""
        places = {unit: place for place, unit in enumerate(self._stored)}
        unlinked: defaultdict[str | None, list[Unit]] = defaultdict(list)
        for stored in self._unlinked():
            unlinked[stored.document].append(stored)
        expected: dict[str, int] = {}
        for fresh in self._fresh:
            if fresh in self._links:
                expected[fresh.document] = places[self._links[fresh]] + 1
                continue
            candidates = unlinked[self._documents.get(fresh.document)]
            place = expected.get(fresh.document, places[candidates[0]] if candidates else 0)
            expected[fresh.document] = place + 1
            distances = {unit: abs(places[unit] - place) for unit in candidates}
            yield fresh, nsmallest(_NEIGHBOURS, candidates, key=distances.__getitem__)

    def _link_best(self, pairs: list[tuple[Unit, Unit]], least: float) -> None:
        scores = {pair: _score(*pair) + self._bonus(*pair) for pair in dict.fromkeys(pairs)}
        linked = set(self._links.values())
        for fresh, stored in sorted(scores, key=scores.__getitem__, reverse=True):
            if scores[fresh, stored] >= least and fresh not in self._links and stored not in linked:
                self._links[fresh] = stored
                self._bonuses[fresh] = self._bonus(fresh, stored)
                linked.add(stored)

    def _bonus(self, fresh: Unit, stored: Unit) -> float:
        if fresh.source_id and stored.source_id:
            is_namesake = fresh.source_id == stored.source_id
        else:
            is_namesake = fresh.sent_id == stored.sent_id
        return _SAME_ID if is_namesake and self._is_in_place(fresh, stored) else 0.0

    def _grown(self, passages: list[Passage]) -> list[Passage]:
        """Unite neighbouring passages, until no words have moved from one to the next."""
        of_treebank = {place: passage for passage in passages for place in passage.in_treebank}
        of_export = {place: passage for passage in passages for place in passage.in_export}
        tried: set[Hashable] = set()
        is_growing = True
        while is_growing:
            is_growing = False
            for side in (of_export, of_treebank):
                for place in range(len(side) - 1):
                    first, second = side[place], side[place + 1]
                    if first is second or (first, second) in tried:
                        continue
                    tried.add((first, second))
                    if united := self._united(first, second):
                        of_treebank.update(dict.fromkeys(united.in_treebank, united))
                        of_export.update(dict.fromkeys(united.in_export, united))
                        is_growing = True
        return list(dict.fromkeys(of_treebank[place] for place in range(len(of_treebank))))

    def _united(self, first: Passage, second: Passage) -> Passage | None:
        """Return the two as one passage, if its sides then share clearly more letters than they do apart."""
        united = Passage(sorted(first.in_treebank + second.in_treebank), sorted(first.in_export + second.in_export))
        is_whole = [bool(passage.in_treebank and passage.in_export) for passage in (first, second)]
        if not any(is_whole) or any(later != earlier + 1 for earlier, later in pairwise(united.in_treebank)):
            return None
        sides = [self._letters(first), self._letters(second)]
        if any(stored == fresh for stored, fresh in sides):
            return None
        gain = count_shared_letters(*self._letters(united)) - sum(count_shared_letters(*pair) for pair in sides)
        if all(is_whole):
            return united if gain >= _MOVED_LETTERS else None
        leftover = "".join(sides[is_whole.index(False)])
        return united if gain >= min(_ACCOUNTED * len(leftover), _TELLING_LETTERS) else None

    def _sides(self, passage: Passage) -> tuple[list[Sentence], list[Sentence]]:
        stored = [self._treebank[place] for place in passage.in_treebank]
        return stored, [self._export[place] for place in passage.in_export]

    def _letters(self, passage: Passage) -> tuple[str, str]:
        stored, fresh = (letters_of(sentence.text for sentence in side) for side in self._sides(passage))
        return stored, fresh

    def _is_borne_out(self, passage: Passage) -> bool:
        """Return whether the passage's two sides are alike as wholes, or the source has only gone on with it."""
        linked = [self._fresh[place] for place in passage.in_export if self._fresh[place] in self._links]
        if not all(unit in self._bonuses for unit in linked):
            return True
        stored_letters, fresh_letters = self._letters(passage)
        if len(stored_letters) >= _TELLING_LETTERS and stored_letters in fresh_letters:
            return True
        stored, fresh = self._sides(passage)
        alike = max(likeness(stored_letters, fresh_letters), likeness(glosses_of(stored), glosses_of(fresh)))
        return alike + max(self._bonuses[unit] for unit in linked) >= _ALIKE

    def _places_of_new(self, passages: list[Passage]) -> dict[int, int | None]:
        """Place each new sentence after the one before it in its document, or else before the document's first."""
        holders = {place: passage for passage in passages for place in passage.in_export}
        places: dict[str, int] = {}
        for place in sorted(holders, reverse=True):
            places[self._fresh[place].document] = holders[place].in_treebank[0]
        new = {}
        for place, fresh in enumerate(self._fresh):
            if place in holders:
                places[fresh.document] = holders[place].in_treebank[-1] + 1
            else:
                new[place] = places.get(fresh.document)
        return new


def _distinctive_letters(unit: Unit) -> str | None:
    return unit.letters if len(unit.letters) > DISTINCTIVE_LETTERS else None


def _score(fresh: Unit, stored: Unit) -> float:
    """Return how alike two units are. If one is a part of the other, that just suffices."""
    alike = max(likeness(fresh.letters, stored.letters), likeness(fresh.glosses, stored.glosses))
    if alike >= _ALIKE:
        return alike
    shorter = min(len(fresh.letters), len(stored.letters))
    is_part = count_shared_letters(fresh.letters, stored.letters) >= _ALIKE * shorter
    # Among parts, the longer one is the better guess.
    return _ALIKE + alike / 100 if is_part else alike
