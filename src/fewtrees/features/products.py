"""Large matrix products, by the faster of torch's two libraries for the CPU."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

# MKL, which torch would use, leaves AVX-512 idle on AMD's processors. There oneDNN is twice as fast.
_PREFER_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
# oneDNN compiles code for each new shape, so rows come in blocks.
_BLOCK = 64


def product(states: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    """What `functional.linear` gives."""
    count = states.shape[:-1].numel()
    if not _PREFER_ONEDNN or count < 3 * _BLOCK or not states.is_cpu or torch.is_grad_enabled():
        return functional.linear(states, weights, bias)
    rows = functional.pad(states.reshape(count, -1), (0, 0, 0, -count % _BLOCK))
    return functional.linear(rows.to_mkldnn(), weights, bias).to_dense()[:count].view(*states.shape[:-1], -1)


class FasterProducts(TorchFunctionMode):
    """Within it, another library's linear layers use `product`."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return self.linear(*args) if func is functional.linear and not kwargs else func(*args, **kwargs or {})

    def linear(self, states: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
        return product(states, weights, bias)
