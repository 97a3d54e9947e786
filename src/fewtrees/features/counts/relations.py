"""Counts of the user's own relations, subtypes and all, by the kind of word and by the kind of arc."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fewtrees.corpus.sentence import Sentence
from fewtrees.features.counts.keys import key_numbers, word_keys, word_origins
from fewtrees.features.counts.tally import MAX_CELLS, Hashes, LeftOut, Lookup, Tally, combined
from fewtrees.features.hints import confirmed_hints
from fewtrees.ud.inventory import universal
from fewtrees.utils.arrays import Ints, Singles

# Each list runs from the most general key to the most particular. An arc adds its head's tag and side to the keys.
_WORD_KEYS = key_numbers("any word", "tag", "tag and labels", "tag and features", "stem", "form")
_ARC_KEYS = key_numbers("tag", "tag and labels", "tag and form")
[_TAG_KEY] = key_numbers("tag")


@dataclass(frozen=True)
class KeyedWords:
    """The [W, K] keys and [W] origins of some sentences' words, which are numbered through all of them."""

    keys: Hashes
    origins: Hashes

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> "KeyedWords":
        hints = [confirmed_hints(word) for sentence in sentences for word in sentence.words]
        return cls(word_keys(sentences, hints), word_origins(sentences))

    def arc_keys(self, dependents: Ints, heads: Ints) -> Hashes:
        """Return the keys of the arcs between these words."""
        sides = np.where(dependents < heads, 1, 2).astype(np.uint64)
        return combined(self.keys[dependents][:, _ARC_KEYS], combined(self.keys[heads, _TAG_KEY], sides)[:, None])


@dataclass(frozen=True)
class RelationCounts:
    """How often the words and arcs under each key have each of `relations`."""

    relations: tuple[str, ...] = ()
    tally: Tally = field(default_factory=lambda: Tally.sum([]))
    left_out: LeftOut | None = None

    def changed(self, added: Sequence[Sentence], removed: Sequence[Sentence] = ()) -> "RelationCounts":
        """Return these counts with some sentences more, and some fewer."""
        used = sorted({word.deprel for sentence in added for word in sentence.words if word.deprel})
        grown = replace(self, relations=tuple(dict.fromkeys([*self.relations, *used]))[:MAX_CELLS])
        return replace(grown, tally=Tally.sum([self.tally, grown._tally(added), grown._tally(removed).negated()]))

    def leaving_out(self, sentences: Sequence[Sentence]) -> "RelationCounts":
        """Return counts in which none of these sentences can read its own relations."""
        labelled = _labelled(sentences)
        return replace(self, left_out=LeftOut.of(*self._events(labelled), word_origins(labelled)) if labelled else None)

    def new_subtypes(self, known: Sequence[str]) -> list[str]:
        """Return the counted subtypes that are not among the `known` relations, though their universal parts are."""
        return [name for name in self.relations if name not in known and universal(name) in set(known) - {"root"}]

    def of_words(self, words: KeyedWords, relations: Sequence[str]) -> Singles:
        """Return the [W, keys, relations] counts of these relations under each word's keys."""
        return self._table(words.keys[:, _WORD_KEYS], words.origins, relations)

    def of_arcs(self, words: KeyedWords, dependents: Ints, heads: Ints, relations: Sequence[str]) -> Singles:
        """Return the [arcs, keys, relations] counts of these relations under each arc's keys."""
        return self._table(words.arc_keys(dependents, heads), words.origins[dependents], relations)

    def _table(self, keys: Hashes, origins: Hashes, relations: Sequence[str]) -> Singles:
        lookup = Lookup.of(keys, origins, self.left_out)
        # The last cell stays empty, for a relation that was never counted.
        table = lookup.table([self.tally], self.left_out, len(self.relations) + 1)
        cells = [self.relations.index(name) if name in self.relations else -1 for name in relations]
        # A trained model has not counted its own trees here, so taking one of those away goes below zero.
        return table[:, cells].clip(0).take(lookup.rows, 0)

    def _tally(self, sentences: Sequence[Sentence]) -> Tally:
        labelled = _labelled(sentences)
        return Tally.of(*self._events(labelled)) if labelled else Tally.sum([])

    def _events(self, labelled: Sequence[Sentence]) -> tuple[Hashes, Ints, Ints]:
        """Return what there is to count in these sentences, as the arguments of `Tally.of`."""
        words = KeyedWords.of(labelled)
        numbers: dict[str | None, int] = {name: number for number, name in enumerate(self.relations)}
        cells = np.array([numbers.get(word.deprel, -1) for sentence in labelled for word in sentence.words])
        offsets = np.array([word.head - word.id if word.head else 0 for s in labelled for word in s.words])
        dependents = np.arange(len(offsets))
        arc_keys = words.arc_keys(dependents, dependents + offsets)
        arc_keys[offsets == 0] = 0
        keys = np.concatenate([words.keys[:, _WORD_KEYS], arc_keys], 1)
        return keys, dependents[cells >= 0], cells[cells >= 0]


def _labelled(sentences: Sequence[Sentence]) -> list[Sentence]:
    return [sentence for sentence in sentences if any(word.deprel for word in sentence.words)]
