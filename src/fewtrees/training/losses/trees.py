"""Losses on trees, from [B, N, N + 1] arc scores, [B, N] heads (some perhaps unknown) and [B] lengths."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fewtrees.features.vocabulary import UNKNOWN
from fewtrees.trees.eisner import eisner
from fewtrees.trees.marginals import constrain, tree_marginals
from fewtrees.trees.votes import best_tree
from fewtrees.utils.arrays import Floats, Ints


def tree_crf_loss(scores: Tensor, heads: Tensor, lengths: Tensor) -> Tensor:
    """Return the trees' summed negative log-likelihood. That of a partial tree sums over its completions."""
    return _summed(_crf, scores, heads, lengths)


def tree_hinge_loss(scores: Tensor, heads: Tensor, lengths: Tensor) -> Tensor:
    """Return how far each gold tree falls short of beating every projective tree by its count of wrong heads."""
    return _summed(_hinge, scores, heads, lengths)


def head_softmax_loss(scores: Tensor, heads: Tensor, lengths: Tensor) -> Tensor:
    """Return the summed cross-entropy of each word's choice of a head, with no regard for whether they form a tree."""
    positions = torch.arange(scores.shape[2], device=scores.device)
    impossible = (positions > lengths[:, None, None]) | (positions == positions[1:, None])
    possible = scores.masked_fill(impossible, -torch.inf).flatten(0, 1)
    return functional.cross_entropy(possible, heads.flatten(), ignore_index=UNKNOWN, reduction="sum")


def _crf(scores: Floats, heads: Ints) -> tuple[float, Floats]:
    """Return one sentence's negative log-likelihood, and its gradient with respect to the arc scores."""
    log_all, expected = tree_marginals(scores)
    if UNKNOWN not in heads:
        arcs = np.arange(len(heads)), heads
        expected[arcs] -= 1
        return log_all - scores[arcs].sum(), expected
    log_given, observed = tree_marginals(constrain(scores, heads))
    return log_all - log_given, expected - observed


def _hinge(scores: Floats, heads: Ints) -> tuple[float, Floats]:
    """Return one sentence's hinge loss, and its gradient with respect to the arc scores."""
    choices = np.eye(len(heads) + 1)
    gold = choices[best_tree(scores, "eisner", heads) if UNKNOWN in heads else heads]
    costs = (1 - gold) * (heads != UNKNOWN)[:, None]
    rival = choices[eisner(scores + costs)]
    # A gold tree with crossing arcs can beat every projective one.
    loss = float(((scores + costs) * rival - scores * gold).sum())
    if loss <= 0:
        return 0.0, np.zeros_like(gold)
    return loss, rival - gold


def _summed(
    sentence_loss: Callable[[Floats, Ints], tuple[float, Floats]], scores: Tensor, heads: Tensor, lengths: Tensor
) -> Tensor:
    """Sum over a batch a loss that is worked out in numpy, and return it as a tensor that autograd can go back through.

    `sentence_loss` gives a value and its gradient, so autograd is given a linear function that has both.
    """
    tables = scores.detach().cpu().double().numpy()
    known_heads = heads.cpu().numpy()
    if not np.isfinite(tables).all():
        return scores.sum() * torch.nan
    total = 0.0
    gradient = np.zeros_like(tables)
    for row, n in enumerate(lengths.tolist()):
        loss, gradient[row, :n, : n + 1] = sentence_loss(tables[row, :n, : n + 1].copy(), known_heads[row, :n])
        total += loss
    linear = (scores * torch.from_numpy(gradient).to(scores)).sum()
    return linear - linear.detach() + total
