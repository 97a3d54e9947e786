"""Tasks, each a weighted mix of losses, and the losses on labels and on the adversary.

Every loss is a sum, never a mean: a mean over words would silently change the sampler's temperature.
"""

from collections.abc import Callable
from itertools import product
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

from fewtrees.features.batch import Batch
from fewtrees.features.encoder.products import bfloat16_products
from fewtrees.features.vocabulary import UNKNOWN
from fewtrees.networks.joint import ForwardPass, JointNetwork
from fewtrees.training.loop import Loss
from fewtrees.training.losses.transitions import transition_loss
from fewtrees.training.losses.trees import head_softmax_loss, tree_crf_loss, tree_hinge_loss
from fewtrees.training.optim.updates import RuleSpec
from fewtrees.utils.settings import NonNegative, Positive, Settings

GraphLoss = Literal["tree_crf", "tree_hinge", "head_softmax", "relation_softmax", "relation_hinge"]
LossName = Literal[GraphLoss, "transitions", "tags", "auxiliary", "adversary"]


class Task(Settings, frozen=True):
    """Weighted losses that share one pass and one update."""

    losses: dict[LossName, NonNegative]
    # Without a rule of its own, a task follows the regime's, with its prior and its noise.
    rule: RuleSpec | None = None
    # What its steps are multiplied by. Under plain gradient descent, that is the weight on its loss.
    weight: Positive = 1.0
    # The weight rises from nothing over this many epochs.
    ramp: NonNegative = 0.0
    # On each batch, tasks take their turns in rising order, and at random within one order.
    order: int = 0
    # Blank the UPOS input when tagging, so that a tagger cannot just copy its answer.
    hide_tags: bool = True
    # Multiply large matrices in 16 bits, where the processor is made for that.
    bfloat16: bool = False

    def weight_at(self, epochs: float) -> float:
        """Return what this task's steps are multiplied by, after so many epochs."""
        return self.weight * min(epochs / self.ramp, 1) if self.ramp else self.weight

    def __call__(self, network: JointNetwork, batch: Batch) -> Loss:
        parsing = network(batch)
        tagging = parsing.without_tags() if self.hide_tags else parsing
        total = torch.zeros((), device=batch.lengths.device)
        with bfloat16_products(self.bfloat16):
            for name, weight in self.losses.items():
                if weight:
                    total = total + weight * _LOSSES[name](parsing, tagging)
        return Loss(total, int(batch.lengths.sum()))


def softmax_loss(scores: Tensor, labels: Tensor) -> Tensor:
    """Return the summed cross-entropy of [..., labels] scores against [...] labels. An unknown label costs nothing."""
    return functional.cross_entropy(scores.flatten(0, -2), labels.flatten(), ignore_index=UNKNOWN, reduction="sum")


def hinge_loss(scores: Tensor, labels: Tensor) -> Tensor:
    """Return how far each right label falls short of beating every other by 1, summed over [M, labels] scores."""
    scores, labels = scores[labels != UNKNOWN], labels[labels != UNKNOWN, None]
    costs = torch.ones_like(scores).scatter_(1, labels, 0)
    return (scores + costs).amax(1).sum() - scores.gather(1, labels).sum()


def _on_arcs(loss: Callable[[Tensor, Tensor, Tensor], Tensor]) -> Callable[[ForwardPass, ForwardPass], Tensor]:
    """Adapt a loss on arc scores, heads and lengths to the form that `_LOSSES` holds."""
    return lambda parsing, _: loss(parsing.arcs(), parsing.batch.heads, parsing.batch.lengths)


def _on_relations(loss: Callable[[Tensor, Tensor], Tensor]) -> Callable[[ForwardPass, ForwardPass], Tensor | float]:
    """Adapt a loss on labels to the form that `_LOSSES` holds. It is taken on the relations of the gold arcs."""

    def on_gold_arcs(parsing: ForwardPass, _: ForwardPass) -> Tensor | float:
        batch = parsing.batch
        arcs = torch.nonzero(batch.heads != UNKNOWN, as_tuple=True)
        if "deprel" not in batch.labels or not len(arcs[0]):
            return 0.0
        return loss(parsing.relations(arcs[0], arcs[1], batch.heads[arcs]), batch.labels["deprel"][arcs])

    return on_gold_arcs


def _tags(_: ForwardPass, tagging: ForwardPass) -> Tensor | float:
    """Return the loss of every column that has a tagger."""
    columns = [column for column in tagging.network.columns if column in tagging.network.taggers]
    return sum(softmax_loss(tagging.tags(column), tagging.batch.labels[column]) for column in columns)


def _auxiliary(_: ForwardPass, tagging: ForwardPass) -> Tensor | float:
    """Return the loss of the auxiliary tagger, or 0 if there is none or the batch lacks its column."""
    spec = tagging.network.spec.auxiliary
    labels = tagging.batch.labels
    if not (spec and spec.column in labels):
        return 0.0
    return softmax_loss(tagging.with_private_inputs().auxiliary_tags(), labels[spec.column])


def _adversary(parsing: ForwardPass, tagging: ForwardPass) -> Tensor | float:
    """Return the discriminator's loss at telling the parser's pass from the tagger's."""
    is_word = parsing.batch.is_word()
    guesses = _task_guesses(parsing.network, parsing.batch, hide_tags=tagging is not parsing)
    return sum(softmax_loss(scores, torch.where(is_word, task, UNKNOWN)) for task, scores in enumerate(guesses))


def discriminator_accuracy(adversary: Task, batches: list[Batch], network: JointNetwork) -> float:
    """Return how often the discriminator names the right task. At a half, the shared layer gives nothing away."""
    hits = [
        scores.argmax(-1)[batch.is_word()] == task
        for batch in batches
        for task, scores in enumerate(_task_guesses(network, batch, adversary.hide_tags))
    ]
    return float(torch.cat(hits).float().mean())


def _task_guesses(network: JointNetwork, batch: Batch, hide_tags: bool) -> list[Tensor]:
    """Return the discriminator's [B, N, 2] scores on the parser's pass, and on the tagger's."""
    spec = network.spec.discriminator
    assert spec
    parsing = network(batch)
    tagging = parsing.without_tags() if hide_tags else parsing
    passes = parsing, tagging.with_private_inputs()
    # The adversary trains the layers that it reads, and nothing below them: embeddings serve private layers too.
    with torch.no_grad():
        for forward_pass, name in product(passes, spec.reads):
            forward_pass.states(getattr(network.spec.layers.get(name), "reads", (name,)))
    return [network.discriminator(forward_pass.states(spec.reads)) for forward_pass in passes]


# Each is given the pass that the parser sees, and the one that the taggers see.
_LOSSES: dict[LossName, Callable[[ForwardPass, ForwardPass], Tensor | float]] = {
    "tree_crf": _on_arcs(tree_crf_loss),
    "tree_hinge": _on_arcs(tree_hinge_loss),
    "head_softmax": _on_arcs(head_softmax_loss),
    "relation_softmax": _on_relations(softmax_loss),
    "relation_hinge": _on_relations(hinge_loss),
    "transitions": lambda parsing, _: transition_loss(parsing),
    "tags": _tags,
    "auxiliary": _auxiliary,
    "adversary": _adversary,
}
