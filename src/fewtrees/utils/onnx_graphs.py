"""ONNX graphs that hold no weights, and their sessions in ONNX Runtime.

A graph may come from a stranger, so it is read with a schema that has only the fields of plain arithmetic. It cannot
name a file, a library, an operator outside the standard, or a loop. The `onnx` package has the whole schema, but takes
longer to import than a story takes to parse.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, message, message_factory
from numpy.typing import NDArray

from fewtrees.errors import InputError

# ONNX Runtime reports on its use to its makers, unless it finds this when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()

Arrays = Mapping[str, NDArray[Any]]
# A `Model` message of the schema below. protobuf makes its class at run time.
Graph = Any

# Each message's fields, as (number, type), with the numbers of onnx.proto. A type in a list is repeated.
_SCHEMA: dict[str, dict[str, tuple[int, str | list[str]]]] = {
    "Model": {"ir_version": (1, "int64"), "graph": (7, "Graph"), "opset_import": (8, ["OperatorSet"])},
    "OperatorSet": {"version": (2, "int64")},
    "Graph": {
        "node": (1, ["Node"]),
        "name": (2, "string"),
        "initializer": (5, ["Tensor"]),
        "input": (11, ["Value"]),
        "output": (12, ["Value"]),
    },
    "Node": {
        "input": (1, ["string"]),
        "output": (2, ["string"]),
        "op_type": (4, "string"),
        "attribute": (5, ["Attribute"]),
    },
    "Attribute": {
        "name": (1, "string"),
        "f": (2, "float"),
        "i": (3, "int64"),
        "s": (4, "bytes"),
        "t": (5, "Tensor"),
        "floats": (7, ["float"]),
        "ints": (8, ["int64"]),
        "strings": (9, ["bytes"]),
        "type": (20, "int32"),
    },
    "Tensor": {"dims": (1, ["int64"]), "data_type": (2, "int32"), "name": (8, "string"), "raw_data": (9, "bytes")},
    # The further fields of a tensor whose numbers lie elsewhere. No message above has them, so no stored graph can.
    "Elsewhere": {"external_data": (13, ["Entry"]), "data_location": (14, "int32")},
    "Entry": {"key": (1, "string"), "value": (2, "string")},
    "Value": {"name": (1, "string"), "type": (2, "Type")},
    "Type": {"tensor_type": (1, "TensorType")},
    "TensorType": {"elem_type": (1, "int32"), "shape": (2, "Shape")},
    "Shape": {"dim": (1, ["Dimension"])},
    "Dimension": {"dim_value": (1, "int64"), "dim_param": (2, "string")},
}
# numpy's types, keyed by their numbers in ONNX.
_TYPES = {1: np.float32, 2: np.uint8, 3: np.int8, 6: np.int32, 7: np.int64, 9: np.bool_, 10: np.float16}
_FATAL_ONLY = 4
_INTEGER_ATTRIBUTE = 2


class DamagedGraphError(ValueError):
    """A stored graph cannot be used."""


def _message_classes() -> dict[str, Any]:
    """Return the schema's classes, keyed by their full names."""
    file = descriptor_pb2.FileDescriptorProto(name="fewtrees.proto", package="fewtrees")
    for message_name, fields in _SCHEMA.items():
        declared = file.message_type.add(name=message_name)
        for name, (number, kind) in fields.items():
            field = declared.field.add(name=name, number=number)
            field.label = field.LABEL_REPEATED if isinstance(kind, list) else field.LABEL_OPTIONAL
            item = kind[0] if isinstance(kind, list) else kind
            if item in _SCHEMA:
                field.type = field.TYPE_MESSAGE
                field.type_name = f".fewtrees.{item}"
            else:
                field.type = getattr(field, f"TYPE_{item.upper()}")
    return dict(message_factory.GetMessages([file]))


_CLASSES = _message_classes()
_Model = _CLASSES["fewtrees.Model"]
# It marks a weight that the session is handed as an array, which spares several copies. No file is looked for.
_HANDED_OVER = _CLASSES["fewtrees.Elsewhere"](external_data=[{"key": "location", "value": "-"}], data_location=1)


def plain_graph(exported: bytes) -> Graph:
    """Return an exported graph without what the schema lacks, such as the exporter's notes and its paths.

    A tracer repeats its constants, and each step on a shape, wherever they are used. Only the first of each is kept,
    since the time to make a session grows with the number of nodes.
    """
    model = _Model.FromString(exported)
    model.DiscardUnknownFields()
    graph = model.graph
    outputs = {value.name for value in graph.output}
    renamed: dict[str, str] = {}
    firsts: dict[tuple[object, ...], Any] = {}
    nodes = []
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
        work = node.op_type, len(node.output), *node.input, *(each.SerializeToString() for each in node.attribute)
        if work in firsts and outputs.isdisjoint(node.output):
            renamed |= zip(node.output, firsts[work].output, strict=True)
        else:
            firsts[work] = node
            nodes.append(node)
    graph.ClearField("node")
    graph.node.extend(nodes)
    return model


def read_graph(content: bytes) -> Graph:
    """Return a stored graph. Refuse a file that is none, or that has anything that the schema lacks."""
    try:
        graph = _Model.FromString(content)
    except message.DecodeError:
        raise DamagedGraphError("its graph is not an ONNX file") from None
    graph.DiscardUnknownFields()
    if not graph.graph.node or graph.ByteSize() != len(content):
        raise DamagedGraphError("its graph is not one that fewtrees wrote")
    return graph


def declared_type(value: Any) -> Any:
    """Return the numpy type of one of a graph's inputs."""
    return _TYPES[value.type.tensor_type.elem_type]


class Session:
    """The part of a graph that computes some outputs, ready to run.

    Those of its inputs that `weights` has become constants, which ONNX Runtime folds and packs once. A session works on
    the thread that calls it and starts no other. So its sums do not depend on the number of cores, several threads can
    use it at once, and the process may be forked.
    """

    def __init__(self, graph: Graph, outputs: Sequence[str], weights: Arrays, *, is_large: bool = False):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # Each session's arena would keep all that its largest batch needed, and saves no time.
        options.enable_cpu_mem_arena = False
        options.enable_mem_pattern = False
        # Fusing operators takes time at the start, which only a large network wins back.
        levels = onnxruntime.GraphOptimizationLevel
        options.graph_optimization_level = levels.ORT_ENABLE_EXTENDED if is_large else levels.ORT_ENABLE_BASIC
        options.log_severity_level = _FATAL_ONLY
        self._outputs = list(outputs)
        with _faults_explained():
            part = _part(graph, outputs)
            # The session may point into these arrays, so they must live as long as it does.
            self._weights = _as_constants(part, weights)
            options.add_external_initializers(list(self._weights), list(self._weights.values()))
            self._session = onnxruntime.InferenceSession(part.SerializeToString(), options, ["CPUExecutionProvider"])
            self._types = {value.name: declared_type(value) for value in part.graph.input}

    def __call__(self, inputs: Arrays) -> dict[str, NDArray[Any]]:
        """Return the outputs by name. Inputs that they do not need are ignored."""
        with _faults_explained():
            needed = {name: np.ascontiguousarray(inputs[name], kind) for name, kind in self._types.items()}
            return dict(zip(self._outputs, self._session.run(self._outputs, needed), strict=True))


@cache
def adds_bytes_exactly() -> bool:
    """Return whether this processor's products of bytes are exact. Without VNNI, pairs of them are added in 16 bits."""
    types = {"rows": 2, "weights": 3, "sums": 6}
    rows, weights, sums = ({"name": name, "type": {"tensor_type": {"elem_type": types[name]}}} for name in types)
    node = {"op_type": "MatMulInteger", "input": ["rows", "weights"], "output": ["sums"]}
    graph = {"name": "product", "node": [node], "input": [rows, weights], "output": [sums]}
    model = _Model(ir_version=8, opset_import=[{"version": 17}], graph=graph)
    session = Session(model, ["sums"], {"weights": np.full((64, 64), 127)})
    return bool((session({"rows": np.full((16, 64), 255)})["sums"] == 64 * 127 * 255).all())


def _part(whole: Graph, outputs: Sequence[str]) -> Graph:
    """Return a graph of just the nodes that these outputs need."""
    needed = set(outputs)
    nodes = []
    for node in reversed(whole.graph.node):
        if needed.intersection(node.output):
            needed.update(filter(None, node.input))
            nodes.append(node)
    part = _Model(ir_version=whole.ir_version, opset_import=whole.opset_import)
    graph = part.graph
    graph.name = whole.graph.name
    graph.node.extend(reversed(nodes))
    graph.output.extend(value for value in whole.graph.output if value.name in outputs)
    graph.input.extend(value for value in whole.graph.input if value.name in needed)
    return part


def _as_constants(model: Graph, weights: Arrays) -> dict[str, Any]:
    """Turn the graph's inputs that are weights into constants. Return their values, which a session must be handed."""
    graph = model.graph
    numbers = {np.dtype(kind): number for number, kind in _TYPES.items()}
    values = {}
    for value in list(graph.input):
        if value.name in weights:
            array = np.ascontiguousarray(weights[value.name])
            name = f"{value.name}, as stored"
            values[name] = onnxruntime.OrtValue.ortvalue_from_numpy(array)
            tensor = graph.initializer.add(name=name, dims=array.shape, data_type=numbers[array.dtype])
            tensor.MergeFromString(_HANDED_OVER.SerializeToString())
            # ONNX Runtime widens 16-bit weights itself, and drops each wide copy once it has packed it.
            wanted = {"name": "to", "type": _INTEGER_ATTRIBUTE, "i": value.type.tensor_type.elem_type}
            graph.node.add(op_type="Cast", input=[name], output=[value.name], attribute=[wanted])
            graph.input.remove(value)
    return values


@contextmanager
def _faults_explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors have no common class.
        cause = str(error).strip().partition("\n")[0]
        remedy = "If there is memory to spare, the model is damaged: copy it again from its source, or train it again."
        raise InputError(f"ONNX Runtime cannot run the model's graph ({cause}). {remedy}") from None
