"""The graph parser: a score for every arc, and for every relation on an arc."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewtrees.features.vocabulary import LabelParts
from fewtrees.networks.labels import LabelScorer
from fewtrees.networks.layers import HeadDepProjection, VariationalDropout
from fewtrees.networks.spec import DISTANCE_EDGES, BiaffineSpec, GraphSpec, MLPSpec, ProductSpec, ReachSpec


class GraphParser(nn.Module):
    """Holds a learned state for the root, and the scorers of arcs and of relations."""

    def __init__(self, spec: GraphSpec, input_size: int, relation_parts: LabelParts):
        super().__init__()
        self.root = nn.Parameter(torch.zeros(input_size))
        self.arcs = build_arc_scorer(spec.arcs, input_size, spec.dropout)
        self.relations = build_relation_scorer(spec.relations, input_size, spec.dropout, relation_parts)

    def forward(self, states: Tensor) -> Tensor:
        """Put the root's state before the [B, N, size] words' states, giving the [B, N + 1, size] that scorers read."""
        return torch.cat([self.root.expand(states.shape[0], 1, -1), states], 1)


def build_arc_scorer(spec: MLPSpec | BiaffineSpec | ReachSpec, input_size: int, dropout: float) -> nn.Module:
    """Build a module that maps [B, N + 1, size] states, the root's first, to [B, N, N + 1] arc scores."""
    if isinstance(spec, MLPSpec):
        return _MLP(HeadDepProjection.for_tanh(input_size, spec.size, dropout))
    roles = HeadDepProjection.rectified(input_size, spec.size, dropout)
    return _Biaffine(roles) if isinstance(spec, BiaffineSpec) else _Reach(roles, input_size, spec.between_size, dropout)


class _MLP(nn.Module):
    """Scores an arc with one tanh layer over its dependent and its head (Kiperwasser and Goldberg 2016)."""

    def __init__(self, roles: HeadDepProjection):
        super().__init__()
        self.roles = roles
        self.output = nn.Linear(roles.size, 1, bias=False)
        nn.init.xavier_uniform_(self.output.weight)

    def forward(self, states: Tensor) -> Tensor:
        dependents, heads = self.roles(states)
        scores: Tensor = self.output(torch.tanh(dependents[:, :, None] + heads[:, None]))
        return scores[..., 0]


class _Biaffine(nn.Module):
    """Scores an arc by a biaffine product of its dependent and its head (Dozat and Manning 2017)."""

    def __init__(self, roles: HeadDepProjection):
        super().__init__()
        self.roles = roles
        self.bilinear = nn.Linear(roles.size, roles.size)
        nn.init.zeros_(self.bilinear.weight)

    def forward(self, states: Tensor) -> Tensor:
        dependents, heads = self.roles(states)
        scores: Tensor = self.bilinear(dependents) @ heads.transpose(1, 2)
        return scores


class _Reach(_Biaffine):
    """A biaffine scorer that also scores how far an arc reaches and what it passes over.

    A small treebank is too small to teach an LSTM either of those.
    """

    def __init__(self, roles: HeadDepProjection, input_size: int, kinds: int, dropout: float):
        super().__init__(roles)
        self.dropout = VariationalDropout(dropout)
        self.distance = _DistanceScorer(roles.size)
        self.between = _BetweenScorer(input_size, roles.size, kinds)

    def forward(self, states: Tensor) -> Tensor:
        dependents, heads = self.roles(states)
        scores: Tensor = self.bilinear(dependents) @ heads.transpose(1, 2)
        scores += self.distance(dependents, heads) + self.between(self.dropout(states[:, 1:]), dependents, heads)
        return scores


class _DistanceScorer(nn.Module):
    """Scores an arc by how much its dependent and its head each like its band of signed distance."""

    def __init__(self, role_size: int):
        super().__init__()
        # Band 0 is for the root.
        self.dependent = nn.Linear(role_size, len(DISTANCE_EDGES) + 2)
        self.head = nn.Linear(role_size, len(DISTANCE_EDGES) + 2)

    def forward(self, dependents: Tensor, heads: Tensor) -> Tensor:
        """Score [B, N, size] dependents against [B, N + 1, size] heads, giving [B, N, N + 1]."""
        positions = torch.arange(heads.shape[1], device=heads.device)
        edges = torch.tensor(DISTANCE_EDGES, device=heads.device)
        bands = (torch.bucketize(positions - positions[1:, None], edges) + 1) * (positions > 0)
        bands = bands.expand(heads.shape[0], -1, -1)
        scores: Tensor = self.dependent(dependents).gather(2, bands) + self.head(heads).transpose(1, 2).gather(1, bands)
        return scores


class _BetweenScorer(nn.Module):
    """Scores an arc by soft counts of a few learned kinds of word that it passes over, weighted by its two ends."""

    def __init__(self, input_size: int, role_size: int, kinds: int):
        super().__init__()
        self.kinds = nn.Linear(input_size, kinds)
        # Few words start as any kind.
        nn.init.constant_(self.kinds.bias, -2)
        self.dependent = nn.Linear(role_size, 2 * kinds)
        self.head = nn.Linear(role_size, 2 * kinds)

    def forward(self, states: Tensor, dependents: Tensor, heads: Tensor) -> Tensor:
        """Score arcs from [B, N, input size] states, [B, N, size] dependents and [B, N + 1, size] heads."""
        amounts = functional.softplus(self.kinds(states)).transpose(1, 2).contiguous()
        running = amounts.cumsum(2)
        # [B, kinds, left end, right end], which is zero unless the ends are in that order.
        passed = ((running - amounts)[:, :, None] - running[..., None]).relu_().log1p()
        roles = self.dependent(dependents), self.head(heads[:, 1:])
        (rightward, leftward), (on_right, on_left) = (
            weights.transpose(1, 2).contiguous().chunk(2, 1) for weights in roles
        )
        to_right = (passed * (rightward[..., None] + on_right[:, :, None])).sum(1)
        to_left = (passed * (on_left[..., None] + leftward[:, :, None])).sum(1)
        return functional.pad(to_right + to_left.transpose(1, 2), (1, 0))


class RelationScorer(nn.Module):
    """Scores the relations of arcs. `join` makes one vector of a dependent's and a head's, and `labels` scores it."""

    def __init__(self, roles: HeadDepProjection, join: Callable[[Tensor, Tensor], Tensor], labels: LabelScorer):
        super().__init__()
        self.roles = roles
        self.join = join
        self.labels = labels

    def forward(self, states: Tensor, sentences: Tensor, words: Tensor, heads: Tensor) -> Tensor:
        """Return the [M, relations] scores of M arcs, named by three index vectors, in [B, N + 1, size] states."""
        all_dependents, all_heads = self.roles(states)
        scores: Tensor = self.labels(self.join(all_dependents[sentences, words], all_heads[sentences, heads]))
        return scores


def build_relation_scorer(
    spec: MLPSpec | BiaffineSpec | ProductSpec, input_size: int, dropout: float, relation_parts: LabelParts
) -> RelationScorer:
    """Build a module that scores relations, only on the arcs that it is asked about."""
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
