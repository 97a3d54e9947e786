"""The graph parser: a score for every arc, and for every relation on an arc."""

import torch
from torch import Tensor, nn

from fewtrees.features.vocabulary import LabelParts
from fewtrees.networks.arcs import build_arc_scorer
from fewtrees.networks.relations import build_relation_scorer
from fewtrees.networks.spec import GraphSpec


class GraphParser(nn.Module):
    def __init__(self, spec: GraphSpec, input_size: int, relation_parts: LabelParts):
        super().__init__()
        self.root = nn.Parameter(torch.zeros(input_size))
        self.arcs = build_arc_scorer(spec.arcs, input_size, spec.dropout)
        self.relations = build_relation_scorer(spec.relations, input_size, spec.dropout, relation_parts)

    def forward(self, states: Tensor) -> Tensor:
        """[B, N, size] to what the scorers read: [B, N + 1, size], the root's first."""
        return torch.cat([self.root.expand(len(states), 1, -1), states], 1)
