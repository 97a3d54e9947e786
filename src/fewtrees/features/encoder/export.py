"""Making an encoder for ONNX Runtime from the one in torch, in 8 bits where its states hardly change."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fewtrees.features.encoder import in_onnx
from fewtrees.features.encoder.eight_bit import round_layers
from fewtrees.features.encoder.in_onnx import EMBEDDED, STATES, OnnxEncoder
from fewtrees.features.encoder.in_torch import TorchEncoder, states_of
from fewtrees.features.encoder.source import EncoderSource, Passage
from fewtrees.features.tracing import trace

_CHECK = "Tá an madra ag rith abhaile, agus tá na páistí ina gcodladh ó 9 a chlog."
# These show 8-bit layers what values to expect.
_EXAMPLES = (
    "The old man said that his sister had gone to the market (twice!) before we came. Bu evde kim yaşıyor?",
    "Мы долго ждали поезда, но он не пришёл. 我们明天去河边。 ذهب الولد إلى البيت. Watoto wanacheza nje.",
)
# The largest error that is allowed, in states whose spread is 1. In 8 bits, XLM-R's is about 0.05.
_EIGHT_BIT_ERROR = 0.1
_PLAIN_ERROR = 0.005
_TABLE_ROWS = 10_000


class _FromEmbeddings(nn.Module):
    """An encoder's network, from [windows, subwords, size] embeddings to its states."""

    def __init__(self, model: Any, source: EncoderSource):
        super().__init__()
        # A copy whose layers can be replaced. It shares the original's weights.
        self.model = copy.deepcopy(model, {id(weights): weights for weights in model.parameters()})
        self.source = source

    def forward(self, embedded: Tensor) -> Tensor:
        return states_of(self.model(inputs_embeds=embedded, output_hidden_states=True).hidden_states, self.source)


@torch.no_grad()
def export_encoder(original: TorchEncoder) -> OnnxEncoder:
    """Return the encoder for ONNX Runtime. Raise a ValueError if its states are not those that torch gives."""
    subwords = original.subwords
    embed = original.model.get_input_embeddings()
    embeddings = np.empty(embed.weight.shape, np.float16)
    for ids in torch.arange(len(embeddings)).split(_TABLE_ROWS):
        torch.from_numpy(embeddings)[ids] = embed(ids).half()
    windows = [subwords.layout(Passage(text, [])).windows[0] for text in _EXAMPLES]
    noise = np.random.RandomState(0).randint(len(embeddings) // 4, size=min(62, subwords.window)).tolist()
    examples = [embed(torch.tensor([ids])) for ids in (subwords.opening + noise + subwords.closing, *windows)]
    checks = [subwords.layout(Passage(text, [])).windows[0] for text in (_CHECK, " ".join(_EXAMPLES * 10))]
    exact = original(checks)
    # A whole window is traced, since some architectures leave out the masks that a short text does not need.
    traced = embed(torch.tensor([checks[1]] * 2))
    for is_rounded in (True, False) if in_onnx.HAS_EIGHT_BIT else (False,):
        network = _FromEmbeddings(original.model, original.source)
        if is_rounded:
            round_layers(network, examples)
        # Layers may share weights, and the exporter takes each only once.
        tensors = dict(network.named_parameters()) | dict(network.named_buffers())
        weights = {name: tensors[name].numpy() for name in network.state_dict() if name in tensors}
        graph = trace(network, {EMBEDDED: traced}, [STATES], list(weights), {EMBEDDED: 2})
        used = {name for node in graph.graph.node for name in node.input}
        weights = {name: array for name, array in weights.items() if name in used}
        encoder = OnnxEncoder(original.source, subwords, graph, weights, embeddings)
        error = max((found - expected).std() for found, expected in zip(encoder(checks), exact, strict=True))
        if error < (_EIGHT_BIT_ERROR if is_rounded else _PLAIN_ERROR):
            return encoder
    raise ValueError("the graph's states differ from torch's")
