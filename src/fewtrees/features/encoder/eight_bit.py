"""A frozen encoder's linear layers in 8-bit integers, which Intel's and AMD's processors multiply 2 to 4 times as fast.

Each input is centred and scaled by channel (SmoothQuant, Xiao et al. 2023), and then rounded row by row. Sums of
integers are exact, so a row's result does not depend on the others in its batch.

That is why this is not left to a library. The dynamic quantisation of torch and of onnxruntime takes one scale for a
whole batch, so a sentence's tree would depend on its neighbours, and a few very large channels would drown the rest.
torchao can round row by row, but counts on `torch.compile` for its speed, which needs a C++ compiler.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from fewtrees.features.encoder.products import FasterProducts, needs_gradient
from fewtrees.utils.arrays import Singles, compiled

HAS_EIGHT_BIT = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
# oneDNN compiles code for each new shape, so rows come in blocks.
_BLOCK = 16
_LEAST = np.float32(1e-12)


class _IntegerProduct:
    """Multiplies rows of unsigned bytes by one matrix of signed bytes, through oneDNN."""

    def __init__(self, weights: Tensor):
        """Pack the [outputs, inputs] weights, which are whole numbers from -127 to 127."""
        packed = torch.ops.onednn.qlinear_prepack(weights.to(torch.int8), None)
        self._weights = packed, torch.ones(len(weights)), torch.zeros(len(weights), dtype=torch.long), None

    def __call__(self, rows: NDArray[np.uint8]) -> Singles:
        as_floats = 1.0, 0, torch.float32, "none", (), ""
        sums: Tensor = torch.ops.onednn.qlinear_pointwise(torch.from_numpy(rows), 1.0, 0, *self._weights, *as_floats)
        return sums.numpy()


@cache
def _largest_input() -> np.float32:
    """Return the largest input that this processor multiplies exactly.

    That is 255, or 127 without VNNI, where pairs of products are added in 16 bits.
    """
    sums = _IntegerProduct(torch.full((64, 64), 127))(np.full((_BLOCK, 64), 255, np.uint8))
    return np.float32(255 if (sums == 64 * 127 * 255).all() else 127)


class EightBitLinear:
    """One linear layer, rounded to 8 bits."""

    def __init__(self, weights: Tensor, bias: Tensor | None, examples: Tensor):
        """Round the [outputs, inputs] weights. The [rows, inputs] `examples` show each channel's usual range."""
        centre = examples.mean(0)
        spread = (examples - centre).abs().amax(0)
        scale = (spread.clamp(0.3 * float(spread.median()) + 1e-6) / weights.abs().amax(0).clamp(1e-6)).sqrt()
        scaled = weights * scale
        steps = scaled.abs().amax(1).clamp(1e-12) / 127
        self._product = _IntegerProduct(scaled.div_(steps[:, None]).round_())
        self._channels = centre.numpy(), (1 / scale).numpy()
        self._outputs = steps.numpy(), scaled.sum(1).numpy(), functional.linear(centre, weights, bias).numpy()

    def __call__(self, states: Tensor) -> Tensor:
        rows = states.reshape(-1, states.shape[-1]).contiguous().numpy()
        integers = np.zeros((len(rows) + -len(rows) % _BLOCK, rows.shape[1]), np.uint8)
        grids = _round_rows(rows, *self._channels, _largest_input(), integers)
        sums = self._product(integers)[: len(rows)]
        _rescale(sums, grids, *self._outputs)
        return torch.from_numpy(sums).view(*states.shape[:-1], -1)


class EightBitProducts(FasterProducts):
    """A context in which an encoder's linear layers multiply in 8 bits.

    `run` must pass some usual text through the encoder, which shows what layers it has and what values they meet.
    """

    def __init__(self, run: Callable[[], object]):
        super().__init__()
        with torch.no_grad(), _Recorder() as recorder:
            run()
        self._layers = recorder.layers

    def linear(self, states: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
        layer = None if needs_gradient(states, weights) else self._layers.get(weights)
        return layer(states) if layer else super().linear(states, weights, bias)


class _Recorder(FasterProducts):
    """A context that makes an 8-bit copy of each linear layer that runs in it."""

    def __init__(self) -> None:
        super().__init__()
        self.layers: dict[Tensor, EightBitLinear] = {}

    def linear(self, states: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
        self.layers[weights] = EightBitLinear(weights.detach(), bias, states.flatten(0, -2))
        return super().linear(states, weights, bias)


@compiled
def _round_rows(rows: Singles, centre: Singles, scale: Singles, largest: np.float32, integers: Any) -> Singles:
    """Round each centred and scaled row into `integers`. Return each row's step and its lowest value."""
    grids = np.empty((len(rows), 2), np.float32)
    row = np.empty(rows.shape[1], np.float32)
    # Floats of one sign are ordered as their bits are, and only a search among integers is vectorised.
    bits = row.view(np.int32)
    ends = np.empty(2, np.int32)
    for number in range(len(rows)):
        for channel in range(len(row)):
            row[channel] = (rows[number, channel] - centre[channel]) * scale[channel]
        above = below = np.int32(0)
        for channel in range(len(row)):
            above = max(above, bits[channel])
            # Flipping the sign bit negates a float.
            below = max(below, np.int32(bits[channel] ^ np.int32(-(2**31))))
        ends[0], ends[1] = above, below
        highest, lowest = ends.view(np.float32)[0], -ends.view(np.float32)[1]
        step = (highest - lowest) / largest + _LEAST
        inverse = np.float32(1) / step
        for channel in range(len(row)):
            integers[number, channel] = np.int32(np.rint((row[channel] - lowest) * inverse))
        grids[number, 0], grids[number, 1] = step, lowest
    return grids


@compiled
def _rescale(sums: Singles, grids: Singles, steps: Singles, totals: Singles, bias: Singles) -> None:
    """Turn the sums of integers back into the layer's outputs, in place."""
    for number, row in enumerate(sums):
        step, lowest = grids[number, 0], grids[number, 1]
        for output in range(len(steps)):
            row[output] = (row[output] * step + lowest * totals[output]) * steps[output] + bias[output]
