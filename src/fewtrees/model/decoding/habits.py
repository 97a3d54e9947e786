"""Bringing the votes on relations into line with the user's examples: their subtypes, and their steady habits.

A network has no output for a new subtype, and is slow to believe examples that go against all that it has seen.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from fewtrees.corpus.sentence import Sentence
from fewtrees.features.counts.relations import KeyedWords, RelationCounts
from fewtrees.trees.votes import Votes
from fewtrees.ud.inventory import universal
from fewtrees.utils.arrays import Floats, Singles

# Each key's counts refine the estimate of the keys before it, which weighs as much as this many examples.
_SUBTYPE_PRIOR = 0.8
_HABIT_PRIOR = 4.0
# Counts weigh by their commonest relation's share, to this power, so only a steady habit overrules the networks.
_STEADINESS = 6


def with_habits(
    votes: Sequence[Votes], sentences: Sequence[Sentence], counts: RelationCounts, relations: list[str], voted: int
) -> list[Votes]:
    """Return votes on `relations` for these tagged sentences. The networks have voted on only the first `voted`."""
    words = KeyedWords.of(sentences)
    starts = accumulate((len(sentence.words) for sentence in sentences[:-1]), initial=0)
    arcs = [np.divmod(ballot.arcs, ballot.heads.shape[1]) for ballot in votes]
    ends = [(start + dependent, start + head - 1) for start, (dependent, head) in zip(starts, arcs, strict=True)]
    dependents, heads = (np.concatenate(column) for column in zip(*ends, strict=True))
    is_root = np.concatenate([head == 0 for _, head in arcs])

    weights = np.concatenate([ballot.relations for ballot in votes])
    weights = np.pad(weights, ((0, 0), (0, len(relations) - weights.shape[1])))
    if len(relations) > voted:
        by_word = counts.of_words(words, relations)
        for family in _families(relations, voted):
            weights[:, family] = weights[:, family[:1]] * _subtype_shares(by_word[..., family])[dependents]
    by_arc = counts.of_arcs(words, dependents, heads, relations)
    by_arc[is_root] = 0
    parts = np.split(_following_habits(weights, by_arc), np.cumsum([len(ballot.arcs) for ballot in votes])[:-1])
    return [replace(ballot, relations=part) for ballot, part in zip(votes, parts, strict=True)]


def _families(relations: list[str], voted: int) -> list[list[int]]:
    """Return the number of each relation that has new subtypes, followed by theirs."""
    families: dict[str, list[int]] = {}
    for number, subtype in enumerate(relations[voted:], voted):
        families.setdefault(universal(subtype), [relations.index(universal(subtype))]).append(number)
    return list(families.values())


def _subtype_shares(counts: Singles) -> Floats:
    """Turn [W, keys, members] counts into [W, members] shares. With no counts, the plain relation has it all."""
    shares = np.eye(1, counts.shape[-1])
    for under_key in counts.astype(np.float64).swapaxes(0, 1):
        shares = (under_key + _SUBTYPE_PRIOR * shares) / (under_key.sum(1, keepdims=True) + _SUBTYPE_PRIOR)
    return shares


def _following_habits(weights: Floats, counts: Singles) -> Floats:
    """Move [arcs, relations] weights towards the [arcs, keys, relations] counts. Each arc keeps its total."""
    totals = weights.sum(1, keepdims=True)
    for under_key in counts.astype(np.float64).swapaxes(0, 1):
        seen = under_key.sum(1, keepdims=True)
        usual = under_key / seen.clip(min=1)
        trust = seen / (seen + _HABIT_PRIOR) * usual.max(1, keepdims=True) ** _STEADINESS
        weights = (1 - trust) * weights + trust * totals * usual
    return weights
