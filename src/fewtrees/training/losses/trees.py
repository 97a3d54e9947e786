"""Losses on trees, from [B, N, N + 1] arc scores, [B, N] heads (some perhaps unknown) and [B] lengths."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fewtrees.features.vocabulary import UNKNOWN
from fewtrees.trees.best_trees import best_trees
from fewtrees.trees.marginals import batch_marginals, constrain
from fewtrees.trees.tables import word_mask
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


def _crf(scores: Floats, heads: Ints, lengths: Ints) -> tuple[float, Floats]:
    """Return a batch's negative log-likelihood, and its gradient with respect to the arc scores."""
    log_all, expected = batch_marginals(scores, lengths)
    is_partial = ((heads == UNKNOWN) & word_mask(lengths, heads.shape[1])).any(1)
    observed = _one_hot(heads, lengths)
    log_given = (scores * observed).sum((1, 2))
    if is_partial.any():
        completions = constrain(scores[is_partial], heads[is_partial])
        log_given[is_partial], observed[is_partial] = batch_marginals(completions, lengths[is_partial])
    return float((log_all - log_given).sum()), expected - observed


def _hinge(scores: Floats, heads: Ints, lengths: Ints) -> tuple[float, Floats]:
    """Return a batch's hinge loss, and its gradient with respect to the arc scores."""
    is_partial = ((heads == UNKNOWN) & word_mask(lengths, heads.shape[1])).any(1)
    completed = heads.copy()
    if is_partial.any():
        completed[is_partial] = best_trees(scores[is_partial], lengths[is_partial], "eisner", heads[is_partial])
    gold = _one_hot(completed, lengths)
    costs = (1 - gold) * (heads != UNKNOWN)[:, :, None]
    rival = _one_hot(best_trees(scores + costs, lengths, "eisner", np.full_like(heads, UNKNOWN)), lengths)
    # A gold tree with crossing arcs can beat every projective one.
    losses = ((scores + costs) * rival - scores * gold).sum((1, 2)).clip(min=0)
    return float(losses.sum()), (rival - gold) * (losses > 0)[:, None, None]


def _one_hot(heads: Ints, lengths: Ints) -> Floats:
    """Return a batch's table with 1 for each of these [B, N] arcs, and 0 for all others and for the padding."""
    is_chosen = heads[:, :, None] == np.arange(heads.shape[1] + 1)
    table: Floats = (is_chosen & word_mask(lengths, heads.shape[1])[:, :, None]).astype(np.float64)
    return table


def _summed(
    loss: Callable[[Floats, Ints, Ints], tuple[float, Floats]], scores: Tensor, heads: Tensor, lengths: Tensor
) -> Tensor:
    """Return a batch's loss, which is worked out in numpy, as a tensor that autograd can go back through.

    `loss` gives a value and its gradient, so autograd is given a linear function that has both.
    """
    tables = scores.detach().cpu().double().numpy()
    if not np.isfinite(tables).all():
        return scores.sum() * torch.nan
    total, gradient = loss(tables, heads.cpu().numpy(), lengths.cpu().numpy())
    linear = (scores * torch.from_numpy(gradient).to(scores)).sum()
    return linear - linear.detach() + total
