"""The scorers of labels, arcs and relations. The last two read [1 + W, size] states, the root's first."""

import numpy as np

from fewtrees.features.vocabulary import LabelParts
from fewtrees.networks.inference.weights import Linear, ModuleWeights
from fewtrees.networks.spec import DISTANCE_EDGES, LEAK
from fewtrees.utils.arrays import Floats, Ints, Singles, compiled

_BANDS = len(DISTANCE_EDGES) + 2


class LabelScorer:
    """Scores each label as the sum of its parts."""

    def __init__(self, weights: ModuleWeights, parts: LabelParts):
        self._weights, self._bias = weights["parts.weight"], weights["bias"]
        self._members, self._starts = np.array(parts.members), np.array([*parts.starts, len(parts.members)])

    def __call__(self, states: Singles) -> Singles:
        """Return the [M, labels] scores of [M, size] states."""
        return _summed(self._weights @ states.T, self._bias, self._members, self._starts).T


class ArcScorer:
    """The scorer of arcs whose kind is "reach"."""

    def __init__(self, weights: ModuleWeights):
        self._roles, self._kinds = weights.linear("roles.projection"), weights.linear("between.kinds")
        self._bilinear = weights.linear("bilinear")
        self._dependent = weights.linear("distance.dependent", "between.dependent")
        self._head = weights.linear("distance.head", "between.head")

    def __call__(self, states: Singles, lengths: Ints) -> Floats:
        """Return the score of every head for every word, as [B, N, N + 1] with the root first."""
        dependents, heads = _roles(self._roles, states)
        amounts, width = np.logaddexp(self._kinds(states), 0), lengths.max()
        bands = np.searchsorted(DISTANCE_EDGES, np.arange(-width, width)) + 1
        likings = self._dependent(dependents), self._head(heads)
        return _arc_scores(self._bilinear(dependents), heads.copy(), *likings, bands, amounts, lengths)


class RelationScorer:
    """The scorer of relations whose kind is "product"."""

    def __init__(self, weights: ModuleWeights, parts: LabelParts):
        self._roles, self._labels = weights.linear("roles.projection"), LabelScorer(weights.of("labels"), parts)

    def __call__(self, states: Singles, words: Ints, heads: Ints) -> Singles:
        """Return the [M, relations] scores of M arcs. `words` and `heads` are rows of `states`."""
        all_dependents, all_heads = _roles(self._roles, states)
        dependent, head = all_dependents[words], all_heads[heads]
        return self._labels(np.concatenate([dependent, head, dependent * head], 1))


def _roles(projection: Linear, states: Singles) -> list[Singles]:
    """Project each row of the states twice: as a dependent and as a head."""
    roles = projection(states)
    return np.hsplit(np.maximum(roles, LEAK * roles, out=roles), 2)


@compiled
def _summed(by_part: Singles, bias: Singles, members: Ints, starts: Ints) -> Singles:
    """[parts, M] to [labels, M]"""
    scores = np.empty((len(bias), by_part.shape[1]), np.float32)
    for label in range(len(bias)):
        own = scores[label]
        own[:] = bias[label]
        for member in range(starts[label], starts[label + 1]):
            part = by_part[members[member]]
            for row in range(len(own)):
                own[row] += part[row]
    return scores


@compiled
def _arc_scores(
    dependents: Singles,
    heads: Singles,
    as_dependent: Singles,
    as_head: Singles,
    bands: Ints,
    amounts: Singles,
    lengths: Ints,
) -> Floats:
    """`as_dependent` and `as_head` hold a word's liking for each band of distance, and then for each kind of word
    under an arc that points right, and under one that points left. `bands` has the band of each distance from -N.
    """
    width, kinds, before = len(bands) // 2, amounts.shape[1], 0
    scores, counts = np.zeros((len(lengths), width, width + 1)), np.empty(kinds, np.float32)
    for sentence, n in enumerate(lengths):
        own = scores[sentence]
        for word in range(1, n + 1):
            for head in range(n + 1):
                row, band = (before + head, bands[width + head - word]) if head else (0, 0)
                score = as_dependent[before + word, band] + as_head[row, band]
                for unit in range(heads.shape[1]):
                    score += dependents[before + word, unit] * heads[row, unit]
                own[word - 1, head] = score
        for left in range(before + 1, before + n + 1):
            counts[:] = 1
            for right in range(left + 2, before + n + 1):
                rightward = leftward = np.float32(0)
                for kind in range(kinds):
                    counts[kind] += amounts[right - 1, kind]
                    passed, first, second = np.log(counts[kind]), _BANDS + kind, _BANDS + kinds + kind
                    rightward += passed * (as_dependent[left, first] + as_head[right, first])
                    leftward += passed * (as_dependent[right, second] + as_head[left, second])
                own[left - before - 1, right - before] += rightward
                own[right - before - 1, left - before] += leftward
        before += n
    return scores
