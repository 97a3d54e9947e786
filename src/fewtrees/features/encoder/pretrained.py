"""A pretrained Hugging Face encoder, as a source of states for stretches of text."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.spacing import nfc
from fewtrees.errors import InputError, warn
from fewtrees.features.encoder.in_onnx import OnnxEncoder
from fewtrees.features.encoder.source import EncoderSource, Passage
from fewtrees.features.encoder.states import with_states
from fewtrees.utils.arrays import Singles
from fewtrees.utils.progress import Reporter

if TYPE_CHECKING:
    from fewtrees.features.encoder.in_torch import TorchEncoder

Tuned = Mapping[str, NDArray[np.float16]]

_REMEMBERED_SENTENCES = 1000


class Encoder:
    """A pretrained encoder that is loaded and ready to read text.

    On the CPU, one that may be rounded to 8 bits and is not tuned runs in ONNX Runtime. It is exported when it first
    reads, and from then on it starts from the user's cache. Any other runs in torch.
    """

    def __init__(self, source: EncoderSource, device: str, tuned: Tuned | None = None):
        """Load the encoder that a model recorded. `tuned` replaces some of its published weights."""
        self.source = source
        self.tuned: Tuned = {}
        self._device = device
        self._wants_onnx = source.eight_bit and device == "cpu" and not tuned
        self._onnx = OnnxEncoder.from_cache(source) if self._wants_onnx else None
        self._recent: OrderedDict[tuple[str, ...], NDArray[np.float16]] = OrderedDict()
        self.source = (self._onnx or self.in_torch).source
        if source.revision and self.source.revision != source.revision:
            raise InputError("is not the encoder that the model was trained with. Put that one back.", source.name)
        if tuned:
            self.adopt(tuned)

    @classmethod
    def open(cls, name: str, depths: Sequence[float], device: str, eight_bit: bool = False) -> "Encoder":
        """Load an encoder's latest revision for a new training. It is read at these shares of its depth."""
        from fewtrees.features.encoder.loading import SUGGESTION, cached_revision, fetch

        is_folder = Path(name).is_dir()
        name = str(Path(name).resolve()) if is_folder else name
        config = fetch("AutoConfig", name, None)
        try:
            layers = tuple(sorted({max(round(depth * config.num_hidden_layers), 1) for depth in depths}))
            revision = None if is_folder else cached_revision(name)
            return cls(EncoderSource(name, is_folder, revision, layers, config.hidden_size, eight_bit), device)
        except AttributeError:
            raise InputError(f"is not a text encoder. {SUGGESTION}", name) from None

    @cached_property
    def in_torch(self) -> "TorchEncoder":
        from fewtrees.features.encoder.in_torch import TorchEncoder

        return TorchEncoder(self.source, self._device)

    def adopt(self, tuned: Tuned) -> None:
        """Replace some weights with tuned ones, and freeze the whole encoder."""
        self.tuned = tuned
        self.in_torch.adopt(tuned)
        self._wants_onnx = False
        self._onnx = None
        self._recent.clear()

    def attached(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Return copies of the sentences whose words carry their states. Recent sentences are not read again."""
        keys = [tuple(word.form for word in sentence.words) for sentence in sentences]
        known = {key: self._recent[key] for key in keys if key in self._recent}
        new = {key: sentence for key, sentence in zip(keys, sentences, strict=True) if key not in known}
        known |= zip(new, (states.astype(np.float16) for states in self.read_words(list(new.values()))), strict=True)
        self._recent.update(known)
        while len(self._recent) > _REMEMBERED_SENTENCES:
            self._recent.popitem(last=False)
        return [with_states(sentence, known[key]) for sentence, key in zip(sentences, keys, strict=True)]

    def read_words(self, sentences: Sequence[Sentence]) -> list[Singles]:
        """Return each sentence's [words, layers, width] states."""
        return self.read(list(map(passage_of, sentences)))

    def read(self, passages: Sequence[Passage]) -> list[Singles]:
        """Return each passage's [spans, layers, width] states: the mean of a span's subwords, or else zeros."""
        if self._wants_onnx and not self._onnx:
            self._export()
        network = self._onnx or self.in_torch
        layouts = list(map(network.subwords.layout, passages))
        outputs = iter(network([window for layout in layouts for window in layout.windows]))
        nothing = np.zeros((0, len(self.source.layers), self.source.width), np.float32)
        means = []
        for windows, rows, counts in layouts:
            table = np.concatenate([nothing, *(next(outputs) for _ in windows)])
            shares = np.zeros((len(counts), *table.shape[1:]), np.float32)
            starts = counts.cumsum() - counts
            for place in range(counts.max(initial=0)):
                spans = np.flatnonzero(counts > place)
                shares[spans] += table[rows[starts[spans] + place]]
            means.append(shares / counts.clip(1).astype(np.float32)[:, None, None])
        return means

    def _export(self) -> None:
        """Move the encoder to ONNX Runtime, or else leave it in torch for good."""
        from fewtrees.features.encoder.export import export_encoder

        Reporter().say(f"Preparing {self.source.name} to start quickly. This is done once, and may take a minute.")
        try:
            exported = export_encoder(self.in_torch)
        except Exception as error:  # Each architecture fails in its own way.
            self._wants_onnx = False
            cause = str(error).strip().partition("\n")[0]
            warn(f"cannot be exported to ONNX ({cause}). It runs in torch, which is slower.", self.source.name)
            return
        exported.save()
        self._onnx = exported
        # That frees a gigabyte.
        vars(self).pop("in_torch", None)


def passage_of(sentence: Sentence) -> Passage:
    """Return the sentence as an encoder reads it, with a space between each two words."""
    forms = [nfc(word.form) for word in sentence.words]
    return Passage.of(forms, [index > 0 for index in range(len(forms))])
