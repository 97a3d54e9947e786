"""A pretrained Hugging Face encoder, as a source of states for stretches of text."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import fields
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.corpus.spacing import nfc
from fewtrees.errors import InputError
from fewtrees.features.batch import EncodedWord, group_by_length
from fewtrees.features.encoder_loading import SUGGESTION, cached_revision, checksum, fetch, load_encoder
from fewtrees.features.encoder_source import EncoderSource
from fewtrees.features.products import FasterProducts

# In subwords. Longer texts are read in windows that overlap by a quarter at each end.
_WINDOW = 256
# Larger batches are no faster on a CPU, and hold more padding.
_BATCH = 600
_REMEMBERED_SENTENCES = 1000


class Passage(NamedTuple):
    """A text, and the [start, end) of each stretch of it that needs states."""

    text: str
    spans: list[tuple[int, int]]

    @classmethod
    def of(cls, pieces: Sequence[str], spaces: Sequence[bool]) -> "Passage":
        """`spaces` says which pieces follow one."""
        spaced = [" " * space + piece for piece, space in zip(pieces, spaces, strict=True)]
        ends = accumulate(map(len, spaced))
        return cls("".join(spaced), [(end - len(piece), end) for piece, end in zip(pieces, ends, strict=True)])


class Encoder:
    def __init__(self, source: EncoderSource, device: torch.device, tuned: Mapping[str, Tensor] | None = None):
        """`tuned` replaces some of the published weights."""
        self._tokenizer, self._model = load_encoder(source, device)
        revision = source.revision if not source.is_folder else checksum(self._model)
        if source.revision and revision != source.revision:
            raise InputError("is not the encoder that the model was trained with. Put that one back.", source.name)
        self.source = EncoderSource(source.name, source.is_folder, revision, source.layers, source.width)
        self.adopt(tuned or {})
        # XLNet gives -1 for no limit.
        limits = _WINDOW, self._tokenizer.model_max_length, getattr(self._model.config, "max_position_embeddings", 0)
        # What the tokenizer puts around a text. RoBERTa also keeps two positions for itself.
        probe = self._tokenizer("a", return_special_tokens_mask=True)
        first, marks = probe["special_tokens_mask"].index(0), sum(probe["special_tokens_mask"])
        ids = probe["input_ids"]
        self._opening, self._closing = ids[:first], ids[len(ids) - marks + first :]
        self._window = min(limit for limit in limits if limit > 0) - marks - 2

    @classmethod
    def open(cls, name: str, depths: Sequence[float], device: torch.device) -> "Encoder":
        """For training: the latest revision, read at these shares of its depth."""
        is_folder = Path(name).is_dir()
        name = str(Path(name).resolve()) if is_folder else name
        config = fetch("AutoConfig", name, None)
        try:
            layers = tuple(sorted({max(round(depth * config.num_hidden_layers), 1) for depth in depths}))
            revision = None if is_folder else cached_revision(name)
            return cls(EncoderSource(name, is_folder, revision, layers, config.hidden_size), device)
        except AttributeError:
            raise InputError(f"is not a text encoder. {SUGGESTION}", name) from None

    def adopt(self, tuned: Mapping[str, Tensor]) -> None:
        """Take these weights, as a model stores them, and freeze all."""
        self.tuned = {name: weights.detach().cpu().half() for name, weights in tuned.items()}
        self._model.requires_grad_(False).load_state_dict(self.tuned, strict=False)
        self._recent: OrderedDict[tuple[str, ...], Tensor] = OrderedDict()

    def attached(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Copies whose words carry their states. Sentences that were met lately are not read again."""
        keys = [tuple(word.form for word in sentence.words) for sentence in sentences]
        known = {key: states for key in keys if (states := self._recent.get(key)) is not None}
        new = {key: sentence for key, sentence in zip(keys, sentences, strict=True) if key not in known}
        with torch.no_grad():
            known |= zip(new, (states.half() for states in self.read_words(list(new.values()))), strict=True)
        self._recent.update(known)
        while len(self._recent) > _REMEMBERED_SENTENCES:
            self._recent.popitem(last=False)
        return [with_states(sentence, known[key]) for sentence, key in zip(sentences, keys, strict=True)]

    def read_words(self, sentences: Sequence[Sentence]) -> list[Tensor]:
        forms = [[nfc(word.form) for word in sentence.words] for sentence in sentences]
        return self.read([Passage.of(own, [index > 0 for index in range(len(own))]) for own in forms])

    def read(self, passages: Sequence[Passage]) -> list[Tensor]:
        """Each passage's [spans, layers, width]: the mean over a span's subwords, and zeros where it has none."""
        pieces = [
            self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
            for text, _ in passages
        ]
        states = self._subword_states([own["input_ids"] for own in pieces])
        return [
            _pooled(table, own["offset_mapping"], passage.spans)
            for table, own, passage in zip(states, pieces, passages, strict=True)
        ]

    def top_weights(self, layers: int) -> dict[str, nn.Parameter]:
        """Those of the highest layers that are read, freed for tuning."""
        stacks = (m for m in self._model.modules() if isinstance(m, nn.ModuleList) and len(m) == self.source.layers[-1])
        if (stack := next(stacks, None)) is None:
            raise InputError("has no separate layers to tune. Use it frozen.", self.source.name)
        stack[-layers:].requires_grad_(True)
        return {name: weights for name, weights in self._model.named_parameters() if weights.requires_grad}

    def _subword_states(self, texts: list[list[int]]) -> list[Tensor]:
        margin, windows = self._window // 4, []
        for number, ids in enumerate(texts):
            step = len(ids) if len(ids) <= self._window else self._window - 2 * margin
            for start in range(0, len(ids), max(step, 1)):
                left = min(start, margin)
                windows.append((number, ids[start - left : start + step + margin], left, min(step, len(ids) - start)))
        outputs: dict[int, Tensor] = {}
        for group in group_by_length([len(ids) for _, ids, _, _ in windows], _BATCH):
            for index, rows in zip(group, self._pass([windows[index][1] for index in group]), strict=True):
                _, _, left, count = windows[index]
                outputs[index] = rows[len(self._opening) + left :][:count]
        parts = [[torch.zeros(0, len(self.source.layers), self.source.width)] for _ in texts]
        for index, (number, *_) in enumerate(windows):
            parts[number].append(outputs[index])
        return list(map(torch.cat, parts))

    def _pass(self, windows: list[list[int]]) -> Tensor:
        """[windows, subwords, layers, width], each vector normalised."""
        rows = [torch.tensor(self._opening + ids + self._closing) for ids in windows]
        ids = nn.utils.rnn.pad_sequence(rows, True, self._tokenizer.pad_token_id or 0).to(self._model.device)
        mask = (torch.arange(ids.shape[1]) < torch.tensor(list(map(len, rows)))[:, None]).to(ids)
        with FasterProducts():
            layers = self._model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        states = torch.stack([layers[number] for number in self.source.layers], 2)
        return functional.layer_norm(states, states.shape[-1:]).cpu()


def with_states(sentence: Sentence, states: Tensor) -> Sentence:
    names = [field.name for field in fields(Word)]
    pairs = zip(sentence.words, states.unbind(), strict=True)
    return Sentence([EncodedWord(**{name: getattr(word, name) for name in names}, states=own) for word, own in pairs])


def _pooled(states: Tensor, offsets: list[tuple[int, int]], spans: list[tuple[int, int]]) -> Tensor:
    starts, ends = np.array(offsets, np.int64).reshape(-1, 2).T
    wanted = np.array(spans, np.int64).reshape(-1, 2)
    first = np.searchsorted(np.maximum.accumulate(ends), wanted[:, 0], "right")
    counts = (np.searchsorted(np.maximum.accumulate(starts), wanted[:, 1]) - first).clip(0)
    owners = np.repeat(np.arange(len(spans)), counts)
    subwords = np.arange(len(owners)) + (first - counts.cumsum() + counts)[owners]
    sums = states.new_zeros(len(spans), *states.shape[1:]).index_add(0, torch.from_numpy(owners), states[subwords])
    return sums / torch.from_numpy(counts.clip(1))[:, None, None]
