"""A frozen encoder's linear layers in 8-bit integers, as torch modules that export to ONNX's integer product.

Each input is centred and scaled by channel (SmoothQuant, Xiao et al. 2023), and then rounded row by row. Sums of
integers are exact, so a row's result does not depend on the others in its batch.

That is why this is not left to ONNX Runtime. Its dynamic quantisation takes one scale for a whole batch, so a
sentence's tree would depend on its neighbours, and a few very large channels would drown the rest. Its `MatMulNBits`
rounds row by row, but is hardly faster than 32 bits.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_LARGEST_WEIGHT = 127


class _IntegerProduct(torch.autograd.Function):
    """Rounds rows to whole numbers, and multiplies them by [inputs, outputs] signed bytes.

    In ONNX the rows become unsigned bytes, among which `zero` stands for 0.
    """

    @staticmethod
    def forward(context: Any, rows: Tensor, weights: Tensor, zero: Tensor) -> Tensor:
        return rows.round() @ weights.float()

    @staticmethod
    def symbolic(graph: Any, rows: Any, weights: Any, zero: Any) -> Any:
        rounded = graph.op("QuantizeLinear", rows, graph.op("Constant", value_t=torch.tensor(1.0)), zero)
        return graph.op("Cast", graph.op("MatMulInteger", rounded, weights, zero), to_i=1)


class RowScaler(nn.Module):
    """Brings the input of one or more linear layers into the range of a byte, each row by a step of its own.

    A row reaches from `-zero` to `largest - zero`. A processor that needs 7 bits is given half of each.
    """

    centre: Tensor
    scale: Tensor
    zero: Tensor
    largest: Tensor

    def __init__(self, examples: Tensor, weights: Tensor):
        """The [rows, inputs] `examples` show each channel's usual range. `weights` are all that will multiply them."""
        super().__init__()
        centre = examples.mean(0)
        spread = examples.std(0)
        spread = spread.clamp(0.3 * float(spread.median()) + 1e-6)
        scale = (weights.std(0).clamp(1e-6) / spread).sqrt()
        # After a GELU, say, a row reaches much further up than down.
        lowest, highest = ((examples - centre) * scale).aminmax(dim=1)
        share_below = (-lowest / (highest - lowest + 1e-12)).median().clamp(0.1, 0.9)
        self.register_buffer("centre", centre)
        self.register_buffer("scale", scale)
        self.register_buffer("zero", (255 * share_below).to(torch.uint8))
        self.register_buffer("largest", torch.tensor(255, dtype=torch.uint8))

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Return the [..., inputs] rows in their steps, and each row's [..., 1] step."""
        rows = (states - self.centre) * self.scale
        below = self.zero.float()
        above = self.largest.float() - below
        steps = torch.maximum(rows.amax(-1, keepdim=True) / above, rows.amin(-1, keepdim=True) / -below) + 1e-12
        return rows * (1 / steps), steps


class EightBitLinear(nn.Module):
    """One linear layer, rounded to 8 bits."""

    integers: Tensor
    steps: Tensor
    bias: Tensor

    def __init__(self, layer: nn.Linear, scaler: RowScaler):
        super().__init__()
        self.scaler = scaler
        scaled = layer.weight / scaler.scale
        steps = scaled.abs().amax(1).clamp(1e-12) / _LARGEST_WEIGHT
        self.register_buffer("integers", (scaled / steps[:, None]).round().to(torch.int8).T.contiguous())
        self.register_buffer("steps", steps)
        self.register_buffer("bias", functional.linear(scaler.centre, layer.weight, layer.bias))
        # Some architectures look at the type of a layer's weights.
        self.weight = torch.empty(0)

    def forward(self, states: Tensor) -> Tensor:
        rows, row_steps = self.scaler(states)
        sums: Tensor = _IntegerProduct.apply(rows, self.integers, self.scaler.zero)  # type: ignore[no-untyped-call]
        outputs: Tensor = sums * row_steps * self.steps + self.bias
        return outputs


@torch.no_grad()
def round_layers(model: nn.Module, examples: list[Tensor]) -> None:
    """Replace a model's linear layers. The `examples` are usual inputs, which show what values the layers meet."""
    names = {layer: name for name, layer in model.named_modules() if type(layer) is nn.Linear}
    met: dict[nn.Linear, list[Tensor]] = {}
    hooks = [
        layer.register_forward_pre_hook(lambda layer, inputs: met.setdefault(layer, []).append(inputs[0]))
        for layer in names
    ]
    for example in examples:
        model(example)
    for hook in hooks:
        hook.remove()
    # Attention's three projections read one tensor, which then is rounded only once.
    readers: dict[int, list[nn.Linear]] = {}
    for layer, inputs in met.items():
        readers.setdefault(id(inputs[0]), []).append(layer)
    for layers in readers.values():
        rows = torch.cat([states.flatten(0, -2) for states in met[layers[0]]])
        scaler = RowScaler(rows, torch.cat([layer.weight for layer in layers]))
        for layer in layers:
            parent, _, name = names[layer].rpartition(".")
            setattr(model.get_submodule(parent), name, EightBitLinear(layer, scaler))
