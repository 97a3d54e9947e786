"""Ask every sampled network about some sentences, and pool their answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from fewtrees.features.batch import Batch
from fewtrees.networks.joint import JointNetwork, Scores
from fewtrees.trees.arrays import Floats
from fewtrees.trees.marginals import constrain, tree_marginals
from fewtrees.trees.votes import Votes, mean_votes

# A word's likeliest few arcs are labelled, down to this share of its best one's probability.
_LABELLED_ARCS = 6
_LABELLED_SHARE = 0.02


@dataclass(frozen=True, slots=True)
class Opinion:
    """The mean of the networks' beliefs about one sentence. tags: [n, labels] for each column."""

    votes: Votes
    tags: dict[str, NDArray[np.float32]]


@torch.inference_mode()
def poll(networks: Sequence[JointNetwork], batch: Batch, temperature: float) -> list[Opinion]:
    """Any heads that the batch holds are taken as given."""
    tags: dict[str, NDArray[np.float32]] = {}
    votes = []
    for network in networks:
        scores = network(batch)
        for column, tag_scores in scores.tags.items():
            tags[column] = tags.get(column, 0) + tag_scores.softmax(-1).cpu().numpy() / len(networks)
        votes.append(_graph_votes(network, scores, batch, temperature))
    return [
        Opinion(mean_votes(voters), {column: table[row, :n] for column, table in tags.items()})
        for row, (n, *voters) in enumerate(zip(batch.lengths.tolist(), *votes, strict=True))
    ]


def _graph_votes(network: JointNetwork, scores: Scores, batch: Batch, temperature: float) -> list[Votes]:
    tables, given = (scores.arcs.double() / temperature).cpu().numpy(), batch.heads.cpu().numpy()
    lengths = batch.lengths.tolist()
    marginals = np.zeros_like(tables)
    for row, n in enumerate(lengths):
        table = constrain(np.ascontiguousarray(tables[row, :n, : n + 1]), given[row, :n])
        marginals[row, :n, : n + 1] = tree_marginals(table)[1]
    rows, words, heads = likely = np.nonzero(_worth_labelling(marginals))
    indices = (torch.from_numpy(index).to(batch.heads.device) for index in likely)
    relation_scores = network.parser.relation_scores(scores.parser_states, *indices)
    relations = (relation_scores.double() / temperature).softmax(-1).cpu().numpy() * marginals[likely][:, None]
    bounds = np.searchsorted(rows, np.arange(len(lengths) + 1))
    return [
        Votes(marginals[row, :n, : n + 1], words[start:end] * (n + 1) + heads[start:end], relations[start:end])
        for row, (n, start, end) in enumerate(zip(lengths, bounds[:-1], bounds[1:], strict=True))
    ]


def _worth_labelling(marginals: Floats) -> NDArray[np.bool_]:
    worth: NDArray[np.bool_] = marginals > _LABELLED_SHARE * marginals.max(2, keepdims=True)
    for row, word in np.argwhere(worth.sum(2) > _LABELLED_ARCS):
        worth[row, word, np.argsort(marginals[row, word])[:-_LABELLED_ARCS]] = False
    return worth
