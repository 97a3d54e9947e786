"""The two sides of an update as matching sees them, and which of their documents are the same."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from fewtrees.annotation.updating.alignment import count_same_forms, letters_of
from fewtrees.corpus.digests import digest
from fewtrees.corpus.sentence import Sentence, misc_value
from fewtrees.corpus.source_base import (
    Base,
    Row,
    base_of,
    bases_of,
    is_continuation,
    is_guid,
    source_ids,
    with_documents,
)

_UNNAMED = digest(None, 6)
# Two texts do not share this many letters of whole sentences by chance.
DISTINCTIVE_LETTERS = 40


@dataclass(eq=False)
class Passage:
    """The places of successive sentences of the treebank, and of the export's sentences that have the same words.

    It is more than one sentence on a side where either side has split or joined sentences.
    """

    in_treebank: list[int] = field(default_factory=list)
    in_export: list[int] = field(default_factory=list)


@dataclass(eq=False)
class Unit:
    """One sentence of a source, as the export has it now or as the treebank remembers it.

    In the treebank, `letters` and `glosses` are those of the whole passage, and `base` is None if none was recorded.
    """

    passage: Passage
    document: str
    source_id: str | None
    sent_id: str | None
    speaker: str | None
    letters: str
    glosses: list[str]
    base: Base | None

    @property
    def guid(self) -> str | None:
        """The source's ID, if it is of the kind that is unique in the world."""
        return self.source_id if is_guid(self.source_id) else None

    @property
    def forms(self) -> tuple[str | None, ...] | None:
        """The digests of the forms that the source gave."""
        return tuple(row.get("form") for row in self.base.rows) if self.base else None


def export_units(export: list[Sentence]) -> list[Unit]:
    """Return a unit for each sentence of the export, each in a passage of its own."""
    units = []
    for place, (sentence, document) in enumerate(with_documents(export)):
        # A conversion that was saved as CoNLL-U knows its document even if it has been cut up since.
        recorded = bases_of(sentence)
        base = base_of(sentence, recorded[0].document if recorded else document)
        source_id = next(iter(source_ids(sentence)), None)
        units.append(_unit(Passage(in_export=[place]), [sentence], base.document, source_id, base))
    return units


def treebank_units(treebank: list[Sentence]) -> list[Unit]:
    """Return a unit for each base in the treebank, and for each sentence that no base covers."""
    documents = [document for _, document in with_documents(treebank)]
    units = []
    for passage in _treebank_passages(treebank):
        sentences = [treebank[place] for place in passage.in_treebank]
        bases = recorded_bases(sentences)
        ids: list[str | None] = [source_id for sentence in sentences for source_id in source_ids(sentence)]
        if len(ids) != max(len(bases), 1):
            ids = [None] * max(len(bases), 1)
        if not bases:
            units.append(_unit(passage, sentences, documents[passage.in_treebank[0]], ids[0], None))
        for base, source_id in zip(bases, ids, strict=False):
            units.append(_unit(passage, sentences, base.document, source_id, base))
    return units


def recorded_bases(sentences: list[Sentence]) -> list[Base]:
    """Return the bases of a passage. An editor that splits a sentence may copy its base to both parts."""
    bases: list[Base] = []
    previous: list[Base] = []
    for sentence in sentences:
        recorded = bases_of(sentence)
        if recorded != previous:
            bases += recorded
        previous = recorded
    return bases


def glosses_of(sentences: Iterable[Sentence]) -> list[str]:
    glosses = (misc_value(word.misc, "Gloss") for sentence in sentences for word in sentence.words)
    return [gloss for gloss in glosses if gloss]


def matched_documents(export: list[Unit], treebank: list[Unit]) -> dict[str, str]:
    """Map each document of the export that the treebank has to the treebank's, though it may have been renamed."""
    holders: defaultdict[object, set[str]] = defaultdict(set)
    for unit in treebank:
        holders[unit.letters, unit.speaker].add(unit.document)
        if unit.guid:
            holders[unit.guid].add(unit.document)
    shared: Counter[tuple[str, str]] = Counter()
    share_guids: set[tuple[str, str]] = set()
    for unit in export:
        shared.update({(unit.document, other): len(unit.letters) for other in holders[unit.letters, unit.speaker]})
        share_guids.update((unit.document, other) for other in holders[unit.guid])
    export_sizes, treebank_sizes = _sizes(export), _sizes(treebank)
    export_guids, treebank_guids = ({unit.document for unit in side if unit.guid} for side in (export, treebank))

    def is_same(new: str, old: str) -> bool:
        if (new, old) in share_guids:
            return True
        if new in export_guids and old in treebank_guids:
            return new == old and shared[new, old] > 0
        smaller = min(export_sizes[new], treebank_sizes[old])
        return new == old or shared[new, old] >= max(DISTINCTIVE_LETTERS, smaller / 2)

    candidates = {*shared, *share_guids, *((name, name) for name in export_sizes if name in treebank_sizes)}
    ranked = sorted(candidates, key=lambda pair: (pair in share_guids, shared[pair], pair[0] == pair[1], pair))
    matches: dict[str, str] = {}
    for new, old in reversed(ranked):
        # A treebank that names no documents may hold any number of them.
        is_free = old == _UNNAMED or old not in matches.values()
        if new not in matches and is_free and is_same(new, old):
            matches[new] = old
    return matches


def _sizes(units: list[Unit]) -> Counter[str]:
    """Return how many letters each document has."""
    sizes: Counter[str] = Counter()
    for unit in units:
        sizes[unit.document] += len(unit.letters)
    return sizes


def _unit(passage: Passage, sentences: list[Sentence], document: str, source_id: str | None, base: Base | None) -> Unit:
    letters = letters_of(sentence.text for sentence in sentences)
    first = sentences[0]
    speaker = first.comment("speaker_id")
    return Unit(passage, document, source_id, first.sent_id, speaker, letters, glosses_of(sentences), base)


def _treebank_passages(treebank: list[Sentence]) -> list[Passage]:
    """Group each sentence with those that were split off it."""
    passages: list[Passage] = []
    for place, sentence in enumerate(treebank):
        if passages and _was_split_off(sentence, [treebank[other] for other in passages[-1].in_treebank]):
            passages[-1].in_treebank.append(place)
        else:
            passages.append(Passage([place]))
    return passages


def _was_split_off(sentence: Sentence, earlier: list[Sentence]) -> bool:
    """Tell whether someone split this sentence off an earlier one in the treebank.

    The page marks such a sentence. After another editor, its words are those that the earlier ones' bases miss.
    """
    bases = recorded_bases(earlier)
    if not bases:
        return False
    if is_continuation(sentence):
        return True
    if bases_of(sentence) not in ([], bases):
        return False
    recorded = [row for base in bases for row in base.rows]
    before, added = _form_rows(earlier), _form_rows([sentence])
    gain = count_same_forms(recorded, before + added) - count_same_forms(recorded, before)
    return gain >= len(added) / 2


def _form_rows(sentences: list[Sentence]) -> list[Row]:
    return [{"form": digest(word.form)} for sentence in sentences for word in sentence.words]
