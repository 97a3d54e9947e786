"""First weights as DyNet draws them, for reproducing papers that used it."""

import math

import torch
from torch import nn

from fewtrees.networks.inputs import Bag
from fewtrees.networks.spec import BAG_GAIN


@torch.no_grad()
def start_as_in_dynet(module: nn.Module) -> None:
    """Draw a module's weights again. An LSTM gets Glorot's and a forget bias of 1, and embeddings a length near 1."""
    if isinstance(module, nn.LSTM | nn.LSTMCell):
        for name, weights in module.named_parameters():
            if name.startswith("weight"):
                nn.init.xavier_uniform_(weights)
            else:
                weights.zero_()
                # torch adds two biases, and the forget gate is the second of four.
                if name.startswith("bias_ih"):
                    weights.chunk(4)[1].fill_(1)
    elif isinstance(module, Bag | nn.Embedding):
        table = module.vectors if isinstance(module, Bag) else module.weight
        gain = BAG_GAIN if isinstance(module, Bag) else 1
        bound = math.sqrt(3 / table.shape[1]) / gain
        table[1:].uniform_(-bound, bound)
