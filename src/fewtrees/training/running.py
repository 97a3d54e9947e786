"""A job carried out in a model's folder, from its checkpoint to its manifest."""

import os
from dataclasses import dataclass
from pathlib import Path

import msgspec
import torch

from fewtrees.errors import warn
from fewtrees.pipeline.card import write_card
from fewtrees.pipeline.manifest import CHECKPOINT, Source, write_model
from fewtrees.render.progress import Reporter
from fewtrees.training.assembly import assemble, one_thread
from fewtrees.training.chain_state import SavedChain
from fewtrees.training.chains import run_chains
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.continuing import start_chains
from fewtrees.training.data import TrainingData
from fewtrees.training.encoding import prepare_states
from fewtrees.training.job import Job
from fewtrees.training.resources import Resources


@dataclass(frozen=True)
class Runner:
    """`cache` keeps chains for other trainings that begin alike."""

    threads: int
    device: torch.device
    reporter: Reporter
    resume: bool = False
    cache: Path | None = None

    def run(self, job: Job, data: TrainingData, resources: Resources, recipe_name: str, folder: Path) -> None:
        checkpoint, count = Checkpoint(folder / CHECKPOINT), job.recipe.regime.chains
        with checkpoint.claimed():
            job = self._open(checkpoint, job)
            if resources.encoder:
                with one_thread():
                    prepare_states(job, resources.encoder, checkpoint, self.device, self.reporter)
            if resources.origin:
                start_chains(job, resources.origin, checkpoint)
            with self.reporter.bar(f"Training {count} chain{'s' * (count > 1)} for {job.epochs} epochs") as advance:
                run_chains(checkpoint.folder, count, self.threads, self.device.type, advance, self.cache)
            self.reporter.say("Training the segmenter, and calibrating confidence.")
            chains = [SavedChain(checkpoint.chain_path(number)) for number in range(count)]
            manifest, parts = assemble(job, chains, data, resources, recipe_name, self.device)
            sources = [_seen_from(folder, source) for source in manifest.trained_on]
            write_model(folder, msgspec.structs.replace(manifest, trained_on=sources), parts.encode())
            write_card(folder, manifest)

    def _open(self, checkpoint: Checkpoint, job: Job) -> Job:
        folder = checkpoint.folder.parent
        if self.resume and checkpoint.has_job():
            checkpoint.check_resumes(job)
            return checkpoint.job()
        if self.resume:
            warn("there is no checkpoint to resume, so training starts from the beginning.", folder)
        elif checkpoint.has_job():
            warn("an unfinished training is replaced. --resume would have continued it.", folder)
        checkpoint.start(job)
        return job


def _seen_from(folder: Path, source: Source) -> Source:
    """A path through the top of the disk would tell whoever is given the model where its owner keeps things."""
    near = source.path and set(folder.resolve().parents[:-1]) & set(Path(source.path).parents)
    path = Path(os.path.relpath(source.path, folder.resolve())).as_posix() if source.path and near else None
    return msgspec.structs.replace(source, path=path if path and path.isprintable() else None)
