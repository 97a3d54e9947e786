"""Decoding again until a tree keeps to the rules.

Each violation has a few causes, each a set of one word's arcs or tags. The cause with the least probability is ruled
out, that word's distribution is normalised again, and the best tree is found again. Only those words are ever touched,
so a tree that keeps to the rules costs one look.
"""

from collections.abc import Callable, Container, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fewtrees.corpus.sentence import Word
from fewtrees.model.columns import given_heads
from fewtrees.trees.batch_decoding import decode_heads
from fewtrees.trees.best_trees import Decoder
from fewtrees.trees.labelling import Labeller
from fewtrees.trees.votes import Votes
from fewtrees.ud.rules import Arcs, Tags, kind_of, violations
from fewtrees.utils.arrays import Floats, Ints

# Gives the probability of each UPOS for the word at a place, counted from 0, or nothing if its tag must stay.
TagShares = Callable[[int], Mapping[str, float]]

_MAX_ROUNDS = 30
# What the votes rule out is still possible. Only what a person ruled out is not.
_FLOOR = 1e-12


class _Options(NamedTuple):
    """What is still open to one word: its distribution over [n + 1, len(relations)] labelled arcs, and over tags."""

    arcs: Floats
    relations: tuple[str, ...]
    tags: Mapping[str, float]

    def without(self, cause: Arcs | Tags) -> tuple[float, "_Options"]:
        """Rule out a cause. Return the probability that is left, and the options normalised again."""
        if isinstance(cause, Tags):
            tags = {tag: share + _FLOOR for tag, share in self.tags.items() if tag not in cause.tags}
            left = sum(tags.values())
            return left, self._replace(tags={tag: share / left for tag, share in tags.items()})
        arcs = self.arcs.copy()
        arcs[cause.heads] *= _outside(self.relations, cause.kinds)
        left = float(arcs.sum())
        return left, self._replace(arcs=arcs / (left or 1))


@lru_cache(maxsize=1024)
def _outside(relations: tuple[str, ...], kinds: frozenset[str]) -> Floats:
    """Return 1 for each relation that is of none of these kinds, and 0 for the others."""
    return np.array([kind_of(relation) not in kinds for relation in relations], float)


class ConstrainedSearch:
    """The search for the nearest tree to one sentence's best that keeps to the rules. `given` has the arcs to keep.

    `words` hold the best tree under `gains`. The search changes both in place.
    """

    def __init__(
        self,
        words: list[Word],
        gains: Floats,
        votes: Votes,
        given: list[Word],
        labeller: Labeller,
        tag_shares: TagShares,
    ):
        self.words = words
        self.gains = gains
        self.given = given
        self._votes = votes
        self._labeller = labeller
        self._tag_shares = tag_shares
        self._options: dict[int, _Options] = {}
        self.has_changed = False

    def narrow(self, rules: Container[str]) -> bool:
        """Take a cause of each violation out of the gains, and return whether there was any to take."""
        changed = self._rule_out_causes(rules)
        for word in changed:
            arcs = self._options[word].arcs
            shares = arcs.sum(1)
            self.gains[word - 1] = np.where(shares > 0, shares + arcs.max(1), -2 * len(self.words))
        return bool(changed)

    def _rule_out_causes(self, rules: Container[str]) -> set[int]:
        """Rule out the least probable cause of each violation, and return the IDs of the words affected."""
        changed: set[int] = set()
        for violation in violations(self.words):
            # A word that was changed for one violation may be out of the next already.
            if violation.rule in rules and changed.isdisjoint(cause.word for cause in violation.causes):
                ways = [(*self._options_of(cause.word).without(cause), cause.word) for cause in violation.causes]
                left, options, word = max(ways, key=lambda way: way[0])
                if left > 0:
                    self._options[word] = options
                    changed.add(word)
        return changed

    def _options_of(self, word_id: int) -> _Options:
        """Return what is still open to a word. At first that is read from the votes, around what was given."""
        if word_id in self._options:
            return self._options[word_id]
        word = self.given[word_id - 1]
        labeller = self._labeller
        heads = self._votes.heads[word_id - 1] + _FLOOR
        if word.head is not None:
            heads = np.eye(1, len(heads), word.head)[0]
        heads[word_id] = 0
        relations = (word.deprel,) if word.deprel else tuple(labeller.relations)
        if word.deprel:
            arcs = np.array([[labeller.fits(head, word.deprel)] for head in range(len(heads))], float)
        else:
            arcs = labeller.without_root(self._votes.relation_table(word_id - 1) + _FLOOR)
            arcs /= arcs.sum(1, keepdims=True).clip(_FLOOR)
            arcs[0] = np.eye(1, len(relations))
        arcs *= heads[:, None]
        self._options[word_id] = _Options(arcs / (arcs.sum() or 1), relations, self._tag_shares(word_id - 1))
        return self._options[word_id]

    def update(self, heads: Ints) -> None:
        """Give the words these heads, and the likeliest relations and tags that are left."""
        self.has_changed = True
        words = self.words
        relations = [word.deprel for word in self.given]
        for word, options in self._options.items():
            head = heads[word - 1]
            best = options.arcs[head].argmax()
            if head and options.arcs[head, best]:
                relations[word - 1] = options.relations[best]
            words[word - 1].upos = max(options.tags, key=options.tags.__getitem__, default=words[word - 1].upos)
        labels = self._labeller.label(self._votes, heads, relations)[0]
        for dependent, head, label in zip(words, heads.tolist(), labels, strict=True):
            dependent.head = head
            dependent.deprel = label


def mend(searches: Sequence[ConstrainedSearch], rules: Container[str], decoder: Decoder) -> None:
    """Change each sentence's arcs and tags until they keep to the rules. The sentences are decoded together.

    A violation stays if only what was given causes it.
    """
    for _ in range(_MAX_ROUNDS):
        searches = [search for search in searches if search.narrow(rules)]
        if not searches:
            return
        given = given_heads([word for search in searches for word in search.given])
        heads = decode_heads([search.gains for search in searches], given, decoder)
        ends = np.cumsum([len(search.words) for search in searches])
        for search, tree in zip(searches, np.split(heads, ends[:-1]), strict=True):
            search.update(tree)
