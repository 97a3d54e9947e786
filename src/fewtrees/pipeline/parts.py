"""Everything that parsing needs, and its stored form: JSON for tables, and safetensors for numbers."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import safetensors.numpy
import safetensors.torch
import torch

from fewtrees.errors import InputError
from fewtrees.features.encoder import Encoder
from fewtrees.features.lexicon import Lexicon
from fewtrees.features.vocabulary import Vocabularies
from fewtrees.networks.joint import JointNetwork, Weights
from fewtrees.networks.log_linear import LogLinear
from fewtrees.networks.spec import NetworkSpec
from fewtrees.pipeline.annotator import Annotator
from fewtrees.pipeline.arcs import ArcChooser
from fewtrees.pipeline.confidence import Calibrators
from fewtrees.pipeline.lemmas import Lemmatizer
from fewtrees.pipeline.manifest import Manifest, damaged, read_stored
from fewtrees.pipeline.panel import Panel
from fewtrees.pipeline.segmenter import Context, Segmenter, SegmenterTables
from fewtrees.pipeline.voting import Voting
from fewtrees.settings import Settings


class ParserTables(Settings, frozen=True):
    network: NetworkSpec
    voting: Voting
    root_relation: str | None
    vocabularies: dict[str, list[str]]
    lemmas: dict[str, str]
    lexicon: Lexicon = {}
    # A checksum of each training sentence, so that a model continued from this one holds out only others.
    seen: list[int] = []


@dataclass(frozen=True)
class Parser:
    """The samples are ordered so that the first few are as unlike each other as can be."""

    tables: ParserTables
    samples: list[Weights]
    average: Weights
    vectors: torch.Tensor | None
    encoder: Encoder | None = None

    def columns(self) -> list[str]:
        """The tag columns that it fills."""
        return [column for column in self.tables.network.filled_columns() if column in self.tables.vocabularies]

    def needs_given_tags(self) -> bool:
        return self.tables.network.reads_tags() and "upos" not in self.columns()

    def annotator(self, weight_sets: list[Weights], device: torch.device) -> Annotator:
        networks = []
        # Building a network draws random numbers, which are the caller's.
        with torch.random.fork_rng(devices=[]):
            for weights in weight_sets:
                network = JointNetwork(self.tables.network, self._vocabularies)
                network.load_state_dict(weights)
                networks.append(network.to(device).eval())
        panel = Panel(networks, self._vocabularies, self.tables.voting, self.encoder)
        chooser = ArcChooser(self.tables.voting.decoder, panel.relations, self.tables.root_relation)
        return Annotator(panel, self._lemmatizer, chooser)

    @cached_property
    def _vocabularies(self) -> Vocabularies:
        return Vocabularies(
            self.tables.vocabularies, self.vectors, self.tables.lexicon, self.encoder.source if self.encoder else None
        )

    @cached_property
    def _lemmatizer(self) -> Lemmatizer:
        return Lemmatizer(self.tables.lemmas, self.tables.vocabularies.get("lemma", []), self.tables.lexicon)


@dataclass(frozen=True)
class Parts:
    segmenter: Segmenter
    parser: Parser
    calibrators: Calibrators

    def encode(self) -> dict[str, bytes]:
        weight_sets = {"average": self.parser.average} | dict(enumerate(self.parser.samples))
        if self.parser.vectors is not None:
            weight_sets["pretrained"] = {"vectors": self.parser.vectors}
        if self.parser.encoder and self.parser.encoder.tuned:
            weight_sets["encoder"] = self.parser.encoder.tuned
        classifiers = {"gaps": self.segmenter.gaps, "splits": self.segmenter.splits}
        arrays = {
            f"{key}/{name}": getattr(classifiers[key], name) for key in classifiers for name in ("keys", "weights")
        }
        if self.segmenter.context:
            arrays["context/weights"] = self.segmenter.context.weights
        return {
            "parser.json": msgspec.json.encode(self.parser.tables),
            "parser.safetensors": safetensors.torch.save(
                {
                    f"{key}/{name}": value.half()
                    for key, weights in weight_sets.items()
                    for name, value in weights.items()
                }
            ),
            "segmenter.json": msgspec.json.encode(self.segmenter.tables),
            "segmenter.safetensors": safetensors.numpy.save(arrays),
            "calibration.json": msgspec.json.encode(self.calibrators),
        }

    @classmethod
    def read(cls, folder: Path, manifest: Manifest, device: torch.device) -> "Parts":
        def stored(role: str) -> bytes:
            return read_stored(folder, manifest, role)

        try:
            arrays = safetensors.numpy.load(stored("segmenter.safetensors"))
            gaps, splits = (LogLinear(arrays[f"{key}/keys"], arrays[f"{key}/weights"]) for key in ("gaps", "splits"))
            weight_sets = grouped(safetensors.torch.load(stored("parser.safetensors")))
            vectors = weight_sets.pop("pretrained", {}).get("vectors")
            tuned = weight_sets.pop("encoder", {})
            encoder = Encoder(manifest.encoder, device, tuned) if manifest.encoder else None
            context = Context(encoder, arrays["context/weights"]) if encoder and "context/weights" in arrays else None
            samples = [weight_sets[str(number)] for number in range(len(weight_sets) - 1)]
            return cls(
                Segmenter(msgspec.json.decode(stored("segmenter.json"), type=SegmenterTables), gaps, splits, context),
                Parser(
                    msgspec.json.decode(stored("parser.json"), type=ParserTables),
                    samples,
                    weight_sets["average"],
                    vectors,
                    encoder,
                ),
                msgspec.json.decode(stored("calibration.json"), type=Calibrators),
            )
        except (msgspec.MsgspecError, safetensors.SafetensorError, KeyError) as error:
            raise damaged(folder, error) from None


def grouped(tensors: Weights) -> dict[str, Weights]:
    """Tensors named `group/name`, by group and then by name."""
    groups: dict[str, Weights] = {}
    for key, tensor in tensors.items():
        group, _, name = key.rpartition("/")
        groups.setdefault(group, {})[name] = tensor
    return groups


def resolve_device(name: str) -> torch.device:
    if name not in ("cpu", "cuda", "auto"):
        raise InputError(f"unknown device '{name}'. Use cpu, cuda or auto.")
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no CUDA GPU here. Use --device cpu, or install a CUDA build of torch.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")
