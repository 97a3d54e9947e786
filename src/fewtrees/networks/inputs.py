"""Inputs: each turns a batch into a vector for every word, working once for each distinct form."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewtrees.features.batch import Batch
from fewtrees.networks.spec import ConvolutionSpec, EmbeddingSpec

# A vector is updated only when its item occurs, so it is scaled up to keep pace with the dense layers.
_BAG_GAIN = 3


class FormInput(nn.Module):
    def __init__(self, spec: EmbeddingSpec | ConvolutionSpec, items: int):
        super().__init__()
        self.feature = spec.feature
        self.dropout = spec.dropout
        self.encode = _Bag(spec, items) if isinstance(spec, EmbeddingSpec) else _Convolution(spec, items)

    def forward(self, batch: Batch) -> Tensor:
        """[B, N, size]"""
        vectors = functional.embedding(batch.forms, self.encode(batch.features[self.feature]))
        if self.training and self.dropout:
            # Not rescaled: a dropped word must look exactly like an unknown one.
            return vectors * (torch.rand_like(vectors[..., :1]) >= self.dropout)
        return vectors


class _Bag(nn.Module):
    def __init__(self, spec: EmbeddingSpec, items: int):
        super().__init__()
        # From zero, so that an item that training has not reached is the same as an unknown one.
        self.vectors = nn.Parameter(torch.zeros(items + 1, spec.size))

    def forward(self, items: Tensor) -> Tensor:
        """[D, items] to [D, size]"""
        return (functional.embedding(items, self.vectors) * (items > 0)[..., None]).sum(1) * _BAG_GAIN


class _Convolution(nn.Module):
    def __init__(self, spec: ConvolutionSpec, items: int):
        super().__init__()
        self.width = spec.width
        self.vectors = nn.Embedding(items + 1, spec.item_size)
        self.filters = nn.Linear(spec.width * spec.item_size, spec.size)

    def forward(self, items: Tensor) -> Tensor:
        """[D, items] to [D, size]. Windows start at known items alone, so padding changes nothing."""
        known = items > 0
        windows = functional.pad(items, (0, self.width - 1)).unfold(1, self.width, 1)[known]
        responses = self.filters((self.vectors(windows) * (windows > 0)[..., None]).flatten(1))
        table = responses.new_zeros(*items.shape, responses.shape[1])
        table[known] = responses
        pooled: Tensor = table.max(1).values.relu()
        return pooled
