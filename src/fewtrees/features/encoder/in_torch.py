"""An encoder in torch: on a GPU, in 32 bits, while it is tuned and afterwards, and as the source of its ONNX graph."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from msgspec.structs import replace
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from fewtrees.errors import InputError
from fewtrees.features.encoder.loading import checksum, load_encoder
from fewtrees.features.encoder.products import FasterProducts
from fewtrees.features.encoder.source import EncoderSource, Passage
from fewtrees.features.encoder.subwords import Subwords
from fewtrees.features.numbering import group_by_length
from fewtrees.utils.arrays import Singles

# In subwords. Longer texts are read in several windows.
_WINDOW = 256
# Larger batches are no faster on a CPU, and hold more padding.
_BATCH = 600


class TorchEncoder:
    """An encoder's network, as transformers defines it. `source` has the revision that was found."""

    def __init__(self, source: EncoderSource, device: str):
        tokenizer, self.model = load_encoder(source, device)
        self.model.requires_grad_(False)
        self.source = replace(source, revision=checksum(self.model)) if source.is_folder else source
        self._padding = tokenizer.pad_token_id or 0
        # XLNet gives -1 for no limit.
        limits = _WINDOW, tokenizer.model_max_length, getattr(self.model.config, "max_position_embeddings", 0)
        # Find the marks that the tokenizer puts around a text. RoBERTa also keeps two positions for itself.
        probe = tokenizer("a", return_special_tokens_mask=True)
        first = probe["special_tokens_mask"].index(0)
        marks = sum(probe["special_tokens_mask"])
        ids = probe["input_ids"]
        window = min(limit for limit in limits if limit > 0) - marks - 2
        tokenizer.backend_tokenizer.no_truncation()
        tokenizer.backend_tokenizer.no_padding()
        self.subwords = Subwords(tokenizer.backend_tokenizer, ids[:first], ids[len(ids) - marks + first :], window)

    def __call__(self, windows: Sequence[list[int]]) -> list[Singles]:
        """Return each window's [subwords, layers, width] states."""
        with torch.no_grad():
            return [states.numpy() for states in self._window_states(windows)]

    def adopt(self, tuned: Mapping[str, NDArray[np.float16]]) -> None:
        """Replace some weights with tuned ones, and freeze the whole network."""
        weights = {name: torch.from_numpy(array) for name, array in tuned.items()}
        self.model.requires_grad_(False).load_state_dict(weights, strict=False)

    def top_weights(self, layers: int) -> dict[str, nn.Parameter]:
        """Unfreeze the highest layers that are read, and return their weights for tuning."""
        stacks = (m for m in self.model.modules() if isinstance(m, nn.ModuleList) and len(m) == self.source.layers[-1])
        stack = next(stacks, None)
        if stack is None:
            raise InputError("has no separate layers to tune. Use it frozen.", self.source.name)
        stack[-layers:].requires_grad_(True)
        return {name: weights for name, weights in self.model.named_parameters() if weights.requires_grad}

    def read_with_gradients(self, passages: Sequence[Passage]) -> list[Tensor]:
        """Return what `Encoder.read` does, as tensors through which a loss reaches the unfrozen weights."""
        layouts = list(map(self.subwords.layout, passages))
        outputs = iter(self._window_states([window for layout in layouts for window in layout.windows]))
        nothing = torch.zeros(0, len(self.source.layers), self.source.width)
        means = []
        for windows, rows, counts in layouts:
            table = torch.cat([nothing, *(next(outputs) for _ in windows)])
            owners = torch.from_numpy(np.repeat(np.arange(len(counts)), counts))
            sums = table.new_zeros(len(counts), *table.shape[1:]).index_add(0, owners, table[rows])
            means.append(sums / torch.from_numpy(counts.clip(1))[:, None, None])
        return means

    def _window_states(self, windows: Sequence[list[int]]) -> list[Tensor]:
        outputs: dict[int, Tensor] = {}
        for group in group_by_length(list(map(len, windows)), _BATCH):
            rows = [windows[index] for index in group]
            width = max(map(len, rows))
            ids = torch.tensor([row + [self._padding] * (width - len(row)) for row in rows], device=self.model.device)
            mask = (torch.arange(width) < torch.tensor(list(map(len, rows)))[:, None]).to(ids)
            with FasterProducts():
                layers = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
            for index, states in zip(group, states_of(layers, self.source).cpu(), strict=True):
                outputs[index] = states[: len(windows[index])]
        return [outputs[index] for index in range(len(windows))]


def states_of(layers: Sequence[Tensor], source: EncoderSource) -> Tensor:
    """Return the layers that are read, as normalised [windows, subwords, layers, width] states."""
    return functional.layer_norm(torch.stack([layers[number] for number in source.layers], 2), [source.width])
