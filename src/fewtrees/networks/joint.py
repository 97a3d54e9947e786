"""The joint network: taggers and a graph parser over named layers."""

from dataclasses import replace
from functools import cached_property
from typing import cast

import torch
from torch import Tensor, nn

from fewtrees.errors import InputError
from fewtrees.features.batch import Batch
from fewtrees.features.vocabulary import TagColumn, Vocabularies, label_parts
from fewtrees.networks.arcs import build_arc_scorer
from fewtrees.networks.inputs import Input, build_input
from fewtrees.networks.labels import Discriminator, Tagger
from fewtrees.networks.layers import BiLSTM
from fewtrees.networks.relations import build_relation_scorer
from fewtrees.networks.spec import Names, NetworkSpec

Weights = dict[str, Tensor]


class JointNetwork(nn.Module):
    def __init__(self, spec: NetworkSpec, vocabularies: Vocabularies):
        super().__init__()
        self.spec = spec
        sizes = {name: 2 * layer.size for name, layer in spec.layers.items()}
        self.inputs = nn.ModuleDict()
        for name, input_spec in spec.inputs.items():
            if source := build_input(input_spec, vocabularies):
                self.inputs[name], sizes[name] = source, source.size

        def size_of(reads: Names) -> int:
            if not (size := sum(sizes.get(name, 0) for name in reads)):
                raise InputError("a part of this recipe reads nothing but pretrained vectors. Pass --vectors.")
            return size

        def parts_of(column: str) -> list[list[str]]:
            # A treebank without this column still gets a scorer, for a single blank label.
            return [label_parts(label, column) for label in vocabularies.items.get(column, [""])]

        self.layers = nn.ModuleDict({name: BiLSTM(layer, size_of(layer.reads)) for name, layer in spec.layers.items()})
        self.columns = [column for column in spec.taggers if column in vocabularies.items]
        self.taggers = nn.ModuleDict()
        for column in self.columns:
            self.taggers[column] = Tagger(spec.taggers[column], size_of(spec.taggers[column].reads), parts_of(column))
        parser, size = spec.parser, size_of(spec.parser.reads)
        self.root = nn.Parameter(torch.zeros(size))
        self.arcs = build_arc_scorer(parser.arcs, size, parser.dropout)
        self.relations = build_relation_scorer(parser.relations, size, parser.dropout, parts_of("deprel"))
        if spec.auxiliary:
            self.auxiliary = Tagger(spec.auxiliary, size_of(spec.auxiliary.reads), parts_of("upos"))
        if spec.discriminator:
            self.discriminator = Discriminator(size_of(spec.discriminator.reads))

    def forward(self, batch: Batch) -> "Reading":
        return Reading(self, batch)


class Reading:
    """One network's pass over one batch. A layer runs when a head first needs it, and only once."""

    def __init__(self, network: JointNetwork, batch: Batch):
        self.network = network
        self.batch = batch
        self._tables: dict[tuple[str, int], Tensor] = {}
        self._states: dict[str, Tensor] = {}

    def without_tags(self) -> "Reading":
        """A pass that sees no UPOS. It shares the other inputs' work with this one."""
        features = self.batch.features
        if "tag" not in features:
            return self
        blind = Reading(self.network, replace(self.batch, features=features | {"tag": features["tag"] * 0}))
        blind._tables = self._tables
        return blind

    def states(self, names: Names) -> Tensor:
        """[B, N, size]: these inputs and layers, side by side."""
        network = self.network
        for name in names:
            if name not in self._states and name in network.inputs:
                self._states[name] = self._input(name)
            elif name not in self._states and name in network.layers:
                below = self.states(network.spec.layers[name].reads)
                self._states[name] = network.layers[name](below, self.batch.lengths)
        return torch.cat([self._states[name] for name in names if name in self._states], -1)

    def tags(self, column: TagColumn) -> Tensor:
        """[B, N, labels]"""
        scores: Tensor = self.network.taggers[column](self.states(self.network.spec.taggers[column].reads))
        return scores

    def arcs(self) -> Tensor:
        """[B, N, N + 1]"""
        scores: Tensor = self.network.arcs(self._rooted_states)
        return scores

    def relations(self, sentences: Tensor, words: Tensor, heads: Tensor) -> Tensor:
        """Three [M] index vectors that name M arcs, to [M, relations]"""
        scores: Tensor = self.network.relations(self._rooted_states, sentences, words, heads)
        return scores

    def _input(self, name: str) -> Tensor:
        source = cast(Input, self.network.inputs[name])
        items = self.batch.features[source.feature]
        if (key := (name, id(items))) not in self._tables:
            self._tables[key] = source.encode(items)
        vectors: Tensor = source(self._tables[key], self.batch.forms)
        return vectors

    @cached_property
    def _rooted_states(self) -> Tensor:
        states = self.states(self.network.spec.parser.reads)
        return torch.cat([self.network.root.expand(len(states), 1, -1), states], 1)
