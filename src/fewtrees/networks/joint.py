"""The joint network: taggers and a graph parser over shared layers."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from fewtrees.features.batch import Batch
from fewtrees.features.vocabulary import Vocabularies, label_parts
from fewtrees.networks.inputs import FormInput
from fewtrees.networks.layers import BiLSTM
from fewtrees.networks.scorers import BiaffineParser, Tagger
from fewtrees.networks.spec import Names, NetworkSpec

Weights = dict[str, Tensor]


@dataclass(frozen=True, slots=True)
class Scores:
    """tags: [B, N, labels] for each column. arcs: [B, N, N + 1]. parser_states: [B, N, size]."""

    tags: dict[str, Tensor]
    arcs: Tensor
    parser_states: Tensor


class JointNetwork(nn.Module):
    def __init__(self, spec: NetworkSpec, vocabularies: Vocabularies):
        super().__init__()
        self.spec = spec
        sizes = {name: source.size for name, source in spec.inputs.items()}
        sizes |= {name: 2 * layer.size for name, layer in spec.layers.items()}

        def size_of(reads: Names) -> int:
            return sum(sizes[name] for name in reads)

        def parts_of(column: str) -> list[list[str]]:
            # A treebank without relations still gets a scorer, for a single blank one.
            return [label_parts(label, column) for label in vocabularies.items.get(column, [""])]

        self.inputs = nn.ModuleDict()
        for name, source in spec.inputs.items():
            self.inputs[name] = FormInput(source, len(vocabularies.items[source.feature]))
        self.layers = nn.ModuleDict()
        for name, layer in spec.layers.items():
            self.layers[name] = BiLSTM(layer, size_of(layer.reads))
        self.taggers = nn.ModuleDict()
        for column, tagger in spec.taggers.items():
            if column in vocabularies.items:
                self.taggers[column] = Tagger(tagger, size_of(tagger.reads), parts_of(column))
        self.parser = BiaffineParser(spec.parser, size_of(spec.parser.reads), parts_of("deprel"))

    def forward(self, batch: Batch) -> Scores:
        states = {name: source(batch) for name, source in self.inputs.items()}

        def read(names: Names) -> Tensor:
            return torch.cat([states[name] for name in names], -1)

        for name, layer in self.layers.items():
            states[name] = layer(read(self.spec.layers[name].reads), batch.lengths)
        tags: dict[str, Tensor] = {
            column: self.taggers[column](read(tagger.reads))
            for column, tagger in self.spec.taggers.items()
            if column in self.taggers
        }
        parser_states = read(self.spec.parser.reads)
        return Scores(tags, self.parser.arc_scores(parser_states), parser_states)
