"""Encoder layers."""

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from fewtrees.networks.spec import BiLSTMSpec


class SentenceDropout(nn.Module):
    """Dropout with one mask for all of a sentence's words (Gal and Ghahramani 2016)."""

    def __init__(self, rate: float):
        super().__init__()
        self.rate = rate

    def forward(self, states: Tensor) -> Tensor:
        """[B, N, size]"""
        if not self.training:
            return states
        return states * functional.dropout(torch.ones_like(states[:, :1]), self.rate)


class BiLSTM(nn.Module):
    """A stack with residual connections, of one-way LSTMs: on padded rows they beat packed sequences."""

    def __init__(self, spec: BiLSTMSpec, input_size: int):
        super().__init__()
        sizes = [input_size] + [2 * spec.size] * (spec.depth - 1)
        self.rightward = nn.ModuleList(_LSTM(size, spec) for size in sizes)
        self.leftward = nn.ModuleList(_LSTM(size, spec) for size in sizes)
        self.dropout = SentenceDropout(spec.dropout)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        """[B, N, input size] to [B, N, 2 * size]"""
        sentences, width, _ = states.shape
        positions = torch.arange(width, device=states.device)
        starts = torch.arange(sentences, device=states.device)[:, None] * width
        mirror = (starts + (lengths[:, None] - 1 - positions) % width).flatten()

        def reverse(rows: Tensor) -> Tensor:
            return rows.flatten(0, 1).index_select(0, mirror).view(rows.shape)

        for rightward, leftward in zip(self.rightward, self.leftward, strict=True):
            dropped = self.dropout(states)
            output = torch.cat([rightward(dropped), reverse(leftward(reverse(dropped)))], -1)
            states = states + output if output.shape == states.shape else output
        return states


class _LSTM(nn.Module):
    def __init__(self, input_size: int, spec: BiLSTMSpec):
        super().__init__()
        self.lstm = nn.LSTM(input_size, spec.size, batch_first=True)
        self.recurrent_dropout = spec.recurrent_dropout

    def forward(self, inputs: Tensor) -> Tensor:
        states: Tensor
        if self.training and self.recurrent_dropout:
            # Dropping weights, not states, keeps the fused kernel (Merity et al. 2018).
            dropped = functional.dropout(self.lstm.get_parameter("weight_hh_l0"), self.recurrent_dropout)
            states, _ = functional_call(self.lstm, {"weight_hh_l0": dropped}, inputs)
        else:
            states, _ = self.lstm(inputs)
        return states
