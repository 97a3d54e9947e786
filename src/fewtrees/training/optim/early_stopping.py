"""What early stopping watches on the dev trees."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import torch

from fewtrees.features.batch import Batch
from fewtrees.features.vocabulary import UNKNOWN
from fewtrees.networks.joint import JointNetwork
from fewtrees.networks.spec import TransitionSpec
from fewtrees.training.losses.tasks import Task
from fewtrees.trees.edmonds import chu_liu_edmonds

EarlyStoppingMetric = Literal["loss", "errors"]


def dev_loss(
    watch: EarlyStoppingMetric, tasks: Mapping[str, Task], batches: list[Batch], network: JointNetwork
) -> float:
    """Return the dev loss per word of the tasks that follow the regime, or the share of wrong arcs."""
    words = sum(int(batch.lengths.sum()) for batch in batches)
    if watch == "errors":
        return sum(_wrong_arcs(network, batch) for batch in batches) / words
    return sum(float(task(network, b).total) for task in tasks.values() if not task.rule for b in batches) / words


def _wrong_arcs(network: JointNetwork, batch: Batch) -> int:
    """Parse a batch, and count the words whose known head or relation the network gets wrong."""
    if isinstance(network.spec.parser, TransitionSpec):
        return _wrong_transitions(network, batch)
    forward_pass = network(batch)
    tables = forward_pass.arcs().cpu().double().numpy()
    heads = torch.zeros_like(batch.heads)
    for row, n in enumerate(batch.lengths.tolist()):
        heads[row, :n] = torch.from_numpy(chu_liu_edmonds(tables[row, :n, : n + 1].copy()))
    arcs = torch.nonzero(batch.heads != UNKNOWN, as_tuple=True)
    is_wrong = heads[arcs] != batch.heads[arcs]
    if "deprel" in batch.labels:
        is_wrong |= forward_pass.relations(*arcs, heads[arcs]).argmax(1) != batch.labels["deprel"][arcs]
    return int(is_wrong.sum())


def _wrong_transitions(network: JointNetwork, batch: Batch) -> int:
    """Count the wrong arcs of a transition parser, which must not see the gold ones while it parses."""
    bare = replace(batch, heads=torch.full_like(batch.heads, UNKNOWN), labels={})
    heads, labels = batch.heads.cpu().numpy(), batch.labels.get("deprel", bare.heads).cpu().numpy()
    count = 0
    for row, derivation in enumerate(network(bare).derivations()):
        head, label = heads[row, : len(derivation.heads)], labels[row, : len(derivation.heads)]
        is_mislabelled = (head != 0) & (label != UNKNOWN) & (label != derivation.labels)
        count += int(((head != UNKNOWN) & ((head != derivation.heads) | is_mislabelled)).sum())
    return count
