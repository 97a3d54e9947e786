"""Training from start to finish: treebanks in, a model folder out."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from fewtrees.corpus.files import StrPath
from fewtrees.errors import InputError, warn
from fewtrees.pipeline.card import write_card
from fewtrees.pipeline.manifest import CHECKPOINT, check_destination, write_model
from fewtrees.pipeline.model import Model, load
from fewtrees.pipeline.parts import resolve_device
from fewtrees.render.progress import Reporter
from fewtrees.training.assembly import assemble
from fewtrees.training.chain_state import SavedChain
from fewtrees.training.chains import available_cores, run_chains
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.data import TrainingData, load_data
from fewtrees.training.job import Job, plan_job
from fewtrees.training.recipe import load_recipe


def train(
    treebank: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    dev: StrPath | None = None,
    recipe: StrPath = "default",
    settings: Mapping[str, object] | None = None,
    epochs: int | None = None,
    seed: int = 0,
    vectors: StrPath | None = None,
    resume: bool = False,
    skip_invalid: bool = False,
    trust_drafts: bool = False,
    threads: int | None = None,
    device: str = "cpu",
    encoding: str | None = None,
    progress: bool = True,
) -> Model:
    """Train on files or folders, save the model in the folder `output`, and return it.

    The arguments are those of `fewtrees train`. `settings` maps a recipe's dotted keys to values.
    """
    for name, value, least in (("epochs", epochs, 1), ("threads", threads, 1), ("seed", seed, 0)):
        if value is not None and not least <= value < 2**32:
            raise InputError(f"{name} is {value}. Make it between {least} and {2**32 - 1:,}.")
    folder, reporter, where = Path(output), Reporter(progress), resolve_device(device)
    check_destination(folder)
    chosen = load_recipe(recipe, settings)
    treebanks = [treebank] if isinstance(treebank, str | os.PathLike) else treebank
    data = load_data(
        treebanks, dev, encoding=encoding, skip_invalid=skip_invalid, trust_drafts=trust_drafts, say=reporter.say
    ).thinned(chosen.held_out)
    job = plan_job(data.train, data.dev, chosen, epochs, seed, vectors)
    run_job(job, data, Path(recipe).name, folder, resume, threads or available_cores(), where, reporter)
    return load(folder, device=device)


def run_job(
    job: Job,
    data: TrainingData,
    recipe_name: str,
    folder: Path,
    resume: bool,
    threads: int,
    device: torch.device,
    reporter: Reporter,
    cache: Path | None = None,
) -> None:
    checkpoint, count = Checkpoint(folder / CHECKPOINT), job.recipe.regime.chains
    with checkpoint.claimed():
        job = _open(checkpoint, job, resume)
        with reporter.bar(f"Training {count} chain{'s' * (count > 1)} for {job.epochs} epochs") as advance:
            run_chains(checkpoint.folder, count, threads, device.type, advance, cache)
        reporter.say("Training the segmenter, and calibrating confidence.")
        chains = [SavedChain(checkpoint.chain_path(number)) for number in range(count)]
        manifest, parts = assemble(job, chains, data, recipe_name, device)
        write_model(folder, manifest, parts.encode())
        write_card(folder, manifest)


def _open(checkpoint: Checkpoint, job: Job, resume: bool) -> Job:
    if resume and checkpoint.has_job():
        checkpoint.check_resumes(job)
        return checkpoint.job()
    if resume:
        warn("there is no checkpoint to resume, so training starts from the beginning.", checkpoint.folder.parent)
    elif checkpoint.has_job():
        warn("an unfinished training is replaced. --resume would have continued it.", checkpoint.folder.parent)
    checkpoint.start(job)
    return job
