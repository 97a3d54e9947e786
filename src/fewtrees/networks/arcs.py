"""Arc scorers. Each maps [B, N + 1, size] states, the root's first, to [B, N, N + 1] scores."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewtrees.networks.layers import HeadDepProjection, VariationalDropout
from fewtrees.networks.spec import DISTANCE_EDGES, BiaffineSpec, MLPSpec, ReachSpec


def build_arc_scorer(spec: MLPSpec | BiaffineSpec | ReachSpec, input_size: int, dropout: float) -> nn.Module:
    if isinstance(spec, MLPSpec):
        return _MLP(HeadDepProjection.for_tanh(input_size, spec.size, dropout))
    roles = HeadDepProjection.rectified(input_size, spec.size, dropout)
    return _Biaffine(roles) if isinstance(spec, BiaffineSpec) else _Reach(roles, input_size, spec.between_size, dropout)


class _MLP(nn.Module):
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
    def __init__(self, roles: HeadDepProjection):
        super().__init__()
        self.roles = roles
        self.bilinear = nn.Linear(roles.size, roles.size)
        nn.init.zeros_(self.bilinear.weight)

    def forward(self, states: Tensor) -> Tensor:
        dependents, heads = self.roles(states)
        scores: Tensor = self.bilinear(dependents) @ heads.mT
        return scores


class _Reach(_Biaffine):
    """Adds what few trees are too few to teach an LSTM: how far an arc reaches, and what it passes over."""

    def __init__(self, roles: HeadDepProjection, input_size: int, kinds: int, dropout: float):
        super().__init__(roles)
        self.dropout = VariationalDropout(dropout)
        self.distance = _DistanceScorer(roles.size)
        self.between = _BetweenScorer(input_size, roles.size, kinds)

    def forward(self, states: Tensor) -> Tensor:
        dependents, heads = self.roles(states)
        scores: Tensor = self.bilinear(dependents) @ heads.mT
        scores += self.distance(dependents, heads) + self.between(self.dropout(states[:, 1:]), dependents, heads)
        return scores


class _DistanceScorer(nn.Module):
    """Each word's liking for each band of signed distance, as a dependent and as a head."""

    edges: Tensor

    def __init__(self, role_size: int):
        super().__init__()
        self.register_buffer("edges", torch.tensor(DISTANCE_EDGES), persistent=False)
        # Band 0 is for the root.
        self.dependent = nn.Linear(role_size, len(DISTANCE_EDGES) + 2)
        self.head = nn.Linear(role_size, len(DISTANCE_EDGES) + 2)

    def forward(self, dependents: Tensor, heads: Tensor) -> Tensor:
        """[B, N, size] and [B, N + 1, size] to [B, N, N + 1]"""
        positions = torch.arange(heads.shape[1], device=heads.device)
        bands = torch.bucketize(positions - positions[1:, None], self.edges) + 1
        bands[:, 0] = 0
        bands = bands.expand(len(heads), -1, -1)
        scores: Tensor = self.dependent(dependents).gather(2, bands) + self.head(heads).mT.gather(1, bands)
        return scores


class _BetweenScorer(nn.Module):
    """Soft counts of a few learned kinds of word that an arc passes over, weighted by its two ends."""

    def __init__(self, input_size: int, role_size: int, kinds: int):
        super().__init__()
        self.kinds = nn.Linear(input_size, kinds)
        # Few words start as any kind.
        nn.init.constant_(self.kinds.bias, -2)
        self.dependent = nn.Linear(role_size, 2 * kinds)
        self.head = nn.Linear(role_size, 2 * kinds)

    def forward(self, states: Tensor, dependents: Tensor, heads: Tensor) -> Tensor:
        """[B, N, input size], [B, N, size] and [B, N + 1, size] to [B, N, N + 1]"""
        amounts = functional.softplus(self.kinds(states)).mT.contiguous()
        running = amounts.cumsum(2)
        # [B, kinds, left end, right end], which is zero unless the ends are in that order.
        passed = ((running - amounts)[:, :, None] - running[..., None]).relu_().log1p()
        roles = self.dependent(dependents), self.head(heads[:, 1:])
        (rightward, leftward), (on_right, on_left) = (weights.mT.contiguous().chunk(2, 1) for weights in roles)
        to_right = (passed * (rightward[..., None] + on_right[:, :, None])).sum(1)
        to_left = (passed * (on_left[..., None] + leftward[:, :, None])).sum(1)
        return functional.pad(to_right + to_left.mT, (1, 0))
