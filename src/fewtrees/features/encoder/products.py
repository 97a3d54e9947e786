"""Large matrix products, by the faster of torch's two libraries for the CPU, and in 16 bits where training asks.

Plain `functional.linear` always takes MKL for 32-bit floats, which is half as fast as oneDNN on AMD's processors with
AVX-512. `torch.autocast` would give 16 bits, but oneDNN compiles code for each new shape and every batch has another,
so the rows are padded here to a few sizes. On processors without AVX-512, `product` is plain `functional.linear`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from fewtrees.features.tracing import is_tracing

# MKL, which torch would use, leaves AVX-512 idle on AMD's processors. There oneDNN is twice as fast.
_PREFER_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
# Other processors only imitate 16-bit products, which is slower than 32.
_HAS_BFLOAT16 = _PREFER_ONEDNN and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
# oneDNN compiles code for each new shape, so rows come in blocks.
_BLOCK, _BFLOAT16_BLOCK = 64, 32

in_16_bits = ContextVar("in_16_bits", default=False)


@contextmanager
def bfloat16_products(wanted: bool) -> Iterator[None]:
    """Let `product` and its gradients use 16 bits within this block, which halves their time where the CPU has them."""
    token = in_16_bits.set(wanted and _HAS_BFLOAT16)
    try:
        yield
    finally:
        in_16_bits.reset(token)


def needs_gradient(*tensors: Tensor) -> bool:
    return torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)


def product(states: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return what `functional.linear` does, by the fastest way that this processor has."""
    if is_tracing():
        return functional.linear(states, weights, bias)
    count = states.shape[:-1].numel()
    if in_16_bits.get() and states.is_cpu:
        rows = states.reshape(count, states.shape[-1])
        result: Tensor = _Bfloat16Product.apply(rows, weights)  # type: ignore[no-untyped-call]
        return (result if bias is None else result + bias).view(*states.shape[:-1], len(weights))
    if not _PREFER_ONEDNN or count < 3 * _BLOCK or not states.is_cpu or needs_gradient(states, weights):
        return functional.linear(states, weights, bias)
    rows = functional.pad(states.reshape(count, -1), (0, 0, 0, -count % _BLOCK))
    return functional.linear(rows.to_mkldnn(), weights, bias).to_dense()[:count].view(*states.shape[:-1], -1)


def _halved(rows: Tensor) -> Tensor:
    """Return the rows in 16 bits, padded with zeros to a whole number of blocks."""
    halved = rows.new_empty(len(rows) + -len(rows) % _BFLOAT16_BLOCK, rows.shape[1], dtype=torch.bfloat16)
    halved[: len(rows)] = rows
    halved[len(rows) :] = 0
    return halved


class _Bfloat16Product(torch.autograd.Function):
    """A product of 32-bit matrices that is worked out in 16 bits, and so are its gradients."""

    @staticmethod
    def forward(context: Any, states: Tensor, weights: Tensor) -> Tensor:
        rows = _halved(states)
        halved = weights.bfloat16()
        context.factors = rows, halved
        return functional.linear(rows, halved)[: len(states)].float()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor]:
        rows, weights = context.factors
        gradient = _halved(gradients[0])
        by_state = (gradient @ weights)[: len(gradients[0])].float() if context.needs_input_grad[0] else None
        return by_state, (gradient.T @ rows).float()


class FasterProducts(TorchFunctionMode):
    """A context in which another library's linear layers, such as an encoder's, multiply with `product`."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return self.linear(*args) if func is functional.linear and not kwargs else func(*args, **kwargs or {})

    def linear(self, states: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
        return product(states, weights, bias)


class Linear(torch.nn.Linear):
    """A linear layer that multiplies with `product`. Only a large layer gains by it."""

    def forward(self, input: Tensor) -> Tensor:
        return product(input, self.weight, self.bias)
