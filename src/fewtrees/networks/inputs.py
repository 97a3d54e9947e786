"""Inputs: each turns a feature into a vector for every word, working once for each distinct word."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewtrees.features.batch import Batch
from fewtrees.features.encoder.products import Linear
from fewtrees.features.encoder.source import EncoderSource
from fewtrees.features.tracing import is_tracing
from fewtrees.features.vocabulary import GLOSS_STATES, LEXICON, VECTORS, Vocabularies
from fewtrees.networks.counts import build_count_reader
from fewtrees.networks.layers import VariationalDropout, pooled
from fewtrees.networks.spec import (
    BAG_GAIN,
    ConvolutionSpec,
    CountsSpec,
    EmbeddingSpec,
    EncoderSpec,
    GlossEncoderSpec,
    HintSpec,
    InputSpec,
    ItemLSTMSpec,
    LexiconSpec,
    VectorsSpec,
)


class Input(nn.Module):
    """One input of a network, which gives each word a vector.

    `encode` maps the [D, items] numbers of a feature to [D, size], with zeros for a word that has no known item. With
    no `feature`, it maps an encoder's [B, N, layers, width] states to [B, N, size].
    """

    def __init__(self, feature: str | None, encode: nn.Module, size: int, dropout: float):
        super().__init__()
        self.feature = feature
        self.encode = encode
        self.size = size
        self.dropout = dropout

    @property
    def starts_at_zero(self) -> bool:
        return isinstance(self.encode, Bag)

    def items(self, batch: Batch) -> Tensor:
        """Return the part of the batch that `encode` reads."""
        return batch.features[self.feature] if self.feature else batch.encoder_states()

    def is_blank(self, batch: Batch) -> bool:
        """Return whether this input is zero for every word of the batch, as most hints are in most batches."""
        return self.feature is not None and not self.items(batch).any()

    def by_word(self, table: Tensor, batch: Batch) -> Tensor:
        """Spread what `encode` gave over the batch's [B, N] words."""
        return functional.embedding(batch.forms, table) if self.feature else table

    def forward(self, table: Tensor, batch: Batch) -> Tensor:
        """Return the words' [B, N, size] vectors, given what `encode` made of the batch."""
        vectors = self.by_word(table, batch)
        if self.training and self.dropout:
            # Not rescaled: a dropped word must look exactly like an unknown one.
            return vectors * (torch.rand_like(vectors[..., :1]) >= self.dropout)
        return vectors


class CountsInput(Input):
    """An input that reads a row of counts for each word. Its `feature` names their source."""

    def items(self, batch: Batch) -> Tensor:
        return batch.counts[str(self.feature)]

    def is_blank(self, batch: Batch) -> bool:
        return self.feature not in batch.counts

    def by_word(self, table: Tensor, batch: Batch) -> Tensor:
        return functional.embedding(batch.word_numbers(), table)


def build_input(spec: InputSpec, vocabularies: Vocabularies) -> Input | None:
    """Return the input that the spec describes, or None if training was not given what it reads."""
    if isinstance(spec, CountsSpec):
        return CountsInput(spec.source, build_count_reader(spec), spec.size, spec.dropout)
    if isinstance(spec, VectorsSpec):
        table = vocabularies.vectors
        return None if table is None else Input(VECTORS, _Fixed(torch.from_numpy(table)), table.shape[1], spec.dropout)
    if isinstance(spec, EncoderSpec):
        source = vocabularies.encoder
        return None if source is None else Input(None, _Mix(spec, source), spec.size, spec.dropout)
    if isinstance(spec, LexiconSpec):
        known = vocabularies.items.get(LEXICON)
        return None if known is None else Input(LEXICON, Bag(len(known), spec.size), spec.size, spec.dropout)
    if isinstance(spec, HintSpec):
        known = vocabularies.items.get(spec.hint)
        return Input(spec.hint, Bag(len(known), spec.size), spec.size, spec.dropout) if known else None
    if isinstance(spec, GlossEncoderSpec):
        if not (vocabularies.encoder and "gloss" in vocabularies.hints):
            return None
        return Input(GLOSS_STATES, _Projection(vocabularies.encoder.width, spec.size), spec.size, spec.dropout)
    items = len(vocabularies.items[spec.feature])
    match spec:
        case EmbeddingSpec():
            encode: nn.Module = Bag(items, spec.size)
        case ConvolutionSpec():
            encode = _Convolution(spec, items)
        case ItemLSTMSpec():
            encode = _ItemLSTM(spec, items)
    return Input(spec.feature, encode, spec.size, spec.dropout)


def _bags(table: Tensor, rows: Tensor, known: Tensor, mode: Literal["sum", "max"]) -> Tensor:
    """Pool these rows of the table, as many at a time as each row of `known` has flags. No rows give zeros."""
    counts = known.sum(1)
    return pooled(table, rows, counts.cumsum(0) - counts, mode)


class Bag(nn.Module):
    """The sum of the vectors of a word's items."""

    def __init__(self, items: int, size: int):
        super().__init__()
        # From zero, so that an item that training has not reached is the same as an unknown one.
        self.vectors = nn.Parameter(torch.zeros(items + 1, size))

    def forward(self, items: Tensor) -> Tensor:
        known = items > 0
        if is_tracing():
            # These bags are padded already.
            return (functional.embedding(items, self.vectors) * known[..., None]).sum(1) * BAG_GAIN
        return _bags(self.vectors, items[known], known, "sum") * BAG_GAIN


class _Fixed(nn.Module):
    """A table of pretrained vectors, which training leaves alone."""

    table: Tensor

    def __init__(self, table: Tensor):
        super().__init__()
        # Not among the weights, so all samples share one copy.
        self.register_buffer("table", table, persistent=False)

    def forward(self, items: Tensor) -> Tensor:
        return self.table[items[:, 0] - 1].float() * (items > 0)


class _Projection(Linear):
    def __init__(self, width: int, size: int):
        super().__init__(width, size, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.float())


class _Mix(nn.Module):
    """A learned mean of an encoder's layers, projected."""

    def __init__(self, spec: EncoderSpec, source: EncoderSource):
        super().__init__()
        self.mix = nn.Parameter(torch.zeros(len(source.layers)))
        self.dropout = VariationalDropout(spec.unit_dropout)
        self.projection = Linear(source.width, spec.size, bias=False)

    def forward(self, states: Tensor) -> Tensor:
        projected: Tensor = self.projection(self.dropout(self.mix.softmax(0) @ states))
        return projected


class _Convolution(nn.Module):
    """Filters over a word's sequence of items, max-pooled."""

    def __init__(self, spec: ConvolutionSpec, items: int):
        super().__init__()
        self.width = spec.width
        self.vectors = nn.Embedding(items + 1, spec.item_size)
        self.filters = Linear(spec.width * spec.item_size, spec.size)

    def forward(self, items: Tensor) -> Tensor:
        """Map [D, items] to [D, size]. Windows start only at known items, so padding changes nothing."""
        known = items > 0
        padded = functional.pad(items, (0, self.width - 1))
        windows = torch.stack([padded[:, start : start + items.shape[1]] for start in range(self.width)], 2)[known]
        responses = self.filters((self.vectors(windows) * (windows > 0)[..., None]).flatten(1))
        return _bags(responses, torch.arange(responses.shape[0], device=items.device), known, "max")


class _ItemLSTM(nn.Module):
    """The last states of a BiLSTM over a word's sequence of items, projected."""

    def __init__(self, spec: ItemLSTMSpec, items: int):
        super().__init__()
        self.vectors = nn.Embedding(items + 1, spec.item_size, padding_idx=0)
        self.rightward = nn.LSTMCell(spec.item_size, spec.hidden_size)
        self.leftward = nn.LSTMCell(spec.item_size, spec.hidden_size)
        self.projection = nn.Linear(2 * spec.hidden_size, spec.size)

    def forward(self, items: Tensor) -> Tensor:
        positions = torch.arange(1, items.shape[1] + 1, device=items.device)
        lengths = ((items > 0) * positions).amax(1).clamp(min=1)
        mirrored = items.gather(1, (lengths[:, None] - positions).clamp(min=0))
        ends = self._last_states(self.rightward, items, lengths), self._last_states(self.leftward, mirrored, lengths)
        projected: Tensor = self.projection(torch.cat(ends, -1))
        return projected

    def _last_states(self, cell: nn.LSTMCell, items: Tensor, lengths: Tensor) -> Tensor:
        """Return the cell's last state for each row.

        The rows are walked as a trie, so that a shared prefix is read once, and padding is never read.
        """
        kinds = self.vectors.num_embeddings
        nodes = torch.zeros_like(lengths)
        ends = nodes.clone()
        levels: list[Tensor] = []
        hidden = memory = self.vectors.weight.new_zeros(1, cell.hidden_size)
        for depth in range(int(lengths.max())):
            going = lengths > depth
            branches, nodes[going] = torch.unique(nodes[going] * kinds + items[going, depth], return_inverse=True)
            parents = hidden.index_select(0, branches // kinds), memory.index_select(0, branches // kinds)
            hidden, memory = cell(self.vectors(branches % kinds), parents)
            ends[going] = nodes[going] + sum(map(len, levels))
            levels.append(hidden)
        return torch.cat(levels).index_select(0, ends)
