"""The networks' fast path against torch's own."""

import numpy as np
import pytest
import torch
from helpers import sample

from fewtrees.features.products import FasterProducts
from fewtrees.networks.layers import BiLSTM
from fewtrees.networks.spec import BiLSTMSpec
from fewtrees.training.planning import plan_job
from fewtrees.training.recipes.recipe import load_recipe


@pytest.mark.parametrize(("width", "residual", "scale"), [(14, True, 1), (14, False, 1), (5, True, 1), (14, True, 30)])
def test_a_bilstm_infers_what_torch_computes(width, residual, scale):
    """Large inputs saturate the gates."""
    torch.manual_seed(0)
    layer = BiLSTM(BiLSTMSpec(reads=("word",), size=7, depth=3, dropout=0.5, residual=residual), width).eval()
    table, rows, lengths = scale * torch.randn(9, width), torch.randint(9, (5, 40)), torch.tensor([3, 40, 1, 17, 17])
    is_word = torch.arange(40) < lengths[:, None]
    with torch.no_grad():
        torch.testing.assert_close(layer.infer(table, rows, lengths)[is_word], layer(table[rows], lengths)[is_word])


def test_a_whole_network_scores_alike_on_both_paths():
    job = plan_job(sample()[:20], [], load_recipe("default"))
    network, batch = job.network(0).eval(), job.batcher(torch.device("cpu"))(sample()[15:25])
    with torch.no_grad():
        for weights in network.parameters():
            weights.normal_(0, 0.05)
        plain = network(batch).arcs()
    with torch.inference_mode():
        fast = network(batch).arcs()
    for row, n in enumerate(batch.lengths):
        np.testing.assert_allclose(fast[row, :n, : n + 1], plain[row, :n, : n + 1], atol=1e-3)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="This torch has no oneDNN.")
@pytest.mark.parametrize("shape", [(2, 5), (256,), (7, 41)])
@pytest.mark.parametrize("bias", [True, False])
def test_faster_products_are_torchs_own_and_keep_gradients(shape, bias, monkeypatch):
    monkeypatch.setattr("fewtrees.features.products._PREFER_ONEDNN", True)
    torch.manual_seed(0)
    layer, states = torch.nn.Linear(9, 4, bias), torch.randn(*shape, 18)[..., ::2]
    with FasterProducts():
        assert layer(states).requires_grad
        with torch.inference_mode():
            fast = layer(states)
    torch.testing.assert_close(fast, layer(states))
