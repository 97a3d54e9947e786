"""Exporting a torch network as the ONNX graph that `in_onnx.py` runs.

`features/tracing.py` says what a network's code must avoid. Besides that, no vocabulary's size may enter the graph.
"""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from fewtrees.features.batch import Batch
from fewtrees.features.counts.examples import CELLS
from fewtrees.features.counts.keys import KEYS
from fewtrees.features.counts.knowledge import VECTOR_SIZES
from fewtrees.features.numbering import Numbered
from fewtrees.features.tracing import trace
from fewtrees.features.vocabulary import GLOSS_STATES, UNKNOWN, VECTORS, Vocabularies
from fewtrees.networks.graph import GraphParser
from fewtrees.networks.in_onnx import (
    ARC_INDICES,
    ARCS,
    RELATIONS,
    OnnxNetwork,
    batch_inputs,
    input_of,
    states_for,
    tagged_columns,
)
from fewtrees.networks.in_torch import TorchNetwork
from fewtrees.networks.joint import JointNetwork
from fewtrees.networks.scores import Scores, StoredWeights
from fewtrees.networks.spec import NetworkSpec
from fewtrees.utils.onnx_graphs import Graph

# How far the graph's scores may lie from torch's, as a share of the largest score.
_TOLERANCE = 1e-4


def export(spec: NetworkSpec, vocabularies: Vocabularies) -> Graph:
    """Return a network's graph, after checking it against torch with other sizes of batch and vocabulary."""
    # Building a network draws random numbers, which are the caller's.
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        longer = {name: known + known[:1] for name, known in vocabularies.items.items()}
        graph = _traced(spec, Vocabularies(longer, vocabularies.vectors, encoder=vocabularies.encoder))
        shapes = {name: weights.shape for name, weights in JointNetwork(spec, vocabularies).state_dict().items()}
    # Weights that start at zero would hide faults.
    random = np.random.default_rng(0)
    stored = {name: random.uniform(-0.1, 0.1, shape).astype(np.float16) for name, shape in shapes.items()}
    check_graph(graph, spec, vocabularies, stored)
    return graph


def check_graph(graph: Graph, spec: NetworkSpec, vocabularies: Vocabularies, stored: StoredWeights) -> None:
    """Raise a ValueError unless the graph and the torch network give the same scores with these weights."""
    batch = _made_up_batch(spec, vocabularies, [1, 23, 9], items=7)
    is_arc = batch.is_word[..., None] & (np.arange(batch.heads.shape[1] + 1) <= batch.lengths[:, None, None])

    def all_scores(scores: Scores) -> dict[str, NDArray[Any]]:
        words = np.arange(len(batch.forms))
        tags = {str(column): scores.tags(column, words) for column in tagged_columns(spec, vocabularies)}
        return tags | {ARCS: scores.arcs()[is_arc], RELATIONS: scores.relations(*is_arc.nonzero())}

    found = all_scores(OnnxNetwork(spec, vocabularies, stored, graph)(batch))
    for name, expected in all_scores(TorchNetwork(spec, vocabularies, stored, "cpu")(batch)).items():
        if not np.abs(found[name] - expected).max() <= _TOLERANCE * np.abs(expected).max():
            raise ValueError(f"the graph's scores for {name} differ from torch's")


@dataclass(frozen=True, slots=True)
class _TracedBatch(Batch):
    """A batch whose encoder states are one padded tensor, which is `encoded`."""

    def encoder_states(self) -> Tensor:
        return cast(Tensor, self.encoded)


class _Parts(nn.Module):
    """A network as one function from tensors to tensors. Each head reads an input, so that it can run by itself."""

    def __init__(self, network: JointNetwork, names: list[str]):
        super().__init__()
        self.network = network
        self.names = names

    def layers(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        """Return the scores of the arcs, and the states that each head reads."""

        def group(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): value for name, value in inputs.items() if name.startswith(prefix)}

        forms = inputs["forms"]
        encoded: Any = inputs.get("encoded", ())
        batch = _TracedBatch(inputs["lengths"], forms, group("features."), forms, {}, encoded, counts=group("counts."))
        forward_pass = self.network.forward(batch)
        outputs = {ARCS: forward_pass.arcs(), states_for(RELATIONS): forward_pass.parser_states}
        for column, tagger in self.network.spec.taggers.items():
            if column in self.network.taggers:
                outputs[states_for(column)] = forward_pass.states(tagger.reads)
        return outputs

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        """Return what `layers` does, then the relations' scores, and then each tagger's."""
        inputs = dict(zip(self.names, tensors, strict=True))
        parser = cast(GraphParser, self.network.parser)
        relations = parser.relations(inputs[input_of(RELATIONS)], *(inputs[name] for name in ARC_INDICES))
        tags = [tagger(inputs[input_of(column)]) for column, tagger in self.network.taggers.items()]
        return *self.layers(inputs).values(), relations, *tags


def _traced(spec: NetworkSpec, vocabularies: Vocabularies) -> Graph:
    network = JointNetwork(spec, vocabularies).eval()
    # Buffers that are not stored would become constants, and those that are stored become inputs, as weights do.
    for module in network.modules():
        for name, buffer in list(module.named_buffers(recurse=False)):
            module.register_buffer(name, buffer)
    batch = _made_up_batch(spec, vocabularies, [4, 5], items=3)
    inputs = {name: torch.from_numpy(array) for name, array in batch_inputs(batch).items()}
    states = _Parts(network, []).layers(inputs)
    inputs |= {name: torch.tensor([0, 1, 1]) for name in ARC_INDICES}
    inputs[input_of(RELATIONS)] = states[states_for(RELATIONS)]
    inputs |= {input_of(column): states[states_for(column)][0].clone() for column in network.taggers}
    free_axes = {name: _free_axes(name, tensor) for name, tensor in inputs.items()}
    free_axes |= {name: 1 for name, _ in network.named_buffers()}
    outputs = [*states, RELATIONS, *network.taggers]
    return trace(_Parts(network, list(inputs)), inputs, outputs, list(network.state_dict()), free_axes)


def _free_axes(name: str, tensor: Tensor) -> int:
    """Return how many of an input's first axes have sizes that depend on the batch."""
    has_a_row_for_each_word = name.startswith("counts.") or (name.startswith("read.") and tensor.dim() == 2)
    return 1 if has_a_row_for_each_word else min(tensor.dim(), 2)


def _made_up_batch(spec: NetworkSpec, vocabularies: Vocabularies, lengths: list[int], items: int) -> Numbered:
    """Return a batch of random numbers, with a value for everything that the network may read."""
    random = np.random.default_rng(0)
    words = sum(lengths)
    distinct = words - 2
    features: dict[str, NDArray[Any]] = {}
    for name in (*vocabularies.features, *vocabularies.hints):
        table = random.integers(len(vocabularies.items[name]) + 1, size=(distinct, items))
        if name == VECTORS and vocabularies.vectors is not None:
            table = random.integers(len(vocabularies.vectors) + 1, size=(distinct, 1))
        # Words have different numbers of known items, and some have none.
        features[name] = table * (np.arange(table.shape[1]) < np.arange(distinct)[:, None] % (items + 1))
    encoded = []
    if encoder := vocabularies.encoder:
        features[GLOSS_STATES] = random.normal(size=(distinct, encoder.width)).astype(np.float16)
        shapes = [(n, len(encoder.layers), encoder.width) for n in lengths]
        encoded = [list(random.normal(size=shape).astype(np.float16)) for shape in shapes]
    counts: dict[str, NDArray[Any]] = {}
    if spec.reads_counts():
        counts = {source: random.random((words, size), np.float32) for source, size in VECTOR_SIZES.items()}
        # The graph takes these bytes as floats, since numpy widens them several times faster than ONNX Runtime does.
        counts["examples"] = random.integers(256, size=(words, len(KEYS), CELLS)).astype(np.float32)
        counts["examples"][::3] = 0
    heads = np.full((len(lengths), max(lengths)), UNKNOWN)
    return Numbered(np.array(lengths), np.arange(words) % distinct, features, heads, {}, encoded, counts)
