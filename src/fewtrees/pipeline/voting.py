"""Ask every sampled network about some sentences, and pool their answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.utils.rnn import pad_sequence

from fewtrees.features.vocabulary import TagColumn
from fewtrees.networks.joint import Reading
from fewtrees.networks.spec import TransitionSpec
from fewtrees.settings import Count, Positive, Settings
from fewtrees.trees.arrays import Floats, Ints
from fewtrees.trees.marginals import constrain, tree_marginals
from fewtrees.trees.votes import Decoder, Votes, best_tree, mean_votes

Ballot = Literal["marginals", "trees"]

# A word's likeliest few arcs are labelled, down to this share of its best one's probability.
_LABELLED_ARCS = 6
_LABELLED_SHARE = 0.02
_TIE_BREAK = 1e-4


class Voting(Settings, frozen=True):
    """What each sample votes with. Scores are divided by `temperature` first."""

    ballot: Ballot
    decoder: Decoder
    temperature: Positive
    beam: Count = 1


@dataclass(frozen=True, slots=True)
class _Voter:
    """tables: each sentence's [n, n + 1] arc scores. given: its [n] known heads."""

    reading: Reading
    tables: list[Floats]
    given: list[Ints]

    def relation_scores(self, arcs: list[tuple[Ints, Ints]]) -> list[Floats]:
        """Each sentence's (words, heads) to its [arcs, relations]."""
        sizes = [len(words) for words, _ in arcs]
        indices = np.repeat(np.arange(len(arcs)), sizes), *map(np.concatenate, zip(*arcs, strict=True))
        scores = self.reading.relations(*(torch.from_numpy(i).to(self.reading.batch.heads.device) for i in indices))
        return np.split(scores.double().cpu().numpy(), np.cumsum(sizes)[:-1])


@torch.inference_mode()
def poll_tags(readings: Sequence[Reading], voting: Voting) -> dict[str, NDArray[np.float32]]:
    """[B, N, labels] mean probabilities for each column."""

    def shares(reading: Reading, column: TagColumn) -> torch.Tensor:
        if column != reading.network.spec.shift_column:
            return reading.tags(column).softmax(-1)
        derivations = reading.derivations(voting.beam, voting.temperature)
        return pad_sequence([torch.from_numpy(derivation.tags()) for derivation in derivations], True).float()

    return {
        column: torch.stack([shares(reading, column) for reading in readings]).mean(0).cpu().numpy()
        for column in readings[0].network.columns
    }


@torch.inference_mode()
def poll_arcs(readings: Sequence[Reading], voting: Voting) -> list[Votes]:
    """Each sentence's pooled votes. Any heads that the batch holds are taken as given."""
    if isinstance(readings[0].network.spec.parser, TransitionSpec):
        return _poll_derivations(readings, voting)
    lengths, heads = readings[0].batch.lengths.tolist(), readings[0].batch.heads.cpu().numpy()
    given = [heads[row, :n] for row, n in enumerate(lengths)]
    voters = []
    for reading in readings:
        padded = (reading.arcs().double() / voting.temperature).cpu().numpy()
        voters.append(_Voter(reading, [padded[row, :n, : n + 1].copy() for row, n in enumerate(lengths)], given))
    if voting.ballot == "marginals":
        return _pooled([_marginal_votes(voter, voting) for voter in voters])
    # The counts choose the tree. The label predictors then label it, and the marginals say how sure it is.
    counts = [votes.labelled_weights() for votes in _pooled([_tree_votes(voter, voting) for voter in voters])]
    trees = [best_tree(table, voting.decoder, known) for table, known in zip(counts, given, strict=True)]
    pooled = _pooled([_marginal_votes(voter, voting, trees) for voter in voters])
    return [replace(votes, gains=table) for votes, table in zip(pooled, counts, strict=True)]


def _poll_derivations(readings: Sequence[Reading], voting: Voting) -> list[Votes]:
    ballots = [reading.derivations(voting.beam, voting.temperature) for reading in readings]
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


def _marginal_votes(voter: _Voter, voting: Voting, trees: list[Ints] | None = None) -> list[Votes]:
    """The arcs of any `trees` are labelled, however unlikely."""
    marginals = [tree_marginals(constrain(*pair))[1] for pair in zip(voter.tables, voter.given, strict=True)]
    wanted = list(map(_worth_labelling, marginals))
    for worth, tree in zip(wanted, trees or (), strict=False):
        worth[np.arange(len(tree)), tree] = True
    votes = []
    arcs = [(words, heads) for words, heads in map(np.nonzero, wanted)]
    for own, table, worth, scores in zip(voter.tables, marginals, wanted, voter.relation_scores(arcs), strict=True):
        odds = np.exp((scores - scores.max(1, keepdims=True)) / voting.temperature)
        weights = table[worth].clip(min=1e-30)[:, None] * odds / odds.sum(1, keepdims=True)
        votes.append(Votes(table, np.flatnonzero(worth), weights, scores=[own]))
    return votes


def _tree_votes(voter: _Voter, voting: Voting) -> list[Votes]:
    trees = [best_tree(table, voting.decoder, known) for table, known in zip(voter.tables, voter.given, strict=True)]
    scores = voter.relation_scores([(np.arange(len(tree)), tree) for tree in trees])
    return [Votes.of_tree(tree, table.argmax(1), table.shape[1]) for tree, table in zip(trees, scores, strict=True)]


def _worth_labelling(marginals: Floats) -> NDArray[np.bool_]:
    worth: NDArray[np.bool_] = marginals > _LABELLED_SHARE * marginals.max(1, keepdims=True)
    for word in np.flatnonzero(worth.sum(1) > _LABELLED_ARCS):
        worth[word, np.argsort(marginals[word])[:-_LABELLED_ARCS]] = False
    return worth
