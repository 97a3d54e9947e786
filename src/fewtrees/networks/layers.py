"""Layers that inputs, encoders and scorers share."""

from functools import partial
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewtrees.features.encoder.products import Linear, in_16_bits
from fewtrees.features.tracing import is_tracing
from fewtrees.networks.side_by_side import side_by_side
from fewtrees.networks.spec import LEAK, BiLSTMSpec, WindowSpec


def pooled(table: Tensor, rows: Tensor, starts: Tensor, mode: Literal["sum", "max"]) -> Tensor:
    """Pool bags of a table's rows. `starts` says where each bag begins in `rows`.

    An empty bag gives zeros, and no maximum is below zero.
    """
    if not is_tracing():
        bags = functional.embedding_bag(rows, table, starts, mode=mode)
        return bags.relu() if mode == "max" else bags
    # ONNX has no such operator, so there the bags are padded to one size with a row of zeros.
    ends = torch.cat([starts[1:], torch.ones_like(rows).sum(0, keepdim=True)])
    places = starts[:, None] + torch.arange((ends - starts).max().clamp(min=1))  # type: ignore[call-overload]
    vectors = functional.pad(functional.embedding(rows, table), (0, 0, 1, 0))
    padded = functional.embedding((places + 1) * (places < ends[:, None]), vectors)
    return padded.amax(1).relu() if mode == "max" else padded.sum(1)


class VariationalDropout(nn.Module):
    """Dropout with one mask for all of a sentence's words (Gal and Ghahramani 2016)."""

    def __init__(self, rate: float):
        super().__init__()
        self.rate = rate

    def forward(self, states: Tensor) -> Tensor:
        """Drop the same units from every word of each sentence in these [B, N, size] states."""
        if not self.training:
            return states
        return states * functional.dropout(torch.ones_like(states[:, :1]), self.rate)


class BiLSTM(nn.Module):
    """A stack of BiLSTMs, each made of two one-way LSTMs, which on padded rows are faster than packed sequences."""

    def __init__(self, spec: BiLSTMSpec, input_size: int):
        super().__init__()
        sizes = [input_size] + [2 * spec.size] * (spec.depth - 1)
        self.rightward = nn.ModuleList(nn.LSTM(size, spec.size, batch_first=True) for size in sizes)
        self.leftward = nn.ModuleList(nn.LSTM(size, spec.size, batch_first=True) for size in sizes)
        self.dropout = VariationalDropout(spec.dropout)
        self.residual = spec.residual

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        """Read [B, N, input size] states in both directions, and return [B, N, 2 * size]."""
        sentences, width, _ = states.shape
        positions = torch.arange(width, device=states.device)
        starts = torch.arange(sentences, device=states.device)[:, None] * width
        mirror = (starts + (lengths[:, None] - 1 - positions) % width).flatten()

        def reverse(rows: Tensor) -> Tensor:
            return rows.flatten(0, 1).index_select(0, mirror).view(rows.shape)

        def read(lstm: nn.Module, rows: Tensor) -> Tensor:
            with torch.autocast("cpu", torch.bfloat16, in_16_bits.get()):
                output: Tensor = lstm(rows)[0]
            return output.float()

        def read_leftward(lstm: nn.Module, rows: Tensor) -> Tensor:
            return reverse(read(lstm, reverse(rows)))

        for rightward, leftward in zip(self.rightward, self.leftward, strict=True):
            ways = partial(read, rightward), partial(read_leftward, leftward)
            output = torch.cat(side_by_side(*ways, self.dropout(states)), -1)
            states = states + output if self.residual and output.shape == states.shape else output
        return states


class Window(nn.Module):
    """A layer of ReLUs over each word and its neighbours. A learned vector stands for places outside the sentence.

    `input_sizes` has the size of each thing that the spec reads.
    """

    def __init__(self, spec: WindowSpec, input_sizes: list[int]):
        super().__init__()
        self.input_sizes = input_sizes
        self.radii = [spec.radius.get(name, 0) for name in spec.reads]
        self.outside = nn.Parameter(torch.zeros(sum(input_sizes)))
        width = sum(size * (2 * radius + 1) for size, radius in zip(input_sizes, self.radii, strict=True))
        self.dropout = VariationalDropout(spec.dropout)
        self.hidden = nn.Linear(width, spec.size)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        """Map [B, N, input size] states to [B, N, size]."""
        width, margin = states.shape[1], max(self.radii)
        positions = torch.arange(-margin, width + margin, device=states.device)
        is_inside = (positions >= 0) & (positions < lengths[:, None])
        padded = torch.where(is_inside[..., None], functional.pad(states, (0, 0, margin, margin)), self.outside)
        windows = [
            part[:, margin + offset : margin + offset + width]
            for part, radius in zip(padded.split(self.input_sizes, -1), self.radii, strict=True)
            for offset in range(-radius, radius + 1)
        ]
        hidden: Tensor = self.hidden(self.dropout(torch.cat(windows, -1))).relu()
        return hidden


class HeadDepProjection(nn.Module):
    """Projects each word twice: as a dependent and as a head."""

    def __init__(self, input_size: int, size: int, dropout: float, finish: nn.Module):
        super().__init__()
        self.size = size
        self.dropout = VariationalDropout(dropout)
        self.projection = Linear(input_size, 2 * size)
        self.finish = finish

    @classmethod
    def rectified(cls, input_size: int, size: int, dropout: float) -> "HeadDepProjection":
        """Return a projection that ends in a leaky ReLU and dropout."""
        return cls(input_size, size, dropout, nn.Sequential(nn.LeakyReLU(LEAK), VariationalDropout(dropout)))

    @classmethod
    def for_tanh(cls, input_size: int, size: int, dropout: float) -> "HeadDepProjection":
        """Return a linear projection for a scorer that applies tanh.

        It starts where tanh bends, because near zero a dependent and a head would not interact at all.
        """
        roles = cls(input_size, size, dropout, nn.Identity())
        nn.init.xavier_uniform_(roles.projection.weight, nn.init.calculate_gain("tanh"))
        nn.init.uniform_(roles.projection.bias, -0.7, 0.7)
        return roles

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Return the [B, N, size] dependents and [B, N + 1, size] heads, from states that have the root's first."""
        dependents, heads = self.finish(self.projection(self.dropout(states))).chunk(2, -1)
        return dependents[:, 1:], heads
