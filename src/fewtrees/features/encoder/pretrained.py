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
# The largest error that 8 bits may cause, in states whose spread is 1. XLM-R's error is about 0.05.
_EIGHT_BIT_ERROR = 0.1


class Encoder:
    """A pretrained encoder that is loaded and ready to read text."""

    def __init__(self, source: EncoderSource, device: str, tuned: Mapping[str, Tensor] | None = None):
        """Load the encoder that a model recorded. `tuned` replaces some of its published weights."""
        self._tokenizer, self._model = load_encoder(source, device)
        revision = source.revision if not source.is_folder else checksum(self._model)
        if source.revision and revision != source.revision:
            raise InputError("is not the encoder that the model was trained with. Put that one back.", source.name)
        self.source = replace(source, revision=revision)
        # XLNet gives -1 for no limit.
        limits = _WINDOW, self._tokenizer.model_max_length, getattr(self._model.config, "max_position_embeddings", 0)
        # Find the marks that the tokenizer puts around a text. RoBERTa also keeps two positions for itself.
        probe = self._tokenizer("a", return_special_tokens_mask=True)
        first = probe["special_tokens_mask"].index(0)
        marks = sum(probe["special_tokens_mask"])
        ids = probe["input_ids"]
        self._opening, self._closing = ids[:first], ids[len(ids) - marks + first :]
        self._window = min(limit for limit in limits if limit > 0) - marks - 2
        self.adopt(tuned or {})

    @classmethod
    def open(cls, name: str, depths: Sequence[float], device: str, eight_bit: bool = False) -> "Encoder":
        """Load an encoder's latest revision for a new training. It is read at these shares of its depth."""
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
        """Replace some weights with tuned ones, rounded as a model stores them, and freeze the whole encoder."""
        self.tuned = {name: weights.detach().cpu().half() for name, weights in tuned.items()}
        self._model.requires_grad_(False).load_state_dict(self.tuned, strict=False)
        self._recent: OrderedDict[tuple[str, ...], Tensor] = OrderedDict()
        self._products = FasterProducts()
        if self.source.eight_bit and HAS_EIGHT_BIT and self._model.device.type == "cpu":
            self._try_eight_bit()

    def _try_eight_bit(self) -> None:
        """Switch to 8-bit products, unless this encoder's values lie so far apart that its states would suffer."""
        words = [self._tokenizer(text, add_special_tokens=False)["input_ids"] for text in _EXAMPLES]
        noise = np.random.RandomState(0).randint(len(self._tokenizer) // 4, size=min(62, self._window)).tolist()
        examples = [noise, *(ids[: self._window] for ids in words[1:])]
        check = [words[0][: self._window]]
        plain = self._products
        with torch.no_grad():
            exact = self._pass(check)
            self._products = EightBitProducts(lambda: self._pass(examples, nullcontext()))
            if not (self._pass(check) - exact).std() < _EIGHT_BIT_ERROR:
                self._products = plain

    def attached(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Return copies of the sentences whose words carry their states. Recent sentences are not read again."""
        keys = [tuple(word.form for word in sentence.words) for sentence in sentences]
        known = {key: self._recent[key] for key in keys if key in self._recent}
        new = {key: sentence for key, sentence in zip(keys, sentences, strict=True) if key not in known}
        with torch.no_grad():
            known |= zip(new, (states.half() for states in self.read_words(list(new.values()))), strict=True)
        self._recent.update(known)
        while len(self._recent) > _REMEMBERED_SENTENCES:
            self._recent.popitem(last=False)
        return [with_states(sentence, known[key]) for sentence, key in zip(sentences, keys, strict=True)]

    def read_words(self, sentences: Sequence[Sentence]) -> list[Tensor]:
        """Return each sentence's [words, layers, width] states. Its words are read with a space between each two."""
        forms = [[nfc(word.form) for word in sentence.words] for sentence in sentences]
        return self.read([Passage.of(words, [index > 0 for index in range(len(words))]) for words in forms])

    def read(self, passages: Sequence[Passage]) -> list[Tensor]:
        """Return each passage's [spans, layers, width] states: the mean of a span's subwords, or else zeros."""
        encodings = [
            self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
            for text, _ in passages
        ]
        states = self._subword_states([encoding["input_ids"] for encoding in encodings])
        return [
            _pooled(table, encoding["offset_mapping"], passage.spans)
            for table, encoding, passage in zip(states, encodings, passages, strict=True)
        ]

    def top_weights(self, layers: int) -> dict[str, nn.Parameter]:
        """Unfreeze the highest layers that are read, and return their weights for tuning."""
        stacks = (m for m in self._model.modules() if isinstance(m, nn.ModuleList) and len(m) == self.source.layers[-1])
        stack = next(stacks, None)
        if stack is None:
            raise InputError("has no separate layers to tune. Use it frozen.", self.source.name)
        stack[-layers:].requires_grad_(True)
        return {name: weights for name, weights in self._model.named_parameters() if weights.requires_grad}

    def _subword_states(self, texts: list[list[int]]) -> list[Tensor]:
        """Return each text's [subwords, layers, width] states. A long text is read in overlapping windows."""
        margin = self._window // 4
        # Each window has its text's number, its subwords, and the start and the length of the part that is kept.
        windows = []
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
        """Return the length to which a window of subword IDs is padded, counting the start and end marks.

        The length never depends on the rest of the batch. Other padding would change the sums slightly, and
        rounding to 8 bits would magnify that, so a sentence's states would depend on its neighbours.
        """
        marks = len(self._opening + self._closing)
        length = len(ids) + marks + 1
        return min(length + -length % _PADDING, self._window + marks + 1)

    def _batches(self, lengths: list[int]) -> list[list[int]]:
        """Group the windows' numbers into batches. With 8-bit products, all of a batch have one length."""
        if not isinstance(self._products, EightBitProducts):
            return group_by_length(lengths, _BATCH)
        groups = groupby(sorted(range(len(lengths)), key=lengths.__getitem__), lengths.__getitem__)
        batches = []
        for length, group in groups:
            numbers = list(group)
            size = max(_BATCH // length, 1)
            batches += [numbers[start : start + size] for start in range(0, len(numbers), size)]
        return batches

    def _pass(self, windows: list[list[int]], products: AbstractContextManager[object] | None = None) -> Tensor:
        """Run the network on one batch, and return its normalised [windows, subwords, layers, width] states."""
        rows = [self._opening + ids + self._closing for ids in windows]
        width = max(map(self._padded_length, windows))
        padding = [self._tokenizer.pad_token_id or 0]
        ids = torch.tensor([row + padding * (width - len(row)) for row in rows], device=self._model.device)
        mask = (torch.arange(width) < torch.tensor(list(map(len, rows)))[:, None]).to(ids)
        with products or self._products:
            layers = self._model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        states = torch.stack([layers[number] for number in self.source.layers], 2)
        return functional.layer_norm(states, states.shape[-1:]).cpu()


def with_states(sentence: Sentence, states: Tensor) -> Sentence:
    """Return a copy of the sentence in which each word carries its row of `states`."""
    names = [field.name for field in fields(Word)]
    pairs = zip(sentence.words, states.unbind(), strict=True)
    return Sentence([EncodedWord(**{name: getattr(word, name) for name in names}, states=row) for word, row in pairs])


def _pooled(states: Tensor, offsets: list[tuple[int, int]], spans: list[tuple[int, int]]) -> Tensor:
    """Average, for each span of the text, the states of the subwords whose offsets overlap it."""
    starts, ends = np.array(offsets, np.int64).reshape(-1, 2).T
    wanted = np.array(spans, np.int64).reshape(-1, 2)
    first = np.searchsorted(np.maximum.accumulate(ends), wanted[:, 0], "right")
    counts = (np.searchsorted(np.maximum.accumulate(starts), wanted[:, 1]) - first).clip(0)
    owners = np.repeat(np.arange(len(spans)), counts)
    subwords = np.arange(len(owners)) + (first - counts.cumsum() + counts)[owners]
    sums = states.new_zeros(len(spans), *states.shape[1:]).index_add(0, torch.from_numpy(owners), states[subwords])
    return sums / torch.from_numpy(counts.clip(1))[:, None, None]
