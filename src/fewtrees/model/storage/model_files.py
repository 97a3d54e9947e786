"""Everything that parsing needs, and its stored form: JSON for tables, safetensors for numbers, and a graph."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
import safetensors.numpy

from fewtrees.features.counts.knowledge import Knowledge
from fewtrees.features.encoder.pretrained import Encoder
from fewtrees.model.decoding.confidence import Calibrators
from fewtrees.model.storage.manifest import Manifest, damaged, read_stored
from fewtrees.model.storage.parser_files import ParserTables, StoredParser
from fewtrees.reading.tokenizer.log_linear import LogLinear
from fewtrees.reading.tokenizer.segmenter import Context, Segmenter, SegmenterTables
from fewtrees.utils.onnx_graphs import DamagedGraphError, read_graph

T = TypeVar("T")

_COUNTS = "counts.safetensors"
GRAPH = "network.onnx"


@dataclass(frozen=True)
class ModelFiles:
    """The contents of a model's files: its segmenter, its parser and its calibration."""

    segmenter: Segmenter
    parser: StoredParser
    calibrators: Calibrators

    def encode(self) -> dict[str, bytes]:
        """Return the bytes of each file, keyed by its role."""
        # A lone sample is its own average.
        samples = self.parser.samples if len(self.parser.samples) > 1 else []
        weight_sets = {"average": self.parser.average} | dict(enumerate(samples))
        if self.parser.vectors is not None:
            weight_sets["pretrained"] = {"vectors": self.parser.vectors}
        if self.parser.encoder and self.parser.encoder.tuned:
            weight_sets["encoder"] = dict(self.parser.encoder.tuned)
        classifiers = {"gaps": self.segmenter.gaps, "splits": self.segmenter.splits}
        arrays = {
            f"{key}/{name}": getattr(classifiers[key], name) for key in classifiers for name in ("keys", "weights")
        }
        if self.segmenter.context:
            arrays["context/weights"] = self.segmenter.context.weights
        optional = {}
        if self.parser.knowledge:
            optional[_COUNTS] = self.parser.knowledge.encode()
        if self.parser.graph:
            optional[GRAPH] = self.parser.graph.SerializeToString()
        return optional | {
            "parser.json": msgspec.json.encode(self.parser.tables),
            "parser.safetensors": safetensors.numpy.save(
                {f"{key}/{name}": value for key, weights in weight_sets.items() for name, value in weights.items()}
            ),
            "segmenter.json": msgspec.json.encode(self.segmenter.tables),
            "segmenter.safetensors": safetensors.numpy.save(arrays),
            "calibration.json": msgspec.json.encode(self.calibrators),
        }

    @classmethod
    def read(cls, folder: Path, manifest: Manifest, device: str, loaded: Encoder | None = None) -> "ModelFiles":
        """Read a model's files. If `loaded` is the model's encoder it is reused, which saves seconds and a gigabyte."""

        def stored(role: str) -> bytes:
            return read_stored(folder, manifest, role)

        try:
            arrays = safetensors.numpy.load(stored("segmenter.safetensors"))
            gaps, splits = (LogLinear(arrays[f"{key}/keys"], arrays[f"{key}/weights"]) for key in ("gaps", "splits"))
            weight_sets = grouped(safetensors.numpy.load(stored("parser.safetensors")))
            vectors = weight_sets.pop("pretrained", {}).get("vectors")
            tuned = weight_sets.pop("encoder", {})
            is_loaded = loaded and loaded.source == manifest.encoder and not (tuned or loaded.tuned)
            encoder = loaded if is_loaded else None
            if manifest.encoder and not is_loaded:
                encoder = Encoder(manifest.encoder, device, tuned)
            context = Context(encoder, arrays["context/weights"]) if encoder and "context/weights" in arrays else None
            samples = [weight_sets[str(number)] for number in range(len(weight_sets) - 1)]
            return cls(
                Segmenter(msgspec.json.decode(stored("segmenter.json"), type=SegmenterTables), gaps, splits, context),
                StoredParser(
                    msgspec.json.decode(stored("parser.json"), type=ParserTables),
                    samples or [weight_sets["average"]],
                    weight_sets["average"],
                    vectors,
                    encoder,
                    Knowledge.decode(stored(_COUNTS)) if _COUNTS in manifest.files else None,
                    checks_lemma_cuts=manifest.format >= 3,
                    stored_graph=read_graph(stored(GRAPH)) if GRAPH in manifest.files else None,
                ),
                msgspec.json.decode(stored("calibration.json"), type=Calibrators),
            )
        except (msgspec.MsgspecError, safetensors.SafetensorError, DamagedGraphError, KeyError) as error:
            raise damaged(folder, error) from None


def grouped(tensors: dict[str, T]) -> dict[str, dict[str, T]]:
    """Sort tensors that are named `group/name` by group, and then by name."""
    groups: dict[str, dict[str, T]] = {}
    for key, tensor in tensors.items():
        group, _, name = key.rpartition("/")
        groups.setdefault(group, {})[name] = tensor
    return groups
