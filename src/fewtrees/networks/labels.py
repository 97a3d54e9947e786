"""Heads that classify each word."""

import torch
from torch import Tensor, nn

from fewtrees.features.encoder.products import Linear, product
from fewtrees.features.tracing import is_tracing
from fewtrees.features.vocabulary import LabelParts
from fewtrees.networks.layers import VariationalDropout, pooled
from fewtrees.networks.spec import TaggerSpec


class LabelScorer(nn.Module):
    """Scores each label as the sum of its parts' scores."""

    members: Tensor
    starts: Tensor

    def __init__(self, input_size: int, label_parts: LabelParts):
        super().__init__()
        self.register_buffer("members", torch.tensor(label_parts.members), persistent=False)
        self.register_buffer("starts", torch.tensor(label_parts.starts), persistent=False)
        self.parts = Linear(input_size, max(label_parts.members) + 1, bias=False)
        self.bias = nn.Parameter(torch.zeros(len(label_parts.starts)))

    @torch.no_grad()
    def copy_label(self, source: int, target: int) -> None:
        """Make the `target` label score as the `source` label does. The two must differ in their first part alone."""
        rows = self.members[self.starts[[source, target]]]
        self.parts.weight[rows[1]] = self.parts.weight[rows[0]]
        self.bias[target] = self.bias[source]

    def forward(self, states: Tensor) -> Tensor:
        """Score [..., input size] states, giving [..., labels]."""
        rows = states.flatten(0, -2)
        # Summing the weights takes a pass for each unit, and summing the scores one for each row. In a traced
        # graph the weights are constants, and are summed only once.
        if is_tracing() or (len(rows) > rows.shape[1] // 2 and len(self.bias) < 1.5 * len(self.parts.weight)):
            return product(states, self._summed(self.parts.weight), self.bias)
        scores = self._summed(self.parts(rows).T.contiguous())
        return (scores.T + self.bias).reshape(*states.shape[:-1], len(self.bias))

    def _summed(self, by_part: Tensor) -> Tensor:
        """Turn a row for each part into a row for each label, by summing the rows of its parts."""
        return pooled(by_part, self.members, self.starts, "sum")


class Tagger(nn.Module):
    """Scores the labels of one column for each word."""

    def __init__(self, spec: TaggerSpec, input_size: int, label_parts: LabelParts):
        super().__init__()
        self.dropout = VariationalDropout(spec.dropout)
        self.labels = LabelScorer(input_size, label_parts)
        self.squash = nn.Tanh() if spec.squash else nn.Identity()

    def forward(self, states: Tensor) -> Tensor:
        """Score [B, N, input size] states, giving [B, N, labels]."""
        scores: Tensor = self.squash(self.labels(self.dropout(states)))
        return scores


class Discriminator(nn.Module):
    """Guesses which of two tasks a word's state was made for, behind a gradient reversal layer."""

    def __init__(self, input_size: int):
        super().__init__()
        self.tasks = nn.Linear(input_size, 2)

    def forward(self, states: Tensor) -> Tensor:
        """Score [B, N, input size] states, giving [B, N, 2]."""
        # The same values, with the opposite gradient.
        scores: Tensor = self.tasks(2 * states.detach() - states)
        return scores
