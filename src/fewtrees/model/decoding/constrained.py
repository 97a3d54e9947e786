"""Decoding again until a tree keeps to the rules.

Each violation has a few causes, each a set of one word's arcs or tags. The cause with the least probability is ruled
out, that word's distribution is normalised again, and the best tree is found again. Only those words are ever touched,
so a tree that keeps to the rules costs one look.
"""

from collections.abc import Callable, Container, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fewtrees.corpus.sentence import Word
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
    """Finds the nearest tree to one sentence's best that keeps to the rules. `given` has the arcs to keep."""

    def __init__(self, votes: Votes, given: list[Word], labeller: Labeller, tag_shares: TagShares):
        self._votes = votes
        self._given = given
        self._labeller = labeller
        self._tag_shares = tag_shares
        self._options: dict[int, _Options] = {}

    def mend(self, words: list[Word], rules: Container[str], gains: Floats, decode: Callable[[Floats], Ints]) -> bool:
        """Change the words' arcs and tags until they keep to the rules, and return whether anything was changed.

        `words` hold the tree that `decode` found in `gains`, and both are changed in place. A violation stays if only
        what was given causes it.
        """
        for rounds in range(_MAX_ROUNDS):
            changed = self._rule_out_causes(words, rules)
            if not changed:
                return rounds > 0
            for word in changed:
                arcs = self._options[word].arcs
                shares = arcs.sum(1)
                gains[word - 1] = np.where(shares > 0, shares + arcs.max(1), -2 * len(words))
            self._update(words, decode(gains))
        return True

    def _rule_out_causes(self, words: list[Word], rules: Container[str]) -> set[int]:
        """Rule out the least probable cause of each violation, and return the IDs of the words affected."""
        changed: set[int] = set()
        for violation in violations(words):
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
        word = self._given[word_id - 1]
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

    def _update(self, words: list[Word], heads: Ints) -> None:
        """Give the words these heads, and the likeliest relations and tags that are left."""
        relations = [word.deprel for word in self._given]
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
