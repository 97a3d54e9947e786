"""First weights as DyNet draws them, for reproducing papers that used it."""

import math

import torch
from torch import nn

from fewtrees.networks.inputs import Bag
from fewtrees.networks.spec import BAG_GAIN


@torch.no_grad()
def start_as_in_dynet(module: nn.Module) -> None:
    """LSTMs get Glorot's weights and a forget bias of 1. Embeddings get a length of about 1."""
    if isinstance(module, nn.LSTM | nn.LSTMCell):
        for name, weights in module.named_parameters():
            if name.startswith("weight"):
                nn.init.xavier_uniform_(weights)
            else:
                weights.zero_().chunk(4)[1].fill_(name.startswith("bias_ih"))
    elif isinstance(module, Bag | nn.Embedding):
        table, gain = (module.vectors, BAG_GAIN) if isinstance(module, Bag) else (module.weight, 1)
        bound = math.sqrt(3 / table.shape[1]) / gain
        table[1:].uniform_(-bound, bound)
