"""Parsing with a torch network: on a GPU, or where it has no ONNX graph."""

from dataclasses import dataclass

import torch

from fewtrees.features.batch import as_tensors
from fewtrees.features.numbering import Numbered
from fewtrees.features.vocabulary import TagColumn, Vocabularies
from fewtrees.networks.joint import ForwardPass, JointNetwork
from fewtrees.networks.scores import StoredWeights
from fewtrees.networks.spec import NetworkSpec
from fewtrees.trees.transition.derivations import Derivation
from fewtrees.utils.arrays import Floats, Ints, Singles


class TorchNetwork:
    """A `JointNetwork` with stored weights, which takes a numbered batch and returns its `Scores`."""

    def __init__(self, spec: NetworkSpec, vocabularies: Vocabularies, stored: StoredWeights, device: str):
        # Building a network draws random numbers, which are the caller's.
        with torch.random.fork_rng(devices=[]):
            network = JointNetwork(spec, vocabularies)
        network.load_state_dict({name: torch.from_numpy(weights) for name, weights in stored.items()})
        self._network = network.to(device).eval()
        self._device = device

    def __call__(self, batch: Numbered) -> "TorchScores":
        return TorchScores(self._network(as_tensors(batch, self._device)))


@dataclass(frozen=True)
class TorchScores:
    """A forward pass as `Scores`: it takes and returns numpy arrays."""

    forward_pass: ForwardPass

    @torch.inference_mode()
    def tags(self, column: TagColumn, words: Ints) -> Singles:
        batch = self.forward_pass.batch
        places = batch.is_word().flatten().nonzero()[:, 0][torch.from_numpy(words)]
        return self.forward_pass.tags(column, places).cpu().numpy()

    @torch.inference_mode()
    def arcs(self) -> Floats:
        return self.forward_pass.arcs().cpu().double().numpy()

    @torch.inference_mode()
    def relations(self, sentences: Ints, words: Ints, heads: Ints) -> Singles:
        device = self.forward_pass.batch.heads.device
        indices = (torch.from_numpy(numbers).to(device) for numbers in (sentences, words, heads))
        return self.forward_pass.relations(*indices).cpu().numpy()

    @torch.inference_mode()
    def derivations(self, beam: int, temperature: float) -> list[Derivation]:
        return self.forward_pass.derivations(beam, temperature)
