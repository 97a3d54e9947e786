"""The suspect arcs that are still to be looked at."""

from collections.abc import Iterable

import msgspec

from fewtrees.annotation.suspects import Arc, Suspect
from fewtrees.corpus.sentence import Sentence
from fewtrees.review.catalogue import Catalogue, fingerprint, name_of
from fewtrees.review.store.memory import Memory


class SuspectQueue:
    """The arcs that audits have doubted. The review's memory keeps them from one sitting to the next.

    An arc leaves the queue when it is changed, or when a person clears it as right. That is remembered for good.
    """

    def __init__(self, catalogue: Catalogue, memory: Memory):
        self._catalogue = catalogue
        self._memory = memory
        # By the name of their sentence, and then by their arc.
        self._suspects: dict[str, dict[str, Suspect]] = {}
        with memory.transaction() as database:
            self._cleared = {arc for (arc,) in database.execute("SELECT arc FROM cleared")}
            for (stored,) in database.execute("SELECT suspect FROM suspects"):
                self._enter(msgspec.json.decode(stored, type=Suspect))

    def add(self, suspects: Iterable[Suspect]) -> None:
        """Queue these arcs. One that is queued already takes the newer verdict."""
        rows = [(self._enter(suspect), msgspec.json.encode(suspect)) for suspect in suspects]
        with self._memory.transaction() as database:
            database.executemany("REPLACE INTO suspects VALUES (?, ?)", rows)

    def has_word_of(self, suspect: Suspect) -> bool:
        """Tell whether the treebank has the sentence and the word that this suspect is about."""
        copies = self._catalogue.copies.get(name_of(suspect.sent_id, suspect.text), ())
        return any(_is_about(suspect, self._catalogue.cards[index].sentence) for index in copies)

    def in_sentence(self, index: int) -> dict[str, Suspect]:
        """Return the suspects that are waiting in this sentence, keyed by a hash of their arc."""
        card = self._catalogue.cards[index]
        suspects = self._suspects.get(card.name, {}).items()
        return {
            arc: suspect for arc, suspect in suspects if arc not in self._cleared and _stands(suspect, card.sentence)
        }

    def all(self) -> list[tuple[int, Suspect]]:
        """Return every waiting suspect with its sentence's index, the least probable first."""
        indices = (index for name in self._suspects for index in self._catalogue.copies.get(name, ()))
        found = [(index, suspect) for index in indices for suspect in self.in_sentence(index).values()]
        return sorted(found, key=lambda pair: pair[1].probability)

    def toggle(self, arc: str) -> None:
        """Clear an arc as right, or doubt it again if it was cleared."""
        statement = "DELETE FROM cleared WHERE arc = ?" if arc in self._cleared else "REPLACE INTO cleared VALUES (?)"
        with self._memory.transaction() as database:
            database.execute(statement, [arc])
        self._cleared ^= {arc}

    def _enter(self, suspect: Suspect) -> str:
        """File the suspect under its sentence, and return the hash of its arc."""
        name = name_of(suspect.sent_id, suspect.text)
        arc = fingerprint(name, suspect.word, suspect.form, suspect.annotated.head, suspect.annotated.relation)
        self._suspects.setdefault(name, {})[arc] = suspect
        return arc


def _is_about(suspect: Suspect, sentence: Sentence) -> bool:
    is_within = 1 <= suspect.word <= len(sentence.words) and 0 <= suspect.proposed.head <= len(sentence.words)
    return is_within and sentence.words[suspect.word - 1].form == suspect.form


def _stands(suspect: Suspect, sentence: Sentence) -> bool:
    """Tell whether the sentence still has the arc that was doubted."""
    if not _is_about(suspect, sentence):
        return False
    word = sentence.words[suspect.word - 1]
    return word.head is not None and Arc(word.head, word.deprel) == suspect.annotated
