"""Carrying out one run: train, parse each test, and write the result."""

import shutil
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from fewtrees.corpus.formats.conllu import read
from fewtrees.corpus.sentence import Word, count_words, stretches
from fewtrees.experiments.grid import Run, Test, Treebank
from fewtrees.experiments.provenance import current_commit, probe_run, source_digest
from fewtrees.experiments.results import Result, TestResult, fingerprint, write_result
from fewtrees.metrics.evaluation import evaluate, las_tally
from fewtrees.model.model import Model, load
from fewtrees.networks.devices import resolve_device
from fewtrees.training.data.treebanks import TrainingData, load_data
from fewtrees.training.options import RunOptions
from fewtrees.training.trainer import Trainer
from fewtrees.utils.threads import use_threads


def carry_out(run: Run, folder: Path, work: Path, device: str) -> None:
    """Train and test the run, and write its result into `folder`.

    Chains are kept in `work`, where other runs find them. The model is deleted once it is scored.
    """
    use_threads(1)
    commit = current_commit()
    run_folder = work / "models" / f"{fingerprint(run)}-{source_digest()}" / run.name
    chains = work / "chains" / source_digest()
    chains.mkdir(exist_ok=True)
    options = RunOptions(
        epochs=run.epochs, seed=run.seed, threads=1, device=resolve_device(device), resume=True, cache=chains
    )
    data = _load(run.treebank, options)
    probes = probe_run(run)
    model_folders = []
    for number, recipe in enumerate([run.recipe, *run.voters]):
        model_folders.append(run_folder / str(number))
        Trainer(recipe, run.row, run.sources, options).train(data, model_folders[-1])
    model = load(model_folders[0], voters=model_folders[1:], device=device)
    manifest = model.manifest
    result = Result(
        fingerprint=fingerprint(run),
        commit=commit,
        probes=probes,
        training_words=count_words(data.train),
        dev_losses=manifest.dev_losses,
        dev_las=manifest.held_out.given_words["LAS"] if manifest.held_out and not run.voters else None,
        tests={name: _score(model, test) for name, test in run.tests.items()},
        parameters=manifest.parameters,
        logs=manifest.logs,
    )
    write_result(result, run, folder)
    shutil.rmtree(run_folder)


def _load(treebank: Treebank, options: RunOptions) -> TrainingData:
    """Read the treebank, cut to its `words` in equal parts from each source."""
    if treebank.words is None:
        return load_data(treebank.train, treebank.dev, options)
    parts = [load_data([source], treebank.dev, options) for source in treebank.train]
    words_each = treebank.words // len(parts)
    train = [sentence for part in parts for sentence in next(stretches(part.train, words_each))]
    dev = parts[0].dev if treebank.dev else [sentence for part in parts for sentence in part.dev]
    return replace(parts[0], train=train, dev=dev)


def _score(model: Model, test: Test) -> TestResult:
    gold = list(read(test.gold))
    started = time.process_time()
    parsed = list(model.parse_files(test.input or test.gold, keep=test.keep))
    seconds = time.process_time() - started
    gold_words = [word for sentence in gold for word in sentence.words]
    parsed_words = [word for sentence in parsed for word in sentence.words]
    pairs = list(zip(gold_words, parsed_words, strict=False))
    is_aligned = test.input == test.gold
    evaluation = evaluate(gold, parsed, punctuation=test.punctuation)
    right, in_gold, in_system = las_tally(gold, parsed, test.punctuation).T.tolist()
    calibration = evaluation.calibration.get("ArcProb")
    return TestResult(
        scores={name: round(score.f1, 5) for name, score in evaluation.metrics.items()},
        calibration_error=round(calibration.error, 4) if calibration else None,
        counts=(right, in_gold, in_system),
        right_arcs=_bits(_arc(wanted) == _arc(found) for wanted, found in pairs) if is_aligned else None,
        wrong_tags=_bits(wanted.upos != found.upos for wanted, found in pairs) if is_aligned else None,
        words_per_second=round(count_words(parsed) / max(seconds, 1e-3)),
    )


def _arc(word: Word) -> tuple[int | None, str]:
    return word.head, (word.deprel or "").partition(":")[0]


def _bits(flags: Iterable[bool]) -> bytes:
    return np.packbits(list(flags)).tobytes()
