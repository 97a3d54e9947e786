"""A stack of BiLSTMs. It skips padding, and projects a repeated input once."""

import numpy as np

from fewtrees.networks.inference.weights import ModuleWeights
from fewtrees.networks.spec import BiLSTMSpec
from fewtrees.utils.arrays import Ints, Singles, compiled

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


class BiLSTM:
    """The numpy twin of `layers.BiLSTM`."""

    def __init__(self, spec: BiLSTMSpec, weights: ModuleWeights):
        self._residual = spec.residual
        self._pairs = [_Pair(weights.of(f"rightward.{n}"), weights.of(f"leftward.{n}")) for n in range(spec.depth)]

    def __call__(self, table: Singles, rows: Ints, walk: Walk) -> Singles:
        """Return the words' [W, 2 * size] states, from a [D, input size] table and each word's row in it."""
        for pair in self._pairs:
            output = pair(table, rows, walk)
            if self._residual and output.shape[1] == table.shape[1]:
                output += table[rows]
            table, rows = output, np.arange(len(rows))
        return table


class _Pair:
    """A rightward and a leftward LSTM."""

    def __init__(self, *ways: ModuleWeights):
        self._weights = np.concatenate([way["weight_ih_l0"] for way in ways]).T
        self._bias = np.concatenate([way["bias_ih_l0"] + way["bias_hh_l0"] for way in ways])
        recurrent = np.stack([way["weight_hh_l0"] for way in ways])
        # A product for each gate is small enough for BLAS to take it as it lies.
        self._recurrent = recurrent.reshape(2, 4, -1, recurrent.shape[2]).swapaxes(2, 3).copy()

    def __call__(self, table: Singles, rows: Ints, walk: Walk) -> Singles:
        projected, size, done = table @ self._weights, self._recurrent.shape[3], 0
        hidden, memory = np.zeros((2, 2, walk.counts[0], size), np.float32)
        output = np.empty((len(rows), 2 * size), np.float32)
        for count in walk.counts:
            gates = hidden[:, None, :count] @ self._recurrent
            _step(gates, projected, self._bias, rows, walk.words, done, hidden, memory, output)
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
    """gates: [2, 4, sentences, size], the recurrent part of each."""
    size = hidden.shape[2]
    for way in range(2):
        for rank in range(gates.shape[2]):
            word, state, cell = words[way, done + rank], hidden[way, rank], memory[way, rank]
            for gate in range(4):
                start = (4 * way + gate) * size
                own, given, its_bias = gates[way, gate, rank], projected[rows[word], start:], bias[start:]
                for unit in range(size):
                    own[unit] += given[unit] + its_bias[unit]
            let_in, kept, new = gates[way, 0, rank], gates[way, 1, rank], gates[way, 2, rank]
            let_out, result = gates[way, 3, rank], output[word, size * way :]
            for unit in range(size):
                cell[unit] = _sigmoid(kept[unit]) * cell[unit] + _sigmoid(let_in[unit]) * _tanh(new[unit])
            for unit in range(size):
                state[unit] = result[unit] = _sigmoid(let_out[unit]) * _tanh(cell[unit])
