"""Objectives: a network and a batch to a summed negative log-likelihood.

Sums, never means: a mean over words would silently change the sampler's temperature.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fewtrees.features.batch import Batch
from fewtrees.features.vocabulary import UNKNOWN
from fewtrees.networks.joint import JointNetwork
from fewtrees.training.loop import Loss
from fewtrees.trees.marginals import constrain, tree_marginals


@dataclass(frozen=True)
class JointObjective:
    """Trees, relations and tags from one pass. `weights` scales a column's loss; the default is 1."""

    weights: Mapping[Any, float]

    def __call__(self, network: JointNetwork, batch: Batch) -> Loss:
        scores = network(batch)
        losses = {"head": tree_loss(scores.arcs, batch.heads, batch.lengths)}
        if "deprel" in batch.labels:
            losses["deprel"] = relation_loss(network, scores.parser_states, batch)
        for column, tag_scores in scores.tags.items():
            losses[column] = label_loss(tag_scores.flatten(0, 1), batch.labels[column].flatten())
        total = torch.stack([self.weights.get(column, 1.0) * loss for column, loss in losses.items()]).sum()
        return Loss(total, int(batch.lengths.sum()))


def label_loss(scores: Tensor, labels: Tensor) -> Tensor:
    """[M, labels] and [M]. An unknown label costs nothing."""
    return functional.cross_entropy(scores, labels, ignore_index=UNKNOWN, reduction="sum")


def relation_loss(network: JointNetwork, states: Tensor, batch: Batch) -> Tensor:
    sentences, words = torch.nonzero(batch.heads != UNKNOWN, as_tuple=True)
    scores = network.parser.relation_scores(states, sentences, words, batch.heads[sentences, words])
    return label_loss(scores, batch.labels["deprel"][sentences, words])


def tree_loss(scores: Tensor, heads: Tensor, lengths: Tensor) -> Tensor:
    """The tree CRF, from [B, N, N + 1] scores. A partial tree's likelihood sums over its completions."""
    tables, known_heads = scores.detach().double().cpu().numpy(), heads.cpu().numpy()
    loss, gradient = 0.0, np.zeros_like(tables)
    for row, n in enumerate(lengths.tolist()):
        table = np.ascontiguousarray(tables[row, :n, : n + 1])
        log_all, expected = tree_marginals(table)
        log_given, observed = tree_marginals(constrain(table, known_heads[row, :n]))
        loss += log_all - log_given
        gradient[row, :n, : n + 1] = expected - observed
    # The gradient is known in closed form, so hand autograd a linear function that has it.
    linear = (scores * torch.from_numpy(gradient).to(scores)).sum()
    return linear - linear.detach() + loss
