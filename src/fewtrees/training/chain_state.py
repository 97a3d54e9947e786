"""A chain between two epochs, as one safetensors file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from fewtrees.errors import InputError
from fewtrees.model.storage.model_files import grouped
from fewtrees.networks.joint import Weights
from fewtrees.training.loop import Chain
from fewtrees.utils.files import write_bytes


def save_chain(chain: Chain[Any, Any], path: Path) -> None:
    """Write all that a chain needs to go on: its weights, its optimizers' states, its samples and its logs."""
    groups = {"position": {"epoch": torch.tensor(chain.epoch)}, "network": chain.network.state_dict()}
    groups |= {"best": chain.best, "mean": chain.mean, "centre": chain.centre}
    groups["dev"] = {phase: torch.tensor(losses, dtype=torch.double) for phase, losses in chain.dev_losses.items()}
    groups["logs"] = {name: torch.tensor(values, dtype=torch.double) for name, values in chain.logs.items()}
    for number, task in enumerate(chain.plan.tasks):
        states = chain.optimizers[task].states if task in chain.optimizers else {}
        groups |= {f"optimizer/{number}/{index}": state for index, state in states.items()}
    groups |= {f"draws/{phase}/{i}": draw for phase, draws in chain.draws.items() for i, draw in enumerate(draws)}
    tensors = {f"{group}/{name}": value.cpu() for group, part in groups.items() for name, value in part.items()}
    write_bytes(path, safetensors.torch.save(tensors))


class SavedChain:
    """A chain as `save_chain` wrote it."""

    def __init__(self, path: Path):
        try:
            self._groups = grouped(safetensors.torch.load(path.read_bytes()))
        except safetensors.SafetensorError as error:
            raise InputError(f"the checkpoint is damaged: {error}. Delete this file, and run again.", path) from None

    def restore(self, chain: Chain[Any, Any]) -> None:
        """Put the saved state into a new chain that has the same plan."""
        chain.epoch = int(self._groups["position"]["epoch"])
        chain.network.load_state_dict(self._groups["network"])
        chain.best = self._groups.get("best", {})
        chain.mean = self._groups.get("mean", {})
        chain.dev_losses = self.dev_losses()
        chain.logs = self.logs()
        device = next(chain.network.parameters()).device
        chain.centre = {name: weights.to(device) for name, weights in self._groups.get("centre", {}).items()}
        chain.draws = {phase.name: draws for phase in chain.plan.phases if (draws := self.draws(phase.name))}
        for number, task in enumerate(chain.plan.tasks):
            for index, state in self._numbered(f"optimizer/{number}/").items():
                chain.optimizer(task).states[index] = {name: value.to(device) for name, value in state.items()}

    def draws(self, phase: str) -> list[Weights]:
        """Return the samples that the chain drew in this phase, in order."""
        return [weights for _, weights in sorted(self._numbered(f"draws/{phase}/").items())]

    def last_weights(self) -> Weights:
        """Return the network's weights as they were when it was saved, in 16 bits as a model stores them."""
        return {name: value.half() for name, value in self._groups["network"].items()}

    def dev_losses(self) -> dict[str, list[float]]:
        return {phase: losses.tolist() for phase, losses in self._groups.get("dev", {}).items()}

    def logs(self) -> dict[str, list[float]]:
        return {name: values.tolist() for name, values in self._groups.get("logs", {}).items()}

    def _numbered(self, prefix: str) -> Mapping[int, Weights]:
        """Return the groups of tensors whose names are this prefix and a number, keyed by that number."""
        return {
            int(name.removeprefix(prefix)): group for name, group in self._groups.items() if name.startswith(prefix)
        }
