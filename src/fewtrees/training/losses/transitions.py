"""The negative log-likelihood of gold derivations."""

from typing import cast

import numpy as np
import torch
from torch import Tensor

from fewtrees.features.vocabulary import UNKNOWN
from fewtrees.networks.joint import ForwardPass
from fewtrees.networks.transition import TransitionParser
from fewtrees.trees.best_trees import best_tree
from fewtrees.trees.transition.oracle import oracle, projectivised, replay
from fewtrees.trees.transition.system import SECOND, TOP
from fewtrees.utils.arrays import Floats, Ints


def transition_loss(forward_pass: ForwardPass) -> Tensor | float:
    """Return the summed loss of a batch's gold actions. Where a label or tag is unknown, any counts as right."""
    batch = forward_pass.batch
    actions = cast(TransitionParser, forward_pass.network.parser).actions
    heads = batch.heads.cpu().numpy()
    blank = torch.full_like(batch.heads, UNKNOWN)
    columns = "deprel", forward_pass.network.spec.shift_column or ""
    labels, tags = (batch.labels.get(column, blank).cpu().numpy() for column in columns)
    steps = [
        _gold_steps(row, heads[row, :n], labels[row, :n], tags[row, :n], actions.may_swap)
        for row, n in enumerate(batch.lengths.tolist())
        if (heads[row] != UNKNOWN).any()
    ]
    if not steps:
        return 0.0
    sentences, features, biases, moves, values = map(np.concatenate, zip(*steps, strict=True))
    is_right = (moves[:, None] == actions.moves) & ((values[:, None] == actions.values) | (values[:, None] == UNKNOWN))

    def tensor(array: Ints | Floats) -> Tensor:
        return torch.from_numpy(array).to(batch.heads.device)

    scores = forward_pass.actions(tensor(sentences), tensor(features)) + tensor(biases[:, actions.moves]).float()
    return (scores.logsumexp(1) - scores.masked_fill(~tensor(is_right), -torch.inf).logsumexp(1)).sum()


def _gold_steps(row: int, heads: Ints, labels: Ints, tags: Ints, may_swap: bool) -> list[Ints | Floats]:
    """Return the steps of one sentence's gold derivation, as its row and their features, biases, moves and values.

    A partial tree is completed with short arcs, and gives only the steps whose top two words have known heads.
    """
    n = len(heads)
    tree = heads
    if UNKNOWN in heads:
        tree = best_tree(-np.abs(np.arange(1.0, n + 1)[:, None] - np.arange(n + 1)), "eisner", heads)
    moves = oracle(tree if may_swap else projectivised(tree))
    features, biases, values = replay(moves, labels, tags, may_swap)
    is_sure = np.append(True, heads != UNKNOWN)[features[:, [TOP, SECOND]]].all(1)
    return [part[is_sure] for part in (np.full(len(moves), row), features, biases, moves, values)]
