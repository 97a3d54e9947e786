"""The networks' faster paths against plain torch."""

import threading
from contextlib import nullcontext

import pytest
import torch
from helpers import sample

from fewtrees.features.encoder import products
from fewtrees.features.encoder.products import FasterProducts
from fewtrees.networks.side_by_side import second_thread
from fewtrees.training.losses.tasks import Task
from fewtrees.training.planning import plan_job
from fewtrees.training.recipes.recipe import load_recipe


def randomised(network):
    torch.manual_seed(0)
    with torch.no_grad():
        for weights in network.parameters():
            weights.normal_(0, 0.05)
    return network.eval()


def random_network():
    job = plan_job(sample()[:20], [], load_recipe("default"))
    return randomised(job.network(0)), job.batcher("cpu")(sample()[15:25])


def test_a_second_thread_changes_no_bit_of_a_gradient():
    (network, batch), gradients, threads = random_network(), [], set()
    network.layers["parser"].leftward[0].register_forward_hook(lambda *_: threads.add(threading.get_ident()))
    for block in (nullcontext(), second_thread(lambda: torch.set_num_threads(1))):
        network.train().zero_grad()
        torch.manual_seed(0)
        with block:
            Task({"tree_crf": 1, "tags": 1}, bfloat16=True)(network, batch).total.backward()
        gradients.append([own.grad for own in network.parameters() if own.grad is not None])
    assert len(threads) == 2
    assert all(torch.equal(*pair) for pair in zip(*gradients, strict=True))


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="This torch has no oneDNN.")
@pytest.mark.parametrize("shape", [(2, 5), (256,), (7, 41)])
@pytest.mark.parametrize("bias", [True, False])
def test_faster_products_are_torchs_own_and_keep_gradients(shape, bias, monkeypatch):
    monkeypatch.setattr("fewtrees.features.encoder.products._PREFER_ONEDNN", True)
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
