"""The joint network: taggers and a parser over named layers."""

from dataclasses import replace
from functools import cached_property
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewtrees.errors import InputError
from fewtrees.features.batch import Batch
from fewtrees.features.encoder.products import Linear, product
from fewtrees.features.tracing import is_tracing
from fewtrees.features.vocabulary import UNKNOWN, TagColumn, Vocabularies
from fewtrees.networks.graph import GraphParser
from fewtrees.networks.initialisation import start_as_in_dynet
from fewtrees.networks.inputs import Input, build_input
from fewtrees.networks.labels import Discriminator, Tagger
from fewtrees.networks.layers import BiLSTM, Window
from fewtrees.networks.spec import BiLSTMSpec, GraphSpec, Names, NetworkSpec, PredictedTagsSpec, WindowSpec
from fewtrees.networks.transition import TransitionParser
from fewtrees.trees.transition.derivations import Derivation, search

Weights = dict[str, Tensor]


class JointNetwork(nn.Module):
    """The modules that a spec describes. Calling it on a batch returns a `ForwardPass`, which computes on demand."""

    def __init__(self, spec: NetworkSpec, vocabularies: Vocabularies):
        super().__init__()
        self.spec = spec
        sizes = {}
        self.inputs = nn.ModuleDict()
        for name, input_spec in spec.inputs.items():
            if source := build_input(input_spec, vocabularies):
                self.inputs[name], sizes[name] = source, source.size

        def size_of(reads: Names) -> int:
            if not (size := sum(sizes.get(name, 0) for name in reads)):
                raise InputError(
                    "a part of this recipe reads only what was not given. Pass --vectors, --encoder or --lexicon."
                )
            return size

        parts_of = vocabularies.label_parts
        self.layers, self.added = nn.ModuleDict(), nn.ModuleDict()
        for name, layer in spec.layers.items():
            match layer:
                case BiLSTMSpec():
                    self.layers[name], sizes[name] = BiLSTM(layer, size_of(layer.reads)), 2 * layer.size
                    added = {n: cast(Input, self.inputs[n]) for n in layer.adds if n in self.inputs}
                    self.added[name] = nn.ModuleDict({n: _added(added[n], size_of(layer.reads)) for n in added})
                case WindowSpec() if size_of(layer.reads):
                    self.layers[name], sizes[name] = Window(layer, [sizes.get(n, 0) for n in layer.reads]), layer.size
                case PredictedTagsSpec() if spec.auxiliary:
                    taught = len(parts_of(spec.auxiliary.column).starts)
                    self.layers[name], sizes[name] = nn.Linear(taught, layer.size, bias=False), layer.size
        self.columns = [column for column in spec.filled_columns() if column in vocabularies.items]
        elsewhere = spec.shift_column, spec.auxiliary and spec.auxiliary.fills and spec.auxiliary.column
        self.taggers = nn.ModuleDict()
        for column, tagger in spec.taggers.items():
            if column in self.columns and column not in elsewhere:
                self.taggers[column] = Tagger(tagger, size_of(tagger.reads), parts_of(column))
        size = size_of(spec.parser.reads)
        relations = parts_of("deprel")
        self.parser = (
            GraphParser(spec.parser, size, relations)
            if isinstance(spec.parser, GraphSpec)
            else TransitionParser(
                spec.parser, size, len(relations.starts), len(vocabularies.items.get(spec.shift_column or "", ()))
            )
        )
        if spec.auxiliary:
            self.auxiliary = Tagger(spec.auxiliary, size_of(spec.auxiliary.reads), parts_of(spec.auxiliary.column))
            private = [name for name in spec.auxiliary.private if name in self.inputs]
            self.private = nn.ModuleDict({n: cast(Input, build_input(spec.inputs[n], vocabularies)) for n in private})
        if spec.discriminator:
            self.discriminator = Discriminator(size_of(spec.discriminator.reads))
        if spec.initialisation == "glorot":
            self.apply(start_as_in_dynet)

    def forward(self, batch: Batch) -> "ForwardPass":
        return ForwardPass(self, batch)


def _added(source: Input, size: int) -> Linear:
    """Return the projection of an input that is added to a layer's input.

    The sum must start unchanged, so either the input or its projection starts at zero. If both did, neither would get a
    gradient.
    """
    projection = Linear(source.size, size, bias=False)
    if not source.starts_at_zero:
        nn.init.zeros_(projection.weight)
    return projection


class ForwardPass:
    """One network's pass over one batch. A layer runs when a head first needs it, and only once."""

    def __init__(self, network: JointNetwork, batch: Batch):
        self.network = network
        self.batch = batch
        self._inputs = cast(dict[str, Input], dict(network.inputs))
        self._tables: dict[tuple[Input, int], Tensor] = {}
        self._states: dict[str, Tensor] = {}
        self._derivations: dict[tuple[int, float], list[Derivation]] = {}

    def without_tags(self) -> "ForwardPass":
        """Return a pass that sees no UPOS. It shares the other inputs' work with this one."""
        features = self.batch.features
        if "tag" not in features:
            return self
        blind = ForwardPass(self.network, replace(self.batch, features=features | {"tag": features["tag"] * 0}))
        blind._tables = self._tables
        return blind

    def with_private_inputs(self) -> "ForwardPass":
        """Return the pass for the auxiliary tagger, which may have separate copies of some inputs."""
        if not (self.network.spec.auxiliary and self.network.private):
            return self
        private = ForwardPass(self.network, self.batch)
        private._inputs |= cast(dict[str, Input], dict(self.network.private))
        private._tables = self._tables
        return private

    def states(self, names: Names) -> Tensor:
        """Return these inputs' and layers' vectors, joined into [B, N, size]."""
        network = self.network
        for name in names:
            if name not in self._states and name in network.inputs:
                self._states[name] = self._inputs[name](self._table(name), self.batch)
            elif name not in self._states and name in network.layers:
                self._states[name] = self._layer(name)
        parts = [self._states[name] for name in names if name in self._states]
        return torch.cat(parts, -1) if len(parts) > 1 else parts[0]

    def tags(self, column: TagColumn, places: Tensor | None = None) -> Tensor:
        """Return the scores of a column's labels: [B, N, labels], or [M, labels] for M flat indices into the words."""
        if column not in self.network.taggers:
            return self.auxiliary_tags(places)
        return self._scores(self.network.taggers[column], self.network.spec.taggers[column].reads, places)

    def auxiliary_tags(self, places: Tensor | None = None) -> Tensor:
        """Return the auxiliary tagger's scores, in the shapes that `tags` gives."""
        assert self.network.spec.auxiliary
        return self._scores(self.network.auxiliary, self.network.spec.auxiliary.reads, places)

    def arcs(self) -> Tensor:
        """Return the score of every head for every word, as [B, N, N + 1] with the root first."""
        scores: Tensor = cast(GraphParser, self.network.parser).arcs(self.parser_states)
        return scores

    def relations(self, sentences: Tensor, words: Tensor, heads: Tensor) -> Tensor:
        """Return the [M, relations] scores of the M arcs that these three vectors of indices name."""
        scores: Tensor = cast(GraphParser, self.network.parser).relations(self.parser_states, sentences, words, heads)
        return scores

    def actions(self, sentences: Tensor, features: Tensor) -> Tensor:
        """Return the [M, actions] scores of M parser states, given their sentence numbers and [M, features]."""
        return cast(TransitionParser, self.network.parser).scores(self.parser_states, sentences, features)

    def derivations(self, beam: int = 1, temperature: float = 1.0) -> list[Derivation]:
        """Run the transition parser on each sentence. Any heads that the batch holds steer it."""
        if (key := (beam, temperature)) not in self._derivations:
            parser, batch = cast(TransitionParser, self.network.parser), self.batch
            scorer = parser.scorer(self.parser_states, temperature)
            given = batch.heads.cpu().numpy()
            self._derivations[key] = search(scorer, parser.actions, given, batch.lengths.cpu().numpy(), beam)
        return self._derivations[key]

    def _scores(self, tagger: nn.Module, reads: Names, places: Tensor | None) -> Tensor:
        states = self.states(reads)
        scores: Tensor = tagger(states if places is None else states.flatten(0, 1).index_select(0, places))
        return scores

    def _layer(self, name: str) -> Tensor:
        spec, layer, lengths = self.network.spec.layers[name], self.network.layers[name], self.batch.lengths
        if isinstance(spec, PredictedTagsSpec):
            return cast(Tensor, layer(self._tag_shares()))
        if not isinstance(layer, BiLSTM):
            return cast(Tensor, layer(self.states(spec.reads), lengths))
        states = self.states(spec.reads)
        # Skipping a blank input also spares its weights an update. A traced graph must serve every batch.
        projections = {
            added: cast(Linear, projection).weight
            for added, projection in cast(nn.ModuleDict, self.network.added[name]).items()
            if is_tracing() or not self._inputs[added].is_blank(self.batch)
        }
        if projections:
            # One wide product is quicker than a sum of narrow ones.
            states = states + product(self.states(tuple(projections)), torch.cat(list(projections.values()), 1))
        return cast(Tensor, layer(states, lengths))

    def _tag_shares(self) -> Tensor:
        """Return each word's distribution over tags: a jackknifed guess, a given tag, or the auxiliary tagger's."""
        assert self.network.spec.auxiliary
        if self.batch.guesses is not None:
            return self.batch.guesses
        shares = self.auxiliary_tags().detach().softmax(-1)
        if (given := self.batch.labels.get(self.network.spec.auxiliary.column)) is None:
            return shares
        return torch.where(given[..., None] == UNKNOWN, shares, functional.one_hot(given.clamp(0), shares.shape[-1]))

    def _table(self, name: str) -> Tensor:
        source = self._inputs[name]
        # Passes share their tables, but a pass without tags has other items for those.
        key = source, id(self.batch.features.get(source.feature or ""))
        if key not in self._tables:
            self._tables[key] = source.encode(source.items(self.batch))
        return self._tables[key]

    @cached_property
    def parser_states(self) -> Tensor:
        """The [B, N + 1, size] states that the parser's scorers read."""
        states: Tensor = self.network.parser(self.states(self.network.spec.parser.reads))
        return states
