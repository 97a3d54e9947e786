"""The update rules, through the real training loop, on a regression whose posterior has a closed form."""

import msgspec
import numpy as np
import pytest
import torch
from torch import nn

from fewtrees.training.loop import Chain, Loss, Phase, TaskBatch, TrainingPlan
from fewtrees.training.optim.updates import AdamSpec, MomentumSpec, PreconditionedSGLDSpec, SGLDSpec

# Independent copies of one regression run side by side, which gives many draws in few steps.
COPIES, POINTS, PRECISION = 3000, 60, 8.0

_random = np.random.default_rng(0)
# The last weight has no data, as an embedding that no batch touches.
INPUTS = np.column_stack([_random.normal(size=(POINTS, 2)) @ [[1.0, 0.3], [0.0, 0.5]], np.zeros(POINTS)])
TARGETS = INPUTS @ [1.5, -2.0, 0.0] + _random.normal(size=POINTS)
COVARIANCE = np.linalg.inv(INPUTS.T @ INPUTS + PRECISION * np.eye(3))
MEAN = COVARIANCE @ INPUTS.T @ TARGETS


def minibatches(epoch, random):
    parts = np.split(random.permutation(POINTS), [12, 30])
    batches = [(torch.tensor(INPUTS[part]).float(), torch.tensor(TARGETS[part]).float()) for part in parts]
    return [TaskBatch("fit", [batch]) for batch in batches]


class SquaredError:
    rule = None

    def weight_at(self, epochs):
        return 1

    def __call__(self, network, batch):
        inputs, targets = batch
        return Loss((network(inputs) - targets[:, None]).square().sum() / 2, len(targets))


def chain_through(phases, dev_loss=None):
    torch.manual_seed(0)
    phases = [msgspec.structs.replace(phase, prior_precision=PRECISION) for phase in phases]
    plan = TrainingPlan({"fit": SquaredError()}, {"points": minibatches}, phases, dev_loss)
    return Chain(nn.Linear(3, COPIES, bias=False), plan, 0)


def draws(rule, epochs=60, count=20):
    """The later half of the samples, in which a preconditioner has been frozen for some time."""
    phases = [Phase("burn-in", "points", 200, rule), Phase("samples", "points", epochs, rule, draws=count)]
    chain = chain_through(phases)
    steps = list(chain.run())
    assert (steps[-1].progress, list(chain.draws), len(chain.draws["samples"])) == (1, ["samples"], count)
    return torch.cat([weights["weight"] for weights in chain.draws["samples"][count // 2 :]]).double().numpy()


def test_a_clipped_step_is_as_long_as_the_limit_and_points_the_same_way():
    def first_step(clip):
        chain = chain_through([Phase("fit", "points", 1, SGLDSpec(0.002, temperature=0, clip=clip))])
        nn.init.zeros_(chain.network.weight)
        next(chain.run())
        return chain.network.weight.detach()

    free = first_step(0)
    torch.testing.assert_close(first_step(5), free / free.norm() * 5 * 0.002 / 2)
    torch.testing.assert_close(first_step(1e9), free)


def test_early_stopping_goes_back_to_the_best_epoch():
    losses, weights = iter([5, 3, 4, 2, 2, 6, 7, 0]), []

    def dev_loss(network):
        weights.append(network.weight.clone())
        return next(losses)

    chain = chain_through([Phase("fit", "points", 50, AdamSpec(0.1), patience=3)], dev_loss)
    assert sum(step.ends_epoch for step in chain.run()) == 7
    assert torch.equal(chain.network.weight, weights[3]) and not torch.equal(weights[3], weights[6])


@pytest.mark.parametrize("temperature", [1.0, 0.25])
@pytest.mark.parametrize("preconditioned", [False, True])
def test_samplers_recover_the_tempered_posterior(preconditioned, temperature):
    if preconditioned:
        rule = PreconditionedSGLDSpec(0.012, temperature, temperature < 1, damping=5, freeze_after=500)
    else:
        rule = SGLDSpec(0.001, temperature)
    samples = draws(rule, epochs=400 if preconditioned else 100)
    spread = np.sqrt(np.diag(COVARIANCE) * temperature)
    np.testing.assert_allclose((samples.mean(0) - MEAN) / spread, 0, atol=0.12)
    scale = np.outer(spread, spread)
    np.testing.assert_allclose(np.cov(samples.T) / scale, temperature * COVARIANCE / scale, atol=0.12)


@pytest.mark.parametrize("rule", [AdamSpec(0.01), SGLDSpec(0.002, temperature=0)])
def test_without_noise_they_find_the_mode(rule):
    samples = draws(rule)
    np.testing.assert_allclose(samples.mean(0), MEAN, atol=0.03)
    assert (samples.std(0) < 0.3 * np.sqrt(np.diag(COVARIANCE))).all()


def test_the_first_preconditioned_step_is_no_larger_than_later_ones():
    weight = nn.Parameter(torch.zeros(1))
    optimizer = PreconditionedSGLDSpec(0.02, temperature=0).build({1.0: [weight]}, 0)
    for step in (1, 2):
        weight.grad = torch.tensor([7.0])
        optimizer.step(0.02)
        assert weight.item() == pytest.approx(-0.01 * step, rel=1e-4)


@pytest.mark.parametrize(
    ("rule", "in_torch"),
    [
        (AdamSpec(0.1, 0.8, 0.95), lambda groups: torch.optim.Adam(groups, betas=(0.8, 0.95), weight_decay=2)),
        (AdamSpec(0.1, 0.8, 0.95, 0.3), lambda groups: torch.optim.AdamW(groups, betas=(0.8, 0.95), weight_decay=0.3)),
        (MomentumSpec(0.1, 0.8), lambda groups: torch.optim.SGD(groups, momentum=0.8, weight_decay=2)),
    ],
)
def test_the_rules_that_torch_has_take_its_steps_at_each_pace(rule, in_torch):
    torch.manual_seed(0)
    start = torch.randn(2, 5)
    ours, theirs = ([nn.Parameter(row.clone()) for row in start] for _ in range(2))
    optimizer = rule.build({1.0: ours[:1], 0.5: ours[1:]}, 2)
    reference = in_torch([{"params": theirs[:1], "lr": 0.1}, {"params": theirs[1:], "lr": 0.05}])
    for step, gradients in enumerate(torch.randn(4, 2, 5)):
        for weights in (ours, theirs):
            weights[0].grad = gradients[0].clone()
            weights[1].grad = gradients[1].clone() if step % 2 else None
        optimizer.step(0.1)
        reference.step()
        torch.testing.assert_close(ours, theirs)
