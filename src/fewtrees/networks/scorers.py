"""Heads: scores for tags, arcs and relations."""

from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewtrees.networks.layers import SentenceDropout
from fewtrees.networks.spec import BiaffineSpec, TaggerSpec

# Signed distances from dependent to head fall into bands that end at these.
_DISTANCE_EDGES = (-20, -12, -8, -6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 7, 11, 19)


class LabelScorer(nn.Module):
    """Scores each label as the sum of its parts' scores."""

    members: Tensor
    starts: Tensor

    def __init__(self, input_size: int, label_parts: list[list[str]]):
        super().__init__()
        numbers: dict[str, int] = {}
        members = [numbers.setdefault(part, len(numbers)) for parts in label_parts for part in parts]
        starts = [0, *accumulate(map(len, label_parts[:-1]))]
        self.register_buffer("members", torch.tensor(members), persistent=False)
        self.register_buffer("starts", torch.tensor(starts), persistent=False)
        self.parts = nn.Linear(input_size, len(numbers), bias=False)
        self.bias = nn.Parameter(torch.zeros(len(label_parts)))

    def forward(self, states: Tensor) -> Tensor:
        """[..., input size] to [..., labels]"""
        part_scores = self.parts.weight @ states.flatten(0, -2).T
        scores = functional.embedding_bag(self.members, part_scores, self.starts, mode="sum")
        return (scores.T + self.bias).reshape(*states.shape[:-1], len(self.bias))


class Tagger(nn.Module):
    def __init__(self, spec: TaggerSpec, input_size: int, label_parts: list[list[str]]):
        super().__init__()
        self.dropout = SentenceDropout(spec.dropout)
        self.labels = LabelScorer(input_size, label_parts)

    def forward(self, states: Tensor) -> Tensor:
        """[B, N, input size] to [B, N, labels]"""
        scores: Tensor = self.labels(self.dropout(states))
        return scores


class BiaffineParser(nn.Module):
    """Biaffine arc scores (Dozat and Manning 2017), plus what few trees are too few to teach an LSTM:
    how far an arc reaches, and what it passes over."""

    def __init__(self, spec: BiaffineSpec, input_size: int, relation_parts: list[list[str]]):
        super().__init__()
        self.root = nn.Parameter(torch.zeros(input_size))
        self.dropout = SentenceDropout(spec.dropout)
        self.arc_roles = nn.Linear(input_size, 2 * spec.arc_size)
        self.bilinear = nn.Linear(spec.arc_size, spec.arc_size)
        nn.init.zeros_(self.bilinear.weight)
        self.distance = _DistanceScorer(spec.arc_size)
        self.between = _BetweenScorer(input_size, spec.arc_size, spec.between_size)
        self.relation_roles = nn.Linear(input_size, 2 * spec.relation_size)
        self.relations = LabelScorer(3 * spec.relation_size, relation_parts)

    def arc_scores(self, states: Tensor) -> Tensor:
        """[B, N, input size] to [B, N, N + 1]"""
        dependents, heads = self._roles(self.arc_roles, states)
        scores: Tensor = self.bilinear(dependents) @ heads.mT
        scores += self.distance(dependents, heads) + self.between(self.dropout(states), dependents, heads)
        return scores

    def relation_scores(self, states: Tensor, sentences: Tensor, words: Tensor, heads: Tensor) -> Tensor:
        """Three [M] index vectors that name M arcs, to [M, relations]."""
        all_dependents, all_heads = self._roles(self.relation_roles, states)
        dependent, head = all_dependents[sentences, words], all_heads[sentences, heads]
        scores: Tensor = self.relations(torch.cat([dependent, head, dependent * head], -1))
        return scores

    def _roles(self, projection: nn.Linear, states: Tensor) -> tuple[Tensor, Tensor]:
        """Each word as a dependent, [B, N, size], and the root and each word as a head, [B, N + 1, size]."""
        rooted = torch.cat([self.root.expand(len(states), 1, -1), states], 1)
        roles = self.dropout(functional.leaky_relu(projection(self.dropout(rooted)), 0.1))
        dependents, heads = roles.chunk(2, -1)
        return dependents[:, 1:], heads


class _DistanceScorer(nn.Module):
    """Each word's liking for each band of signed distance, as a dependent and as a head."""

    edges: Tensor

    def __init__(self, role_size: int):
        super().__init__()
        self.register_buffer("edges", torch.tensor(_DISTANCE_EDGES), persistent=False)
        # Band 0 is for the root.
        self.dependent = nn.Linear(role_size, len(_DISTANCE_EDGES) + 2)
        self.head = nn.Linear(role_size, len(_DISTANCE_EDGES) + 2)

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
        amounts = functional.softplus(self.kinds(states))
        running = amounts.cumsum(1)
        # [B, dependent, head, kinds], which is zero unless the head is on the right.
        passed = ((running - amounts)[:, None] - running[:, :, None]).relu().log1p()
        weights = self.dependent(dependents)[:, :, None] + self.head(heads[:, 1:])[:, None]
        return functional.pad((torch.cat([passed, passed.transpose(1, 2)], -1) * weights).sum(-1), (1, 0))
