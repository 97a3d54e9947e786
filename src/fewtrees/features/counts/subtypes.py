"""Counts of the user's own subtypes, such as `nmod:poss`, which a network has no output for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fewtrees.corpus.sentence import Sentence
from fewtrees.features.counts.keys import key_numbers, word_keys, word_origins
from fewtrees.features.counts.tally import MAX_CELLS, Hashes, Tally, combined
from fewtrees.features.hints import confirmed_hints
from fewtrees.ud.inventory import universal
from fewtrees.utils.arrays import Floats

# From the most general key to the most particular. Each one's counts refine the estimate of those before it.
_BACKOFF = key_numbers("any word", "tag", "tag and labels", "tag and features", "stem", "form")
# The estimate so far weighs as much as this many words.
_PRIOR_WEIGHT = 0.8


@dataclass(frozen=True)
class SubtypeCounts:
    """How often the words under each key have each of `relations`. `left_out` works as in `ExampleCounts`."""

    relations: tuple[str, ...] = ()
    tally: Tally = field(default_factory=lambda: Tally.sum([]))
    left_out: Tally | None = None

    def changed(self, added: Sequence[Sentence], removed: Sequence[Sentence] = ()) -> "SubtypeCounts":
        """Return these counts with some sentences more, and some fewer."""
        used = sorted({word.deprel for sentence in added for word in sentence.words if word.deprel})
        grown = replace(self, relations=tuple(dict.fromkeys([*self.relations, *used]))[:MAX_CELLS])
        return replace(grown, tally=Tally.sum([self.tally, grown._tally(added), grown._tally(removed).negated()]))

    def leaving_out(self, sentences: Sequence[Sentence]) -> "SubtypeCounts":
        return replace(self, left_out=self._tally(sentences, by_origin=True).negated())

    def new_subtypes(self, known: Sequence[str]) -> list[str]:
        """Return the counted subtypes that are not among the `known` relations, though their universal parts are."""
        return [name for name in self.relations if name not in known and universal(name) in set(known) - {"root"}]

    def shares(self, sentences: Sequence[Sentence], families: Sequence[Sequence[str]]) -> list[Floats]:
        """Return how each word would divide each family's weight: [W, members], with the plain relation first."""
        keys = _keys(sentences)
        # The last cell stays empty, for a relation that was never counted.
        table = np.zeros((*keys.shape, len(self.relations) + 1), np.float32)
        self.tally.add_to(table, keys)
        if self.left_out:
            self.left_out.add_to(table, combined(keys, word_origins(sentences)[:, None]))
        divisions = []
        for family in families:
            cells = [self.relations.index(name) if name in self.relations else -1 for name in family]
            shares = np.eye(1, len(family))
            for counts in table[..., cells].clip(0).swapaxes(0, 1):
                shares = (counts + _PRIOR_WEIGHT * shares) / (counts.sum(1, keepdims=True) + _PRIOR_WEIGHT)
            divisions.append(shares)
        return divisions

    def _tally(self, sentences: Sequence[Sentence], by_origin: bool = False) -> Tally:
        if not sentences:
            return Tally.sum([])
        keys = combined(_keys(sentences), word_origins(sentences)[:, None]) if by_origin else _keys(sentences)
        numbers: dict[str | None, int] = {name: number for number, name in enumerate(self.relations)}
        cells = np.array([numbers.get(word.deprel, -1) for sentence in sentences for word in sentence.words])
        words = np.flatnonzero(cells >= 0)
        return Tally.of(keys, words, cells[words])


def _keys(sentences: Sequence[Sentence]) -> Hashes:
    hints = [confirmed_hints(word) for sentence in sentences for word in sentence.words]
    return word_keys(sentences, hints)[:, _BACKOFF]
