"""The networks' fast path against torch's own."""

import numpy as np
import pytest
import torch
from helpers import sample

from fewtrees.features import products
from fewtrees.features.eight_bit import EightBitLinear
from fewtrees.features.products import FasterProducts
from fewtrees.networks.layers import BiLSTM
from fewtrees.networks.spec import BiLSTMSpec
from fewtrees.training.losses.tasks import Task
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


def random_network():
    job = plan_job(sample()[:20], [], load_recipe("default"))
    network = job.network(0).eval()
    with torch.no_grad():
        for weights in network.parameters():
            weights.normal_(0, 0.05)
    return network, job.batcher(torch.device("cpu"))(sample()[15:25])


def test_a_whole_network_scores_alike_on_both_paths():
    network, batch = random_network()
    with torch.no_grad():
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


@pytest.mark.skipif(not products._HAS_BFLOAT16, reason="This processor has no 16-bit products.")
def test_16_bits_change_a_gradient_only_a_little():
    network, batch = random_network()
    gradients = []
    for bfloat16 in (False, True):
        network.zero_grad()
        Task({"tree_crf": 1, "relation_softmax": 1, "tags": 1}, bfloat16=bfloat16)(network, batch).total.backward()
        gradients.append([own.grad for own in network.parameters() if own.grad is not None and own.grad.norm() > 0.01])
    assert 0 < max((rough - exact).norm() / exact.norm() for exact, rough in zip(*gradients, strict=True)) < 0.1


def test_8_bit_products_bear_with_an_outlying_channel_and_ignore_the_other_rows():
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(64, 24).requires_grad_(False), torch.randn(90, 64)
    rows[:, 5] = 200 + 20 * rows[:, 5]
    rounded, exact = EightBitLinear(layer.weight, layer.bias, rows[:50]), layer(rows[50:])
    assert 0 < (rounded(rows[50:]) - exact).std() < 0.02 * (exact - exact.mean(0)).std()
    assert torch.equal(rounded(rows[50:])[3:5], rounded(rows[53:55]))
