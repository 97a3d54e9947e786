"""Inputs: each turns a batch into a vector for every word, working once for each distinct word."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewtrees.features.batch import Batch
from fewtrees.features.vocabulary import VECTORS, Vocabularies
from fewtrees.networks.layers import BiLSTM
from fewtrees.networks.spec import BiLSTMSpec, ConvolutionSpec, EmbeddingSpec, InputSpec, ItemLSTMSpec, VectorsSpec

# A vector is updated only when its item occurs, so it is scaled up to keep pace with the dense layers.
_BAG_GAIN = 3


class Input(nn.Module):
    """`encode` maps the [D, items] numbers of a feature to [D, size]. It gives zeros for no known item."""

    def __init__(self, feature: str, encode: nn.Module, size: int, dropout: float):
        super().__init__()
        self.feature = feature
        self.encode = encode
        self.size = size
        self.dropout = dropout

    def forward(self, batch: Batch) -> Tensor:
        """[B, N, size]"""
        vectors = functional.embedding(batch.forms, self.encode(batch.features[self.feature]))
        if self.training and self.dropout:
            # Not rescaled: a dropped word must look exactly like an unknown one.
            return vectors * (torch.rand_like(vectors[..., :1]) >= self.dropout)
        return vectors


def build_input(spec: InputSpec, vocabularies: Vocabularies) -> Input | None:
    if isinstance(spec, VectorsSpec):
        table = vocabularies.vectors
        return None if table is None else Input(VECTORS, _Fixed(table), table.shape[1], spec.dropout)
    items = len(vocabularies.items[spec.feature])
    match spec:
        case EmbeddingSpec():
            encode: nn.Module = _Bag(spec, items)
        case ConvolutionSpec():
            encode = _Convolution(spec, items)
        case ItemLSTMSpec():
            encode = _ItemLSTM(spec, items)
    return Input(spec.feature, encode, spec.size, spec.dropout)


class _Bag(nn.Module):
    def __init__(self, spec: EmbeddingSpec, items: int):
        super().__init__()
        # From zero, so that an item that training has not reached is the same as an unknown one.
        self.vectors = nn.Parameter(torch.zeros(items + 1, spec.size))

    def forward(self, items: Tensor) -> Tensor:
        return (functional.embedding(items, self.vectors) * (items > 0)[..., None]).sum(1) * _BAG_GAIN


class _Fixed(nn.Module):
    table: Tensor

    def __init__(self, table: Tensor):
        super().__init__()
        # Not among the weights, so all samples share one copy.
        self.register_buffer("table", table, persistent=False)

    def forward(self, items: Tensor) -> Tensor:
        return self.table[items[:, 0] - 1].float() * (items > 0)


class _Convolution(nn.Module):
    def __init__(self, spec: ConvolutionSpec, items: int):
        super().__init__()
        self.width = spec.width
        self.vectors = nn.Embedding(items + 1, spec.item_size)
        self.filters = nn.Linear(spec.width * spec.item_size, spec.size)

    def forward(self, items: Tensor) -> Tensor:
        """Windows start at known items alone, so padding changes nothing."""
        known = items > 0
        windows = functional.pad(items, (0, self.width - 1)).unfold(1, self.width, 1)[known]
        responses = self.filters((self.vectors(windows) * (windows > 0)[..., None]).flatten(1))
        table = responses.new_zeros(*items.shape, responses.shape[1])
        table[known] = responses
        pooled: Tensor = table.max(1).values.relu()
        return pooled


class _ItemLSTM(nn.Module):
    def __init__(self, spec: ItemLSTMSpec, items: int):
        super().__init__()
        self.vectors = nn.Embedding(items + 1, spec.item_size, padding_idx=0)
        self.lstm = BiLSTM(BiLSTMSpec((spec.feature,), spec.hidden_size), spec.item_size)
        self.projection = nn.Linear(2 * spec.hidden_size, spec.size)

    def forward(self, items: Tensor) -> Tensor:
        lengths = ((items > 0) * torch.arange(1, items.shape[1] + 1, device=items.device)).amax(1).clamp(min=1)
        rightward, leftward = self.lstm(self.vectors(items), lengths).chunk(2, -1)
        ends = torch.cat([rightward[torch.arange(len(items)), lengths - 1], leftward[:, 0]], -1)
        projected: Tensor = self.projection(ends)
        return projected
