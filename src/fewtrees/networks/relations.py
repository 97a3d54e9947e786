"""Relation scorers, which score only the arcs that they are asked about."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewtrees.features.vocabulary import LabelParts
from fewtrees.networks.labels import LabelScorer
from fewtrees.networks.layers import HeadDepProjection
from fewtrees.networks.spec import BiaffineSpec, MLPSpec, ProductSpec


class RelationScorer(nn.Module):
    """`join` makes one vector of a dependent's and a head's, and `labels` scores it."""

    def __init__(self, roles: HeadDepProjection, join: Callable[[Tensor, Tensor], Tensor], labels: LabelScorer):
        super().__init__()
        self.roles = roles
        self.join = join
        self.labels = labels

    def forward(self, states: Tensor, sentences: Tensor, words: Tensor, heads: Tensor) -> Tensor:
        """[B, N + 1, size] states, and three [M] index vectors that name M arcs, to [M, relations]"""
        all_dependents, all_heads = self.roles(states)
        scores: Tensor = self.labels(self.join(all_dependents[sentences, words], all_heads[sentences, heads]))
        return scores


def build_relation_scorer(
    spec: MLPSpec | BiaffineSpec | ProductSpec, input_size: int, dropout: float, relation_parts: LabelParts
) -> RelationScorer:
    make_roles = HeadDepProjection.for_tanh if isinstance(spec, MLPSpec) else HeadDepProjection.rectified
    match spec:
        case MLPSpec():
            join, size = _sum, spec.size
        case BiaffineSpec():
            join, size = _outer_product, (spec.size + 1) ** 2
        case ProductSpec():
            join, size = _with_product, 3 * spec.size
    return RelationScorer(make_roles(input_size, spec.size, dropout), join, LabelScorer(size, relation_parts))


def _sum(dependent: Tensor, head: Tensor) -> Tensor:
    return torch.tanh(dependent + head)


def _outer_product(dependent: Tensor, head: Tensor) -> Tensor:
    dependent, head = (functional.pad(role, (0, 1), value=1) for role in (dependent, head))
    return (dependent[:, :, None] * head[:, None]).flatten(1)


def _with_product(dependent: Tensor, head: Tensor) -> Tensor:
    return torch.cat([dependent, head, dependent * head], -1)
