"""Layers that read what was counted for each word (see features/counts)."""

import torch
from torch import Tensor, nn

from fewtrees.features.counts.examples import CELLS, SUPPORT_CELLS
from fewtrees.features.counts.keys import KEYS
from fewtrees.features.counts.knowledge import VECTOR_SIZES
from fewtrees.features.encoder.products import Linear
from fewtrees.networks.spec import CountsSpec

_MIXTURES = 6
_GATE_SIZE = 64


def build_count_reader(spec: CountsSpec) -> nn.Module:
    """Return a layer from W words' counts to [W, size]. It gives zeros for a word of which nothing was counted."""
    if spec.source == "examples":
        return _Backoff(spec.size)
    return nn.Sequential(
        nn.Dropout(spec.unit_dropout), Linear(VECTOR_SIZES[spec.source], spec.size, bias=False), nn.GELU()
    )


class _Backoff(nn.Module):
    """Mixes the shares under a word's keys, as a smoothed language model mixes its n-grams.

    How much each key counts depends on how many words were seen under every key. Several mixtures are made, so that
    one can follow the word's form, say, and another its context.
    """

    def __init__(self, size: int):
        super().__init__()
        self.support = Linear(len(KEYS) * SUPPORT_CELLS, _GATE_SIZE, bias=False)
        self.weights = Linear(_GATE_SIZE, _MIXTURES * len(KEYS))
        nn.init.normal_(self.weights.bias, std=0.3)
        self.projection = Linear(_MIXTURES * CELLS + _GATE_SIZE, size, bias=False)

    def forward(self, table: Tensor) -> Tensor:
        """Map [W, keys, cells] bytes to [W, size]."""
        if not self.training:
            return self._mixed(table)
        # Training mixes words that have no examples among the others, and those need no work.
        counted = table[:, -1, -SUPPORT_CELLS:].any(1).nonzero()[:, 0]
        states = self._mixed(table.index_select(0, counted))
        return states.new_zeros(len(table), states.shape[1]).index_copy(0, counted, states)

    def _mixed(self, table: Tensor) -> Tensor:
        shares = table.float()
        support = self.support(shares[..., -SUPPORT_CELLS:].flatten(1) / 255).tanh()
        weights = self.weights(support).view(table.shape[0], _MIXTURES, len(KEYS)) / 255
        states: Tensor = self.projection(torch.cat([(weights @ shares).flatten(1), support], 1))
        return states
