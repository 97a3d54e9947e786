"""Invented languages: a real treebank's trees, with their dependents on the sides that other languages prefer."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from random import Random

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.batch import moved_word

# The relations that may change sides, with how far out from its head each usually stands.
_IN_CLAUSES = {
    **{"aux": 2, "cop": 1.5, "obj": 2, "xcomp": 2, "iobj": 2.5, "advmod": 2.5, "obl": 3, "ccomp": 4},
    **{"nsubj": 4.5, "csubj": 4.5, "advcl": 5, "mark": 6},
}
_IN_NOMINALS = {"compound": 0, "amod": 1, "nummod": 2, "nmod": 2.5, "det": 3, "acl": 3.5, "case": 4.5}
_OUTWARDNESS = _IN_CLAUSES | _IN_NOMINALS | {"fixed": -9, "flat": -9, "goeswith": -9}
_OUTERMOST = 9
# The chance that a relation goes its own way, wholly on one side, whatever the other languages do.
_ODD_RELATION = 0.08
# Kinds of word that many languages or transcriptions do without, with the chance that an invented one does.
_DROPPED = {("PUNCT", "punct"): 0.15, ("DET", "det"): 0.2, ("PRON", "nsubj"): 0.2, ("AUX", "cop"): 0.15}

# For each relation, the share of its dependents that stand before their heads.
WordOrder = Mapping[str, float]


def word_order(sentences: Iterable[Sentence]) -> WordOrder:
    """Return the order of each movable relation that these trees have often enough to tell."""
    words = [word for sentence in sentences for word in sentence.words if word.head and word.deprel]
    totals = Counter(word.deprel for word in words)
    before = Counter(word.deprel for word in words if word.id < (word.head or 0))
    return {name: before[name] / totals[name] for name in _IN_CLAUSES | _IN_NOMINALS if totals[name] >= 5}


@dataclass(frozen=True)
class Reordering:
    """`crossing` has the chance that a dependent changes sides, by its relation and whether it precedes its head."""

    crossing: Mapping[tuple[str | None, bool], float]
    outwardness: Mapping[str | None, float]
    dropped: frozenset[tuple[str | None, str | None]]

    @classmethod
    def draw(cls, source: WordOrder, others: list[WordOrder], random: Random) -> "Reordering":
        """Draw a language whose clauses are ordered as in one of the others, and its nominals perhaps as in another."""
        clauses = random.choice(others)
        nominals = clauses if random.random() < 0.6 else random.choice(others)
        crossing: dict[tuple[str | None, bool], float] = {}
        for relation, present in source.items():
            wanted = (clauses if relation in _IN_CLAUSES else nominals).get(relation, present)
            if random.random() < _ODD_RELATION and relation != "nsubj":
                wanted = random.choice((0.0, 1.0))
            if wanted > present:
                crossing[relation, False] = (wanted - present) / (1 - present)
            elif wanted < present:
                crossing[relation, True] = (present - wanted) / present
        outwardness: dict[str | None, float] = {
            relation: usual + random.gauss(0, 0.8) for relation, usual in _OUTWARDNESS.items()
        }
        return cls(
            crossing, outwardness, frozenset(kind for kind, chance in _DROPPED.items() if random.random() < chance)
        )

    def apply(self, sentence: Sentence, random: Random) -> Sentence:
        """Return this language's version of a whole tree."""
        dependents: list[list[Word]] = [[] for _ in range(len(sentence.words) + 1)]
        for word in sentence.words:
            dependents[word.head or 0].append(word)
        ordered: list[Word] = []

        def visit(head: Word) -> None:
            if dependents[head.id]:
                before, after = self._sides(head, dependents[head.id], random)
                for word in reversed(before):
                    visit(word)
                ordered.append(head)
                for word in after:
                    visit(word)
            elif (head.upos, head.deprel) not in self.dropped:
                ordered.append(head)

        visit(dependents[0][0])
        places = {0: 0} | {word.id: place for place, word in enumerate(ordered, 1)}
        return Sentence(
            [moved_word(word, places[word.id], places[word.head or 0]) for word in ordered], sentence.comments
        )

    def _sides(self, head: Word, dependents: list[Word], random: Random) -> tuple[list[Word], list[Word]]:
        """Return the dependents that precede the head and those that follow it, each from the head outwards."""
        before: list[Word] = []
        after: list[Word] = []
        crossers = []
        for word in dependents:
            precedes = word.id < head.id
            if random.random() < self.crossing.get((word.deprel, precedes), 0):
                crossers.append((word, after if precedes else before))
            elif precedes:
                before.insert(0, word)
            else:
                after.append(word)
        for word, side in crossers:
            outwardness = self.outwardness[word.deprel]
            side.insert(sum(self.outwardness.get(other.deprel, _OUTERMOST) <= outwardness for other in side), word)
        return before, after
