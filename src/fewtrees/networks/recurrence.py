"""A BiLSTM's pass where no gradient is needed, on the CPU. It skips padding, and projects a repeated input once."""

import numpy as np
import torch
from torch import Tensor, nn

from fewtrees.features.products import product
from fewtrees.trees.arrays import Ints, Singles, compiled

# Lambert's continued fraction for tanh, cut to a ratio of polynomials in x². Within the limit it errs by 1e-6 at most.
_NUMERATOR = tuple(np.array([1, 2145, 675675, 64324260, 1964187225, 13749310575], np.float32))
_DENOMINATOR = tuple(np.array([66, 45045, 7567560, 413513100, 6547290750, 13749310575], np.float32))
_LIMIT, _HALF = np.float32(7.6), np.float32(0.5)


class Walk:
    """The order in which to read a batch's W words: all sentences side by side, the longest first."""

    def __init__(self, lengths: Ints):
        by_length = np.argsort(-lengths, kind="stable")
        steps, ranks = np.nonzero(np.arange(lengths.max())[:, None] < lengths[by_length])
        ends, sizes = lengths.cumsum()[by_length][ranks], lengths[by_length][ranks]
        # [2, W]: the words' numbers, as read rightward and leftward.
        self.words = np.stack([ends - sizes + steps, ends - 1 - steps])
        # How many sentences are still going at each step.
        self.counts: list[int] = np.bincount(steps).tolist()

    def through(self, pair: tuple[nn.Module, nn.Module], table: Tensor, rows: Ints) -> Tensor:
        """A rightward and a leftward LSTM, [D, input size] inputs, and each word's row among them, to [W, 2 * size]"""
        weights, recurrent, *biases = (torch.stack(own) for own in zip(*(m.parameters() for m in pair), strict=True))
        projected, bias = product(table, weights.flatten(0, 1)).numpy(), (biases[0] + biases[1]).numpy()
        size, recurrent, done = recurrent.shape[2], recurrent.mT.contiguous(), 0
        hidden, output = torch.zeros(2, self.counts[0], size), torch.empty(len(rows), 2 * size)
        states = hidden.numpy(), np.zeros(hidden.shape, np.float32), output.numpy()
        for count in self.counts:
            _step(torch.bmm(hidden[:, :count], recurrent).numpy(), projected, bias, rows, self.words, done, *states)
            done += count
        return output


@compiled
def _tanh(value: np.float32) -> np.float32:
    """Unlike the C library's, it can be vectorised."""
    value = min(max(value, -_LIMIT), _LIMIT)
    above = below = np.float32(0)
    for power in range(len(_NUMERATOR)):
        above, below = above * value**2 + _NUMERATOR[power], below * value**2 + _DENOMINATOR[power]
    return value * above / below


@compiled
def _sigmoid(value: np.float32) -> np.float32:
    return _HALF + _HALF * _tanh(_HALF * value)


@compiled
def _step(
    gates: Singles,
    projected: Singles,
    bias: Singles,
    rows: Ints,
    words: Ints,
    done: int,
    hidden: Singles,
    memory: Singles,
    output: Singles,
) -> None:
    """gates: [2, sentences, 4 * size], the recurrent part of each."""
    size = hidden.shape[2]
    for way in range(2):
        for rank in range(gates.shape[1]):
            word, own, state, cell = words[way, done + rank], gates[way, rank], hidden[way, rank], memory[way, rank]
            given, result = projected[rows[word], 4 * size * way :], output[word, size * way :]
            for unit in range(4 * size):
                own[unit] += given[unit] + bias[way, unit]
            let_in, kept, new, let_out = own, own[size:], own[2 * size :], own[3 * size :]
            for unit in range(size):
                cell[unit] = _sigmoid(kept[unit]) * cell[unit] + _sigmoid(let_in[unit]) * _tanh(new[unit])
            for unit in range(size):
                state[unit] = result[unit] = _sigmoid(let_out[unit]) * _tanh(cell[unit])
