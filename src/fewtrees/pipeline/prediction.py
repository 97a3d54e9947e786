"""Ask every sampled network about some sentences, and pool their answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fewtrees.features.vocabulary import TagColumn
from fewtrees.networks.joint import ForwardPass
from fewtrees.networks.spec import TransitionSpec
from fewtrees.trees.arrays import Floats, Ints, compiled
from fewtrees.trees.marginals import constrain, tree_marginals
from fewtrees.trees.votes import Decoder, Votes, best_tree, mean_votes, pooled_relations
from fewtrees.utils.settings import Count, Positive, Settings

Aggregation = Literal["marginals", "trees"]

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


@dataclass(frozen=True, slots=True)
class _Voter:
    """scores: [B, N, N + 1], for arcs."""

    forward_pass: ForwardPass
    scores: Floats

    def relation_scores(self, arcs: Ints) -> Tensor:
        """[M] flat indices into `scores` to [M, relations]"""
        indices = np.unravel_index(arcs, self.scores.shape)
        return self.forward_pass.relations(
            *(torch.from_numpy(i).to(self.forward_pass.batch.heads.device) for i in indices)
        )


@torch.inference_mode()
def predict_tags(passes: Sequence[ForwardPass], voting: Voting, column: TagColumn, places: Ints) -> Tensor:
    """[M] flat indices into the batch's [B, N] words, to their [M, labels] mean probabilities."""
    rows = torch.from_numpy(places).to(passes[0].batch.heads.device)

    def shares(forward_pass: ForwardPass) -> Tensor:
        if column != forward_pass.network.spec.shift_column:
            return forward_pass.tags(column, rows).softmax(-1)
        derivations = forward_pass.derivations(voting.beam, voting.temperature)
        padded = pad_sequence([torch.from_numpy(derivation.tags()) for derivation in derivations], True)
        return padded.flatten(0, 1)[places].float()

    return reduce(Tensor.add_, map(shares, passes)).div_(len(passes)).cpu()


@torch.inference_mode()
def predict_arcs(passes: Sequence[ForwardPass], voting: Voting) -> list[Votes]:
    """Each sentence's pooled votes. Any heads that the batch holds are taken as given."""
    if isinstance(passes[0].network.spec.parser, TransitionSpec):
        return _predict_derivations(passes, voting)
    lengths, heads = passes[0].batch.lengths.cpu().numpy(), passes[0].batch.heads.cpu().numpy()
    voters = [
        _Voter(forward_pass, forward_pass.arcs().cpu().double().div_(voting.temperature).numpy())
        for forward_pass in passes
    ]
    if voting.ballot == "marginals":
        return _marginal_votes(voters, voting, lengths, heads)
    # The counts choose the tree. The label predictors then label it, and the marginals say how sure it is.
    given = [heads[row, :n] for row, n in enumerate(lengths)]
    counts = [votes.labelled_weights() for votes in _pooled([_tree_votes(voter, voting, given) for voter in voters])]
    trees = [best_tree(table, voting.decoder, known) for table, known in zip(counts, given, strict=True)]
    pooled = _marginal_votes(voters, voting, lengths, heads, trees)
    return [replace(votes, gains=table) for votes, table in zip(pooled, counts, strict=True)]


def _predict_derivations(passes: Sequence[ForwardPass], voting: Voting) -> list[Votes]:
    ballots = [forward_pass.derivations(voting.beam, voting.temperature) for forward_pass in passes]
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
    for voter in voters:
        marginals, arcs = _marginals_and_likely_arcs(voter.scores, lengths, given)
        if trees:
            arcs = np.union1d(arcs, _arcs_of(trees, shape))
        shares = (voter.relation_scores(arcs).cpu().double() / voting.temperature).softmax(1).numpy()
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
    scores = voter.relation_scores(_arcs_of(trees, voter.scores.shape)).cpu().split(list(map(len, trees)))
    return [Votes.of_tree(tree, own.argmax(1).numpy(), own.shape[1]) for tree, own in zip(trees, scores, strict=True)]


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
