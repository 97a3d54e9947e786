"""Training from start to finish: treebanks in, a model folder out."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
import torch

from fewtrees import __version__
from fewtrees.corpus.files import StrPath
from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, count_words
from fewtrees.errors import InputError, warn
from fewtrees.pipeline.lemmas import collect_lemmas
from fewtrees.pipeline.manifest import CHECKPOINT, HeldOutScores, Manifest, check_destination, write_model
from fewtrees.pipeline.model import Model, load
from fewtrees.pipeline.parts import Parser, ParserTables, Parts, resolve_device
from fewtrees.render.progress import Reporter
from fewtrees.training.chains import available_cores, run_chains
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.data import TrainingData, crossing_share, load_data, root_relation
from fewtrees.training.held_out import calibrate, measure, thinned
from fewtrees.training.job import Job, plan_job
from fewtrees.training.recipe import load_recipe
from fewtrees.training.regime import FINAL, TRIAL, average, interleave
from fewtrees.training.segmentation import train_segmenter


def train(
    treebank: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    dev: StrPath | None = None,
    recipe: StrPath = "default",
    settings: Mapping[str, object] | None = None,
    epochs: int | None = None,
    seed: int = 0,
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
        if value is not None and value < least:
            raise InputError(f"{name} is {value}. Make it at least {least}.")
    folder, reporter, where = Path(output), Reporter(progress), resolve_device(device)
    check_destination(folder)
    chosen = load_recipe(recipe, settings)
    treebanks = [treebank] if isinstance(treebank, str | os.PathLike) else treebank
    data = load_data(
        treebanks, dev, encoding=encoding, skip_invalid=skip_invalid, trust_drafts=trust_drafts, say=reporter.say
    )
    dev_trees = thinned(data.dev, chosen.held_out)
    job = plan_job(data.train, chosen, epochs, seed, hold_out=not dev_trees)
    checkpoint = Checkpoint(folder / CHECKPOINT)
    with checkpoint.claimed():
        job = _open(checkpoint, job, resume)
        chains = chosen.regime.chains
        with reporter.bar(f"Training {chains} chains for {job.epochs} epochs") as advance:
            run_chains(checkpoint.folder, chains, threads or available_cores(), where.type, advance)
        reporter.say("Training the segmenter, and calibrating confidence.")
        with _one_thread():
            parts, scores = _assemble(checkpoint, job, data.train, dev_trees, where)
        write_model(folder, _manifest(Path(recipe).name, job, data, parts, scores), parts.encode())
    return load(folder, device=device)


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


def _assemble(
    checkpoint: Checkpoint, job: Job, sentences: list[Sentence], dev: list[Sentence], device: torch.device
) -> tuple[Parts, HeldOutScores | None]:
    """Sentences held out of training are judged by a twin of the model, made before they joined in."""
    recipe = job.recipe
    decoder = recipe.decoding.decoder
    if decoder == "auto":
        decoder = "chu-liu-edmonds" if crossing_share(sentences) > recipe.decoding.crossing_share else "eisner"

    def parser_from(phase: str, known: list[Sentence]) -> Parser:
        chains = [checkpoint.draws(number, phase) for number in range(recipe.regime.chains)]
        temperature, root = recipe.decoding.temperature, root_relation(sentences)
        tables = ParserTables(recipe.network, decoder, temperature, root, job.vocabularies, collect_lemmas(known))
        return Parser(tables, interleave(chains), average(chains[0]))

    parser, segmenter = parser_from(FINAL, sentences), train_segmenter(sentences, recipe.segmenter)
    gold, judged_parser, judged_segmenter = dev, parser, segmenter
    if job.held_out:
        gold, seen = job.split(sentences)
        judged_parser, judged_segmenter = parser_from(TRIAL, seen), train_segmenter(seen, recipe.segmenter)
    calibrators = calibrate(judged_parser, gold, count_words(sentences), device)
    scores = measure(judged_parser, judged_segmenter, gold, bool(job.held_out), device) if gold else None
    return Parts(segmenter, parser, calibrators), scores


def _manifest(recipe_name: str, job: Job, data: TrainingData, parts: Parts, scores: HeldOutScores | None) -> Manifest:
    return Manifest(
        written_by=f"fewtrees {__version__}",
        recipe_name=recipe_name,
        recipe=msgspec.to_builtins(job.recipe),
        seed=job.seed,
        epochs=job.epochs,
        samples=len(parts.parser.samples),
        decoder=parts.parser.tables.decoder,
        columns=[*(column for column in TAG_COLUMNS if column in job.vocabularies), "arc"],
        trained_on=data.sources,
        held_out=scores,
    )


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums depend on the number of threads, and the model must not."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
