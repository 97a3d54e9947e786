"""All that is known of a language without training, and the numbers that it gives a network for each word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from fewtrees.corpus.sentence import Sentence
from fewtrees.features.counts.corpus import NEIGHBOURS_SIZE, ORDER_SIZE, CorpusCounts
from fewtrees.features.counts.examples import PROFILE_SIZE, ExampleCounts, fill_gaps, profile_of, shares_of
from fewtrees.features.counts.keys import key_numbers, word_keys, word_origins
from fewtrees.features.counts.tally import Hashes, Lookup, Tally
from fewtrees.features.hints import Hints
from fewtrees.utils.arrays import Ints, Singles

Side = Literal["before", "after"]
# "examples" is a table of bytes for each word, and the others are vectors.
CountSource = Literal["examples", "neighbours", "profile"]

# The relations whose usual side of the head a linguist can state. Networks store a weight for each by its place.
STATED_RELATIONS = (
    *("nsubj", "obj", "iobj", "obl", "ccomp", "xcomp", "advcl", "advmod", "aux", "cop", "mark"),
    *("case", "det", "amod", "nummod", "nmod", "acl", "compound"),
)
VECTOR_SIZES = {"neighbours": NEIGHBOURS_SIZE, "profile": len(STATED_RELATIONS) + ORDER_SIZE + PROFILE_SIZE}
# From this many confirmed arcs on, the counts of drafts do more harm than good.
_ARCS_THAT_REPLACE_DRAFTS = 80
[_ANY_WORD] = key_numbers("any word")
_SIGNS = {"before": 1.0, "after": -1.0, None: 0.0}


@dataclass(slots=True)
class CountedSentence(Sentence):
    """A sentence with what was counted for it: for each source that has anything to say, a row for each word."""

    counts: dict[CountSource, NDArray[Any]] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Knowledge:
    """Counts of confirmed trees, counts of unparsed text, and the word order that a linguist has stated.

    `trained_on` has the fingerprints of the sentences that training counted, so that none is counted twice.
    """

    examples: ExampleCounts = field(default_factory=ExampleCounts)
    corpus: CorpusCounts | None = None
    order: Mapping[str, Side] = field(default_factory=dict)
    trained_on: frozenset[int] = frozenset()

    @property
    def needs_drafts(self) -> bool:
        """Whether the examples are so few that the counts of first drafts should stand in for more."""
        return self.examples.arcs() < _ARCS_THAT_REPLACE_DRAFTS

    def encode(self) -> bytes:
        """Return the knowledge as a safetensors file. It holds hashes and counts, and no sentence."""
        examples = Tally.sum(list(self.examples.tallies))
        arrays: dict[str, NDArray[Any]] = {
            "example entries": examples.entries,
            "example counts": examples.counts,
            "stated order": np.array([_SIGNS[self.order.get(relation)] for relation in STATED_RELATIONS]),
            "trained on": np.array(sorted(self.trained_on), np.uint64),
        }
        if self.corpus:
            arrays["neighbour entries"] = self.corpus.neighbours.entries
            arrays["neighbour counts"] = self.corpus.neighbours.counts
            arrays["corpus order"] = self.corpus.order
            arrays["corpus words"] = np.array([self.corpus.words])
        return safetensors.numpy.save(arrays)

    @classmethod
    def decode(cls, content: bytes) -> "Knowledge":
        arrays = safetensors.numpy.load(content)
        examples = ExampleCounts((Tally(arrays["example entries"], arrays["example counts"]),))
        corpus = None
        if "corpus order" in arrays:
            neighbours = Tally(arrays["neighbour entries"], arrays["neighbour counts"])
            corpus = CorpusCounts(neighbours, arrays["corpus order"], int(arrays["corpus words"][0]))
        signs = zip(STATED_RELATIONS, arrays["stated order"], strict=True)
        order: dict[str, Side] = {relation: "before" if sign > 0 else "after" for relation, sign in signs if sign}
        return cls(examples, corpus, order, frozenset(arrays["trained on"].tolist()))

    def counted(self, sentences: Sequence[Sentence], hints: Sequence[Hints]) -> list[Sentence]:
        """Return the sentences with their counts, which stay with them when training deals them into batches."""
        counts = self.counts_of(sentences, hints)
        spans = pairwise(accumulate((len(sentence.words) for sentence in sentences), initial=0))
        return [
            CountedSentence(sentence.words, counts={source: rows[start:end] for source, rows in counts.items()})
            for sentence, (start, end) in zip(sentences, spans, strict=True)
        ]

    def counts_of(self, sentences: Sequence[Sentence], hints: Sequence[Hints]) -> dict[CountSource, NDArray[Any]]:
        """Return each source's rows for all the words. `hints` has one for each word, and no other value is read."""
        keys, origins = word_keys(sentences, hints), word_origins(sentences)
        counts: dict[CountSource, NDArray[Any]] = {}
        profile = np.zeros((len(keys), VECTOR_SIZES["profile"]), np.float32)
        profile[:, : len(STATED_RELATIONS)] = [_SIGNS[self.order.get(relation)] for relation in STATED_RELATIONS]
        if self.corpus:
            profile[:, len(STATED_RELATIONS) : -PROFILE_SIZE] = self.corpus.order
            counts["neighbours"] = self.corpus.neighbours_of(keys, origins)
        if found := self._example_table(keys, origins):
            table, rows = found
            summed_up, places = np.unique(rows[:, _ANY_WORD], return_inverse=True)
            profile[:, -PROFILE_SIZE:] = profile_of(table[summed_up])[places]
            counts["examples"] = shares_of(table).take(rows, 0)
        counts["profile"] = profile
        return counts

    def _example_table(self, keys: Hashes, origins: Hashes) -> tuple[Singles, Ints] | None:
        """Return a table of the examples' counts, and its [W, K] rows for these keys.

        While the examples are few, the counts of first drafts fill their gaps. A draft's mistakes vary from one
        sentence to the next, so the usual analysis of a word is better than any one.
        """
        drafts = self.corpus.drafts if self.corpus and self.needs_drafts else None
        sources = [counts for counts in (self.examples, drafts) if counts and counts.tallies]
        if not sources:
            return None
        lookup = Lookup.of(keys, origins, *(counts.left_out for counts in sources))
        table = sources[0].table(lookup)
        for stand_ins in sources[1:]:
            fill_gaps(table, stand_ins.table(lookup))
        return table, lookup.rows
