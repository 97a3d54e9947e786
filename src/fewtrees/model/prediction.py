"""Ask every sampled network about some sentences, and pool their answers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import Literal, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fewtrees.features.numbering import Numbered
from fewtrees.features.vocabulary import TagColumn
from fewtrees.networks.scores import Scores, TransitionScores
from fewtrees.networks.spec import NetworkSpec, TransitionSpec
from fewtrees.trees.marginals import constrain, tree_marginals
from fewtrees.trees.transition.derivations import Derivation
from fewtrees.trees.votes import Decoder, Votes, best_tree, mean_votes, pooled_relations
from fewtrees.utils.arrays import Floats, Ints, Singles, compiled
from fewtrees.utils.settings import Count, Positive, Settings
from fewtrees.utils.threads import in_threads

Aggregation = Literal["marginals", "trees"]
_Real = TypeVar("_Real", np.float32, np.float64)

# A word's likeliest few arcs are labelled, down to this share of its best one's probability.
_LABELLED_ARCS = 6
_LABELLED_SHARE = 0.02
_TIE_BREAK = 1e-4


class Voting(Settings, frozen=True):
    """What each sample votes with. Scores are divided by `temperature` first."""

    ballot: Aggregation
    decoder: Decoder
    temperature: Positive
    beam: Count = 1


class Passes(NamedTuple):
    """What each of an ensemble's networks makes of one batch."""

    spec: NetworkSpec
    batch: Numbered
    scores: Sequence[Scores]

    def derivations(self, voting: Voting) -> list[list[Derivation]]:
        return [cast(TransitionScores, own).derivations(voting.beam, voting.temperature) for own in self.scores]


class _Voter(NamedTuple):
    """scores: [B, N, N + 1], for arcs."""

    network: Scores
    scores: Floats

    def relation_scores(self, arcs: Ints) -> Singles:
        """[M] flat indices into `scores` to [M, relations]"""
        return self.network.relations(*np.unravel_index(arcs, self.scores.shape))


def predict_tags(passes: Passes, voting: Voting, column: TagColumn, words: Ints) -> Singles:
    """[M] ascending numbers among the batch's words, to their [M, labels] mean probabilities."""
    if column == passes.spec.shift_column:
        shares = [np.concatenate([own.tags() for own in ballot])[words] for ballot in passes.derivations(voting)]
    else:
        shares = [_softmax(own.tags(column, words)) for own in passes.scores]
    return np.ascontiguousarray(reduce(np.add, shares) / len(shares), np.float32)


def predict_arcs(passes: Passes, voting: Voting) -> list[Votes]:
    """Each sentence's pooled votes. Any heads that the batch holds are taken as given."""
    if isinstance(passes.spec.parser, TransitionSpec):
        return _predict_derivations(passes.derivations(voting), voting)
    lengths, heads = passes.batch.lengths, passes.batch.heads
    voters = [_Voter(own, own.arcs() / voting.temperature) for own in passes.scores]
    if voting.ballot == "marginals":
        return _marginal_votes(voters, voting, lengths, heads)
    # The counts choose the tree. The label predictors then label it, and the marginals say how sure it is.
    given = [heads[row, :n] for row, n in enumerate(lengths)]
    counts = [votes.labelled_weights() for votes in _pooled([_tree_votes(voter, voting, given) for voter in voters])]
    trees = [best_tree(table, voting.decoder, known) for table, known in zip(counts, given, strict=True)]
    pooled = _marginal_votes(voters, voting, lengths, heads, trees)
    return [replace(votes, gains=table) for votes, table in zip(pooled, counts, strict=True)]


def _softmax(scores: NDArray[_Real]) -> NDArray[_Real]:
    """Of each row, in place."""
    scores -= scores.max(1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(1, keepdims=True)
    return scores


def _predict_derivations(ballots: list[list[Derivation]], voting: Voting) -> list[Votes]:
    pooled = _pooled([[derivation.votes() for derivation in ballot] for ballot in ballots])
    if voting.ballot == "marginals":
        return pooled
    counted = _pooled([[Votes.of_tree(d.heads, d.labels, d.actions.labels) for d in ballot] for ballot in ballots])
    return [
        replace(votes, gains=counts.labelled_weights() + _TIE_BREAK * votes.heads)
        for votes, counts in zip(pooled, counted, strict=True)
    ]


def _pooled(ballots: list[list[Votes]]) -> list[Votes]:
    return [mean_votes(voters) for voters in zip(*ballots, strict=True)]


def _marginal_votes(
    voters: list[_Voter], voting: Voting, lengths: Ints, given: Ints, trees: Sequence[Ints] = ()
) -> list[Votes]:
    """The arcs of any `trees` are labelled, however unlikely."""
    shape = voters[0].scores.shape
    heads, ballots = np.zeros(shape), []
    found = in_threads(lambda voter: _marginals_and_likely_arcs(voter.scores, lengths, given), voters)
    for voter, (marginals, arcs) in zip(voters, found, strict=True):
        if trees:
            arcs = np.union1d(arcs, _arcs_of(trees, shape))
        shares = _softmax(voter.relation_scores(arcs).astype(np.float64, "C") / voting.temperature)
        ballots.append((arcs, shares * marginals.ravel()[arcs, None].clip(min=1e-30)))
        heads += marginals
    arcs, relations = pooled_relations(ballots)
    rows, words, its_heads = np.unravel_index(arcs, shape)
    own_arcs, ends = words * (lengths[rows] + 1) + its_heads, np.searchsorted(rows, range(len(lengths) + 1)).tolist()
    return [
        Votes(
            heads[row, :n, : n + 1] / len(voters),
            own_arcs[start:end],
            relations[start:end],
            scores=[voter.scores[row, :n, : n + 1] for voter in voters],
        )
        for row, (n, (start, end)) in enumerate(zip(lengths.tolist(), pairwise(ends), strict=True))
    ]


def _tree_votes(voter: _Voter, voting: Voting, given: list[Ints]) -> list[Votes]:
    trees = [
        best_tree(table[: len(known), : len(known) + 1].copy(), voting.decoder, known)
        for table, known in zip(voter.scores, given, strict=True)
    ]
    scores = np.split(voter.relation_scores(_arcs_of(trees, voter.scores.shape)), np.cumsum(list(map(len, trees)))[:-1])
    return [Votes.of_tree(tree, own.argmax(1), own.shape[1]) for tree, own in zip(trees, scores, strict=True)]


def _arcs_of(trees: Sequence[Ints], shape: tuple[int, ...]) -> Ints:
    return np.concatenate([(row * shape[1] + np.arange(len(tree))) * shape[2] + tree for row, tree in enumerate(trees)])


@compiled
def _marginals_and_likely_arcs(scores: Floats, lengths: Ints, given: Ints) -> tuple[Floats, Ints]:
    """[B, N, N + 1] marginals, and the flat indices of the arcs that are worth labelling."""
    marginals, width = np.zeros(scores.shape), scores.shape[1]
    arcs, count = np.empty(lengths.sum() * _LABELLED_ARCS + width, np.int64), 0
    for row, n in enumerate(lengths):
        own = tree_marginals(constrain(scores[row, :n, : n + 1].copy(), given[row, :n]))[1]
        for word in range(n):
            least, first = _LABELLED_SHARE * own[word].max(), count
            for head in range(n + 1):
                marginals[row, word, head] = own[word, head]
                if own[word, head] > least:
                    arcs[count], count = (row * width + word) * (width + 1) + head, count + 1
            while count - first > _LABELLED_ARCS:
                weakest = first
                for place in range(first, count):
                    if own[word, arcs[place] % (width + 1)] < own[word, arcs[weakest] % (width + 1)]:
                        weakest = place
                count -= 1
                for place in range(weakest, count):
                    arcs[place] = arcs[place + 1]
    return marginals, arcs[:count]
