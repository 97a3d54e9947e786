"""Parsing on the CPU through ONNX Runtime, without the seconds that importing torch takes.

A network's graph is traced from its torch definition (see export.py). It holds no weights and no size of a vocabulary,
so one graph serves all the samples of a model, and all models of the same build. It has separate parts: one for the
layers and the arcs, one for each tagger, and one for the relations, which are asked only about some words and arcs.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewtrees.features.numbering import Numbered
from fewtrees.features.vocabulary import TagColumn, Vocabularies
from fewtrees.networks.scores import StoredWeights
from fewtrees.networks.spec import NetworkSpec
from fewtrees.utils.arrays import Floats, Ints, Singles
from fewtrees.utils.onnx_graphs import Arrays, Graph, Session, declared_type

# These names of a graph's inputs and outputs are part of a model's stored format. So are those in `batch_inputs`.
ARCS, RELATIONS = "arcs", "relations"
ARC_INDICES = ("sentences", "words", "heads")


def states_for(head: str) -> str:
    """Return the name of the output that a head reads. A head is a tagger's column, or RELATIONS."""
    return f"states.{head}"


def input_of(head: str) -> str:
    """Return the name of the input through which a head is given those states."""
    return f"read.{head}"


def tagged_columns(spec: NetworkSpec, vocabularies: Vocabularies) -> list[TagColumn]:
    return [column for column in spec.taggers if column in vocabularies.items]


def batch_inputs(batch: Numbered) -> dict[str, NDArray[Any]]:
    """Return a batch's arrays, keyed by the names of the graph's inputs."""
    inputs = {"lengths": batch.lengths, "forms": batch.padded(batch.forms)}
    inputs |= {f"features.{name}": table for name, table in batch.features.items()}
    inputs |= {f"counts.{source}": rows for source, rows in batch.counts.items()}
    if batch.encoded:
        inputs["encoded"] = batch.padded(batch.encoder_states)
    return inputs


class OnnxNetwork:
    """A network's graph with one set of weights, which takes a numbered batch and returns its `Scores`."""

    def __init__(self, spec: NetworkSpec, vocabularies: Vocabularies, stored: StoredWeights, graph: Graph):
        columns = tagged_columns(spec, vocabularies)
        weights: Arrays = {**stored, **_label_parts(vocabularies, columns)}
        self._layers = Session(graph, [ARCS, *map(states_for, [RELATIONS, *columns])], weights)
        # Many jobs, such as calibration, never ask some heads.
        self.head = cache(lambda name: Session(graph, [name], weights))
        # Pretrained vectors are given at each run, so that all samples share one copy.
        self._vectors = {f"inputs.{name}.encode.table": vocabularies.vectors for name in spec.inputs}
        self._counts = [value for value in graph.graph.input if value.name.startswith("counts.")]

    def __call__(self, batch: Numbered) -> "OnnxScores":
        inputs: dict[str, Any] = self._vectors | batch_inputs(batch)
        for value in self._counts:
            if value.name not in inputs:
                # Nothing was counted from this source, and zeros add nothing.
                row = [size.dim_value for size in value.type.tensor_type.shape.dim[1:]]
                inputs[value.name] = np.zeros((len(batch.forms), *row), declared_type(value))
        return OnnxScores(self, batch, self._layers(inputs))


class OnnxScores:
    """One network's pass over one batch. The layers and the arcs are already in `outputs`."""

    def __init__(self, network: OnnxNetwork, batch: Numbered, outputs: Arrays):
        self._network = network
        self._batch = batch
        self._outputs = outputs

    def tags(self, column: TagColumn, words: Ints) -> Singles:
        sentences, places = self._batch.is_word.nonzero()
        states = self._outputs[states_for(column)][sentences[words], places[words]]
        return self._network.head(column)({input_of(column): states})[column]

    def arcs(self) -> Floats:
        return self._outputs[ARCS].astype(np.float64)

    def relations(self, sentences: Ints, words: Ints, heads: Ints) -> Singles:
        inputs: dict[str, NDArray[Any]] = dict(zip(ARC_INDICES, (sentences, words, heads), strict=True))
        inputs[input_of(RELATIONS)] = self._outputs[states_for(RELATIONS)]
        return self._network.head(RELATIONS)(inputs)[RELATIONS]


def _label_parts(vocabularies: Vocabularies, columns: Sequence[str]) -> dict[str, Ints]:
    """Return the buffers of each `LabelScorer`, which are made from the vocabularies and never stored."""
    modules = {column: f"taggers.{column}.labels" for column in columns} | {"deprel": "parser.relations.labels"}
    return {
        f"{module}.{name}": np.array(numbers)
        for column, module in modules.items()
        for name, numbers in vocabularies.label_parts(column)._asdict().items()
    }
