"""A pretrained Hugging Face encoder, as a source of states for stretches of text."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn
from torch.nn import functional

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.corpus.spacing import nfc
from fewtrees.errors import InputError
from fewtrees.features.batch import EncodedWord
from fewtrees.features.encoder.eight_bit import HAS_EIGHT_BIT, EightBitProducts
from fewtrees.features.encoder.loading import SUGGESTION, cached_revision, checksum, fetch, load_encoder
from fewtrees.features.encoder.products import FasterProducts
from fewtrees.features.encoder.source import EncoderSource, Passage
from fewtrees.features.numbering import group_by_length

# In subwords. Longer texts are read in windows that overlap by a quarter at each end.
_WINDOW = 256
# Larger batches are no faster on a CPU, and hold more padding.
_BATCH = 600
_PADDING = 4
_REMEMBERED_SENTENCES = 1000
# The first text checks 8-bit products, and the others show them what values to expect.
_EXAMPLES = (
    "Tá an madra ag rith abhaile, agus tá na páistí ina gcodladh ó 9 a chlog.",
    "The old man said that his sister had gone to the market (twice!) before we came. Bu evde kim yaşıyor?",
    "Мы долго ждали поезда, но он не пришёл. 我们明天去河边。 ذهب الولد إلى البيت. Watoto wanacheza nje.",
)
# Of states whose spread is 1. XLM-R's is about 0.05.
_EIGHT_BIT_ERROR = 0.1


class Encoder:
    def __init__(self, source: EncoderSource, device: str, tuned: Mapping[str, Tensor] | None = None):
        """`tuned` replaces some of the published weights."""
        self._tokenizer, self._model = load_encoder(source, device)
        revision = source.revision if not source.is_folder else checksum(self._model)
        if source.revision and revision != source.revision:
            raise InputError("is not the encoder that the model was trained with. Put that one back.", source.name)
        self.source = replace(source, revision=revision)
        # XLNet gives -1 for no limit.
        limits = _WINDOW, self._tokenizer.model_max_length, getattr(self._model.config, "max_position_embeddings", 0)
        # What the tokenizer puts around a text. RoBERTa also keeps two positions for itself.
        probe = self._tokenizer("a", return_special_tokens_mask=True)
        first, marks = probe["special_tokens_mask"].index(0), sum(probe["special_tokens_mask"])
        ids = probe["input_ids"]
        self._opening, self._closing = ids[:first], ids[len(ids) - marks + first :]
        self._window = min(limit for limit in limits if limit > 0) - marks - 2
        self.adopt(tuned or {})

    @classmethod
    def open(cls, name: str, depths: Sequence[float], device: str, eight_bit: bool = False) -> "Encoder":
        """For training: the latest revision, read at these shares of its depth."""
        is_folder = Path(name).is_dir()
        name = str(Path(name).resolve()) if is_folder else name
        config = fetch("AutoConfig", name, None)
        try:
            layers = tuple(sorted({max(round(depth * config.num_hidden_layers), 1) for depth in depths}))
            revision = None if is_folder else cached_revision(name)
            return cls(EncoderSource(name, is_folder, revision, layers, config.hidden_size, eight_bit), device)
        except AttributeError:
            raise InputError(f"is not a text encoder. {SUGGESTION}", name) from None

    def adopt(self, tuned: Mapping[str, Tensor]) -> None:
        """Take these weights, as a model stores them, and freeze all."""
        self.tuned = {name: weights.detach().cpu().half() for name, weights in tuned.items()}
        self._model.requires_grad_(False).load_state_dict(self.tuned, strict=False)
        self._recent: OrderedDict[tuple[str, ...], Tensor] = OrderedDict()
        self._products = FasterProducts()
        if self.source.eight_bit and HAS_EIGHT_BIT and self._model.device.type == "cpu":
            self._try_eight_bit()

    def _try_eight_bit(self) -> None:
        """Some encoders have values too far apart for it, and stay as they are."""
        words = [self._tokenizer(text, add_special_tokens=False)["input_ids"] for text in _EXAMPLES]
        noise = np.random.RandomState(0).randint(len(self._tokenizer) // 4, size=min(62, self._window)).tolist()
        examples, check = [noise, *(ids[: self._window] for ids in words[1:])], [words[0][: self._window]]
        with torch.no_grad():
            exact, plain = self._pass(check), self._products
            self._products = EightBitProducts(lambda: self._pass(examples, nullcontext()))
            if not (self._pass(check) - exact).std() < _EIGHT_BIT_ERROR:
                self._products = plain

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
        for group in self._batches([self._padded_length(ids) for _, ids, _, _ in windows]):
            for index, rows in zip(group, self._pass([windows[index][1] for index in group]), strict=True):
                _, _, left, count = windows[index]
                outputs[index] = rows[len(self._opening) + left :][:count]
        parts = [[torch.zeros(0, len(self.source.layers), self.source.width)] for _ in texts]
        for index, (number, *_) in enumerate(windows):
            parts[number].append(outputs[index])
        return list(map(torch.cat, parts))

    def _padded_length(self, ids: list[int]) -> int:
        """Rounding would magnify the least change in a sum, so a window's padding depends on that window alone."""
        marks = len(self._opening + self._closing)
        return min(len(ids) + marks + -(len(ids) + marks + 1) % _PADDING + 1, self._window + marks + 1)

    def _batches(self, lengths: list[int]) -> list[list[int]]:
        if not isinstance(self._products, EightBitProducts):
            return group_by_length(lengths, _BATCH)
        groups = groupby(sorted(range(len(lengths)), key=lengths.__getitem__), lengths.__getitem__)
        alike = [(list(own), max(_BATCH // length, 1)) for length, own in groups]
        return [own[start : start + size] for own, size in alike for start in range(0, len(own), size)]

    def _pass(self, windows: list[list[int]], products: AbstractContextManager[object] | None = None) -> Tensor:
        """[windows, subwords, layers, width], each vector normalised."""
        rows, width = [self._opening + ids + self._closing for ids in windows], max(map(self._padded_length, windows))
        padding, device = [self._tokenizer.pad_token_id or 0], self._model.device
        ids = torch.tensor([row + padding * (width - len(row)) for row in rows], device=device)
        mask = (torch.arange(width) < torch.tensor(list(map(len, rows)))[:, None]).to(ids)
        with products or self._products:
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
