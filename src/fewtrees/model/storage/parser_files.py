"""What a model stores of its parser: its tables, and the weights of its samples."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fewtrees.features.counts.knowledge import Knowledge
from fewtrees.features.forms import fold
from fewtrees.features.lexicon import Lexicon
from fewtrees.features.spelling import Speller, Spelling
from fewtrees.features.vocabulary import Vocabularies
from fewtrees.model.decoding.lemmas import Lemmatizer
from fewtrees.model.decoding.trees import TreeDecoder
from fewtrees.model.ensemble import Ensemble
from fewtrees.model.parser import Parser
from fewtrees.model.prediction import Voting
from fewtrees.networks.graph_cache import graph_for
from fewtrees.networks.in_onnx import OnnxNetwork
from fewtrees.networks.scores import Network, StoredWeights
from fewtrees.networks.spec import NetworkSpec
from fewtrees.ud.rules import Constraints
from fewtrees.utils.onnx_graphs import Graph
from fewtrees.utils.settings import Settings

if TYPE_CHECKING:
    from fewtrees.features.encoder.pretrained import Encoder


class ParserTables(Settings, frozen=True):
    """All that a parser stores besides its weights. It is the content of `parser.json`."""

    network: NetworkSpec
    voting: Voting
    root_relation: str | None
    vocabularies: dict[str, list[str]]
    lemmas: dict[str, str]
    lexicon: Lexicon = {}
    # A checksum of each training sentence, so that a model continued from this one holds out only others.
    seen: list[int] = []
    # None for a treebank that is not UD's, or a recipe that does without.
    constraints: Constraints | None = None
    # The UPOS that each folded form has in the training trees, for a network that reads listed tags.
    known_tags: dict[str, list[str]] = {}
    spelling: Spelling = Spelling()
    # The number of chains, if each votes with the mean of its samples.
    averaged_chains: int | None = None
    # A checksum of each sentence whose advice it was trained on.
    advised: list[int] = []


def average(samples: list[StoredWeights]) -> StoredWeights:
    """Return the mean of one chain's samples. Different chains give their units different jobs, and cannot be mixed."""
    means = {name: np.mean([sample[name] for sample in samples], 0, np.float32) for name in samples[0]}
    return {name: np.asarray(mean, np.float16) for name, mean in means.items()}


@dataclass(frozen=True)
class StoredParser:
    """A parser's tables and weights, from which `build` makes a working one.

    The chains take turns among the `samples`, so the first few are as unlike as can be. `average` is the mean of the
    first chain's.
    """

    tables: ParserTables
    samples: list[StoredWeights]
    average: StoredWeights
    vectors: NDArray[np.float16] | None
    encoder: "Encoder | None" = None
    # What training counted. A starter has none, and counts its input.
    knowledge: Knowledge | None = None
    # A model before format 3 gives the lemmas that it always gave, whatever letters its rules cut.
    checks_lemma_cuts: bool = True
    # The graph in the model's folder. A new parser has none yet, and nor has a model before format 3.
    stored_graph: Graph | None = None

    @cached_property
    def graph(self) -> Graph | None:
        """The network's ONNX graph, or None if it parses through torch."""
        return self.stored_graph or graph_for(self.tables.network, self._vocabularies, self.average)

    def voters(self) -> list[StoredWeights]:
        """Return the sets of weights that vote by default: each chain's mean, or else every sample."""
        return self._chain_means or self.samples

    def columns(self) -> list[str]:
        """Return the tag columns that the parser fills."""
        return [column for column in self.tables.network.filled_columns() if column in self.tables.vocabularies]

    def needs_given_tags(self) -> bool:
        """Return whether the parser reads UPOS and cannot predict it."""
        return self.tables.network.reads_tags() and "upos" not in self.columns()

    def build(self, weight_sets: list[StoredWeights], device: str) -> Parser:
        """Return a working parser, in which a network votes for each of these sets of weights."""
        tables = self.tables
        for weights in weight_sets:
            if (id(weights), device) not in self._built:
                self._built[id(weights), device] = weights, self._network(weights, device)
        networks = [self._built[id(weights), device][1] for weights in weight_sets]
        knowledge = (self.knowledge or Knowledge()) if tables.network.reads_counts() else None
        ensemble = Ensemble(
            tables.network, networks, self._vocabularies, tables.voting, self._speller, self.encoder, knowledge
        )
        decoder = TreeDecoder(tables.voting.decoder, ensemble.relations, tables.root_relation, tables.constraints)
        return Parser(ensemble, self._lemmatizer, decoder)

    def _network(self, weights: StoredWeights, device: str) -> Network:
        if device == "cpu" and self.graph:
            return OnnxNetwork(self.tables.network, self._vocabularies, weights, self.graph)
        from fewtrees.networks.in_torch import TorchNetwork

        return TorchNetwork(self.tables.network, self._vocabularies, weights, device)

    @cached_property
    def _chain_means(self) -> list[StoredWeights]:
        if not (chains := self.tables.averaged_chains):
            return []
        return [self.average, *(average(self.samples[chain::chains]) for chain in range(1, chains))]

    @cached_property
    def _built(self) -> dict[tuple[int, str], tuple[StoredWeights, Network]]:
        """The networks made so far, since a training's calibration and scores ask for the same ones many times.

        Each is kept with its weights, so that no other set can get their `id`.
        """
        return {}

    @cached_property
    def _vocabularies(self) -> Vocabularies:
        tables, source = self.tables, self.encoder.source if self.encoder else None
        return Vocabularies(tables.vocabularies, self.vectors, tables.lexicon, source, tables.known_tags)

    @cached_property
    def _lemmatizer(self) -> Lemmatizer:
        tables = self.tables
        rules = tables.vocabularies.get("lemma", [])
        return Lemmatizer(tables.lemmas, rules, tables.lexicon, self._speller, self.checks_lemma_cuts)

    @cached_property
    def _speller(self) -> Speller:
        tables = self.tables
        with_lemmas = (fold(key.partition("\t")[0]) for key in tables.lemmas)
        return Speller(tables.spelling, {*tables.vocabularies.get("word", ()), *with_lemmas, *tables.lexicon})
