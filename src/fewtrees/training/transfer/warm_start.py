"""Starting chains from an earlier model's samples, in networks that have grown new words and labels."""

import numpy as np
import torch

from fewtrees.model.storage.parser_files import StoredParser
from fewtrees.networks.graph import GraphParser
from fewtrees.networks.joint import JointNetwork
from fewtrees.networks.scores import StoredWeights
from fewtrees.networks.transition import TransitionParser
from fewtrees.training.chain_state import save_chain
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.job import Job
from fewtrees.training.loop import Chain, TrainingPlan

_LABEL_SCORERS = {"upos": "taggers.upos.", "deprel": "parser.relations.labels."}


def start_chains(job: Job, origin: StoredParser, checkpoint: Checkpoint) -> None:
    """Store each chain that has not begun with one of the origin's samples as its weights and its prior's centre."""
    for number in range(job.recipe.regime.chains):
        if not (path := checkpoint.chain_path(number)).exists():
            with torch.random.fork_rng(devices=[]):
                network = grown(job.network(number), origin, origin.samples[number % len(origin.samples)], job.items)
            chain = Chain[JointNetwork, None](network, TrainingPlan({}, {}, []), job.chain_seed(number))
            # What the earlier model has learned is this one's prior.
            chain.centre = {name: weights.clone() for name, weights in network.state_dict().items()}
            save_chain(chain, path)


def grown(
    network: JointNetwork, origin: StoredParser, sample: StoredWeights, items: dict[str, list[str]]
) -> JointNetwork:
    """Copy a sample's weights into a network that may have more words and labels, and return the network.

    New items are numbered after the old, so each old tensor fills a corner of the new one.
    """
    weights = network.state_dict()
    rows = _action_rows(network, origin)
    known = origin.tables.vocabularies
    # A starter's labels are dropped where the treebank has another scheme.
    foreign = tuple(part for column, part in _LABEL_SCORERS.items() if not _extends(items, known, column))
    for name, old in sample.items():
        if name not in weights or name.startswith(foreign):
            continue
        if rows is not None and name.startswith("parser.output."):
            weights[name][rows] = torch.from_numpy(old).float()
        else:
            weights[name][tuple(map(slice, old.shape))] = torch.from_numpy(old).float()
    if isinstance(network.parser, GraphParser) and _extends(items, known, "deprel"):
        for number, relation in enumerate(items.get("deprel", ())):
            plain = relation.partition(":")[0]
            if relation not in known["deprel"] and plain in known["deprel"]:
                network.parser.relations.labels.copy_label(known["deprel"].index(plain), number)
    return network


def _extends(items: dict[str, list[str]], known: dict[str, list[str]], column: str) -> bool:
    """Return whether the column's new vocabulary starts with all of its known one."""
    return column in known and items.get(column, [])[: len(known[column])] == known[column]


def _action_rows(network: JointNetwork, origin: StoredParser) -> torch.Tensor | None:
    """Return the rows that a transition parser's old actions have among its new ones, or None for a graph parser.

    Actions are grouped by move, so new ones come between the old.
    """
    if not isinstance(network.parser, TransitionParser):
        return None
    known, actions = origin.tables.vocabularies, network.parser.actions
    tags, labels = (len(known.get(column, [""])) for column in (network.spec.shift_column or "", "deprel"))
    old = type(actions)(tags, labels, actions.may_swap)
    return torch.from_numpy(np.searchsorted(actions.moves, old.moves) + old.values)
