"""The checkpoint folder inside a model's: the job, and the latest state of each chain."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import msgspec
import safetensors.torch
import torch

from fewtrees.corpus.files import write_bytes
from fewtrees.errors import InputError
from fewtrees.networks.joint import Weights
from fewtrees.pipeline.parts import grouped
from fewtrees.training.job import FORMAT, Job
from fewtrees.training.loop import Chain

_START_AFRESH = "Train without --resume to start afresh."


class Checkpoint:
    def __init__(self, folder: Path):
        self.folder = folder
        self._job_path = folder / "job.json"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other trainings out. The folder is removed if the block ends well."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(self.folder / "lock").acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(
                "another training is writing here. Wait, or choose another -o.", self.folder.parent
            ) from None
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}. Choose another -o.", self.folder.parent) from None
        with lock:
            yield
        shutil.rmtree(self.folder)

    def has_job(self) -> bool:
        return self._job_path.exists()

    def start(self, job: Job) -> None:
        for path in self.folder.glob("chain-*.safetensors"):
            path.unlink()
        write_bytes(self._job_path, msgspec.json.encode(job))

    def check_resumes(self, job: Job) -> None:
        stored = self.job()
        for field, name in (("sentences", "data"), ("recipe", "recipe"), ("seed", "seed"), ("epochs", "epochs")):
            if getattr(stored, field) != getattr(job, field):
                remedy = f"Repeat the first command exactly. {_START_AFRESH}"
                raise InputError(f"the checkpoint differs from this training in its {name}. {remedy}", self.folder)

    def job(self) -> Job:
        try:
            content = msgspec.json.decode(self._job_path.read_bytes(), type=dict)
            if content.get("format") != FORMAT:
                raise InputError(f"the checkpoint is from a newer fewtrees. Upgrade. {_START_AFRESH}", self.folder)
            return msgspec.convert(content, Job)
        except (msgspec.MsgspecError, UnicodeError) as error:
            raise InputError(f"the checkpoint is damaged: {error}. {_START_AFRESH}", self._job_path) from None

    def save(self, number: int, chain: Chain[Any, Any]) -> None:
        groups = {"position": {"epoch": torch.tensor(chain.epoch)}, "network": chain.network.state_dict()}
        groups |= {f"optimizer/{index}": state for index, state in chain.optimizer.state_dict()["state"].items()}
        groups |= {f"{phase}/{i}": draw for phase, draws in chain.draws.items() for i, draw in enumerate(draws)}
        tensors = {f"{group}/{name}": value.cpu() for group, part in groups.items() for name, value in part.items()}
        write_bytes(self._chain_path(number), safetensors.torch.save(tensors))

    def restore(self, number: int, chain: Chain[Any, Any]) -> None:
        if not self._chain_path(number).exists():
            return
        groups = self._groups(number)
        chain.restore(int(groups["position"]["epoch"]))
        chain.network.load_state_dict(groups["network"])
        states = dict(enumerate(_numbered(groups, "optimizer")))
        chain.optimizer.load_state_dict(chain.optimizer.state_dict() | {"state": states})
        chain.draws = {phase: _numbered(groups, phase) for phase in chain.draws}

    def draws(self, number: int, phase: str) -> list[Weights]:
        return _numbered(self._groups(number), phase)

    def _groups(self, number: int) -> dict[str, Weights]:
        try:
            return grouped(safetensors.torch.load(self._chain_path(number).read_bytes()))
        except safetensors.SafetensorError as error:
            raise InputError(f"the checkpoint is damaged: {error}. {_START_AFRESH}", self._chain_path(number)) from None

    def _chain_path(self, number: int) -> Path:
        return self.folder / f"chain-{number}.safetensors"


def _numbered(groups: dict[str, Weights], kind: str) -> list[Weights]:
    return [groups[f"{kind}/{index}"] for index in range(sum(name.startswith(f"{kind}/") for name in groups))]
