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
from fewtrees.trees.best_trees import Decoder, best_tree, best_trees
from fewtrees.trees.marginals import batch_marginals, constrain
from fewtrees.trees.transition.derivations import Derivation
from fewtrees.trees.votes import Votes, mean_votes, pooled_relations
from fewtrees.utils.arrays import Floats, Ints, Singles
from fewtrees.utils.settings import Count, Positive, Settings

Aggregation = Literal["marginals", "trees"]
_Real = TypeVar("_Real", np.float32, np.float64)

# A word's likeliest few arcs are labelled, down to this share of its best one's probability.
_LABELLED_ARCS = 6
_LABELLED_SHARE = 0.02
_TIE_BREAK = 1e-4


class Voting(Settings, frozen=True):
    """How each network of an ensemble votes: with its arc marginals, or with its best tree alone.

    Scores are divided by `temperature` first. `beam` is for transition parsers.
    """

    ballot: Aggregation
    decoder: Decoder
    temperature: Positive
    beam: Count = 1


class Passes(NamedTuple):
    """The scores that each of an ensemble's networks gives to one batch."""

    spec: NetworkSpec
    batch: Numbered
    scores: Sequence[Scores]

    def derivations(self, voting: Voting) -> list[list[Derivation]]:
        """Return each transition parser's derivation of each sentence."""
        return [cast(TransitionScores, network).derivations(voting.beam, voting.temperature) for network in self.scores]


class _Voter(NamedTuple):
    """One graph parser's scores for a batch, with its [B, N, N + 1] arc scores already divided by the temperature."""

    network: Scores
    scores: Floats

    def relation_scores(self, arcs: Ints) -> Singles:
        """Return the [M, relations] scores of M arcs, which are given as flat indices into `scores`."""
        return self.network.relations(*np.unravel_index(arcs, self.scores.shape))


def predict_tags(passes: Passes, voting: Voting, column: TagColumn, words: Ints) -> Singles:
    """Return the networks' mean [M, labels] probabilities for a column. `words` are M ascending places in the batch."""
    if column == passes.spec.shift_column:
        ballots = passes.derivations(voting)
        shares = [np.concatenate([derivation.tags() for derivation in ballot])[words] for ballot in ballots]
    else:
        shares = [_softmax(network.tags(column, words)) for network in passes.scores]
    return np.ascontiguousarray(reduce(np.add, shares) / len(shares), np.float32)


def predict_arcs(passes: Passes, voting: Voting) -> list[Votes]:
    """Return each sentence's votes on its arcs, pooled over the networks. Heads that the batch holds are kept."""
    if isinstance(passes.spec.parser, TransitionSpec):
        return _predict_derivations(passes.derivations(voting), voting)
    lengths, heads = passes.batch.lengths, passes.batch.heads
    voters = [_Voter(network, network.arcs() / voting.temperature) for network in passes.scores]
    if voting.ballot == "marginals":
        return _marginal_votes(voters, voting, lengths, heads)
    # The counts choose the tree. The label predictors then label it, and the marginals say how sure it is.
    given = [heads[row, :n] for row, n in enumerate(lengths)]
    counts = [
        votes.labelled_weights() for votes in _pooled([_tree_votes(voter, voting, lengths, heads) for voter in voters])
    ]
    trees = [best_tree(table, voting.decoder, known) for table, known in zip(counts, given, strict=True)]
    pooled = _marginal_votes(voters, voting, lengths, heads, trees)
    return [replace(votes, gains=table) for votes, table in zip(pooled, counts, strict=True)]


def _softmax(scores: NDArray[_Real]) -> NDArray[_Real]:
    """Turn each row of scores into probabilities, in place."""
    scores -= scores.max(1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(1, keepdims=True)
    return scores


def _predict_derivations(ballots: list[list[Derivation]], voting: Voting) -> list[Votes]:
    """Pool transition parsers' derivations into each sentence's votes."""
    pooled = _pooled([[derivation.votes() for derivation in ballot] for ballot in ballots])
    if voting.ballot == "marginals":
        return pooled
    counted = _pooled([[Votes.of_tree(d.heads, d.labels, d.actions.labels) for d in ballot] for ballot in ballots])
    return [
        replace(votes, gains=counts.labelled_weights() + _TIE_BREAK * votes.heads)
        for votes, counts in zip(pooled, counted, strict=True)
    ]


def _pooled(ballots: list[list[Votes]]) -> list[Votes]:
    """Turn each voter's votes on every sentence into the mean votes on each sentence."""
    return [mean_votes(voters) for voters in zip(*ballots, strict=True)]


def _marginal_votes(
    voters: list[_Voter], voting: Voting, lengths: Ints, given: Ints, trees: Sequence[Ints] = ()
) -> list[Votes]:
    """Return each sentence's mean arc marginals, with relations for its likely arcs and for all arcs of `trees`."""
    shape = voters[0].scores.shape
    heads = np.zeros(shape)
    ballots = []
    for voter in voters:
        marginals, arcs = _marginals_and_likely_arcs(voter.scores, lengths, given)
        if trees:
            arcs = np.union1d(arcs, _arcs_of(trees, shape))
        shares = _softmax(voter.relation_scores(arcs).astype(np.float64, "C") / voting.temperature)
        ballots.append((arcs, shares * marginals.ravel()[arcs, None].clip(min=1e-30)))
        heads += marginals
    arcs, relations = pooled_relations(ballots)
    # The arcs index the padded batch, and each sentence's votes need them as indices into its table alone.
    rows, dependents, arc_heads = np.unravel_index(arcs, shape)
    sentence_arcs = dependents * (lengths[rows] + 1) + arc_heads
    ends = np.searchsorted(rows, range(len(lengths) + 1)).tolist()
    return [
        Votes(
            heads[row, :n, : n + 1] / len(voters),
            sentence_arcs[start:end],
            relations[start:end],
            scores=[voter.scores[row, :n, : n + 1] for voter in voters],
        )
        for row, (n, (start, end)) in enumerate(zip(lengths.tolist(), pairwise(ends), strict=True))
    ]


def _tree_votes(voter: _Voter, voting: Voting, lengths: Ints, given: Ints) -> list[Votes]:
    """Return one voter's votes when it puts all its weight on its best labelled tree for each sentence."""
    heads = best_trees(voter.scores, lengths, voting.decoder, given)
    trees = [heads[row, :n] for row, n in enumerate(lengths)]
    scores = np.split(voter.relation_scores(_arcs_of(trees, voter.scores.shape)), np.cumsum(list(map(len, trees)))[:-1])
    return [Votes.of_tree(tree, table.argmax(1), table.shape[1]) for tree, table in zip(trees, scores, strict=True)]


def _arcs_of(trees: Sequence[Ints], shape: tuple[int, ...]) -> Ints:
    """Return the arcs of one tree for each sentence, as flat indices into a [B, N, N + 1] table."""
    return np.concatenate([(row * shape[1] + np.arange(len(tree))) * shape[2] + tree for row, tree in enumerate(trees)])


def _marginals_and_likely_arcs(scores: Floats, lengths: Ints, given: Ints) -> tuple[Floats, Ints]:
    """Return the [B, N, N + 1] arc marginals, and the flat indices of the arcs that are worth labelling."""
    marginals = batch_marginals(constrain(scores, given), lengths)[1]
    by_word = marginals.reshape(-1, marginals.shape[2])
    is_likely = by_word > _LABELLED_SHARE * by_word.max(1, keepdims=True)
    crowded = np.flatnonzero(is_likely.sum(1) > _LABELLED_ARCS)
    weakest = by_word[crowded].argsort(1, kind="stable")[:, :-_LABELLED_ARCS]
    is_likely[crowded[:, None], weakest] = False
    return marginals, np.flatnonzero(is_likely)
