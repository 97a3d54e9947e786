"""Starting chains from an earlier model's samples, in networks that have grown new words and labels."""

import numpy as np
import torch

from fewtrees.networks.joint import JointNetwork, Weights
from fewtrees.networks.transition import TransitionParser
from fewtrees.pipeline.parser import Parser
from fewtrees.training.chain_state import save_chain
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.job import Job
from fewtrees.training.loop import Chain, TrainingPlan


def start_chains(job: Job, origin: Parser, checkpoint: Checkpoint) -> None:
    for number in range(job.recipe.regime.chains):
        if not (path := checkpoint.chain_path(number)).exists():
            with torch.random.fork_rng(devices=[]):
                network = grown(job.network(number), origin, origin.samples[number % len(origin.samples)])
            save_chain(Chain(network, TrainingPlan({}, {}, []), job.chain_seed(number)), path)


def grown(network: JointNetwork, origin: Parser, sample: Weights) -> JointNetwork:
    """New items are numbered after the old, so each old tensor fills a corner of the new one."""
    weights, rows = network.state_dict(), _action_rows(network, origin)
    for name, old in sample.items():
        if rows is not None and name.startswith("parser.output."):
            weights[name][rows] = old.float()
        else:
            weights[name][tuple(map(slice, old.shape))] = old.float()
    return network


def _action_rows(network: JointNetwork, origin: Parser) -> torch.Tensor | None:
    """A transition parser's actions are grouped by move, so new ones come between the old."""
    if not isinstance(network.parser, TransitionParser):
        return None
    known, actions = origin.tables.vocabularies, network.parser.actions
    tags, labels = (len(known.get(column, [""])) for column in (network.spec.shift_column or "", "deprel"))
    old = type(actions)(tags, labels, actions.may_swap)
    return torch.from_numpy(np.searchsorted(actions.moves, old.moves) + old.values)
