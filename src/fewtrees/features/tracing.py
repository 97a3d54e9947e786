"""Tracing a torch module into an ONNX graph whose weights are inputs.

Tracing records one pass. So the module must not branch on its inputs, and must take a size from `shape`, since `len`
gives a constant.

This uses torch's TorchScript exporter, which is deprecated. Its successor takes many times as long, and needs more
packages. Every caller checks the graph against torch, and stays with torch if the export fails.
"""

import io
import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from fewtrees.utils.onnx_graphs import Graph, plain_graph

_OPSET = 17
# The exporter keeps its state in globals.
_ONE_AT_A_TIME = threading.Lock()


def is_tracing() -> bool:
    """Return whether this thread is being traced. A module then leaves out its short cuts for particular inputs."""
    return bool(torch.jit.is_tracing())  # type: ignore[attr-defined, no-untyped-call]


def trace(
    module: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    weight_names: Sequence[str],
    free_axes: Mapping[str, int],
) -> Graph:
    """Return the graph of a module's pass over these inputs.

    `weight_names` name the entries of its state dict, in their order. `free_axes` says how many of the first axes of an
    input or a weight may have other sizes than they have now.
    """
    file: Any = io.BytesIO()
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            file,
            input_names=[*inputs, *weight_names],
            output_names=outputs,
            dynamic_axes={name: {axis: f"{name}.{axis}" for axis in range(n)} for name, n in free_axes.items()},
            opset_version=_OPSET,
            dynamo=False,
            export_params=False,
            # Otherwise weights that happen to be equal would be merged.
            keep_initializers_as_inputs=True,
            do_constant_folding=False,
        )
    graph = plain_graph(file.getvalue())
    for value in (*graph.graph.input, *graph.graph.output):
        if value.name not in inputs:
            value.type.tensor_type.ClearField("shape")
    return graph
