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
from fewtrees.experiments.results import Result, TestResult, fingerprint, write_result
from fewtrees.metrics.evaluation import evaluate, las_tally
from fewtrees.model.model import Model, load
from fewtrees.model.storage.manifest import read_manifest
from fewtrees.networks.devices import resolve_device
from fewtrees.training.code_digest import code_digest
from fewtrees.training.data.treebanks import TrainingData, load_data
from fewtrees.training.options import RunOptions
from fewtrees.training.trainer import Trainer
from fewtrees.utils.threads import use_threads


def carry_out(run: Run, folder: Path, work: Path, device: str) -> None:
    """Chains are kept in `work`, where other runs find them. The model is deleted once it is scored."""
    use_threads(1)
    own = work / "models" / f"{fingerprint(run)}-{code_digest()}" / run.name
    options = RunOptions(
        epochs=run.epochs, seed=run.seed, threads=1, device=resolve_device(device), resume=True, cache=work / "chains"
    )
    data, models = _load(run.treebank, options), [own / str(number) for number in range(1 + len(run.voters))]
    for recipe, its_folder in zip((run.recipe, *run.voters), models, strict=True):
        Trainer(recipe, run.row, run.sources, options).train(data, its_folder)
    model, manifest = load(models[0], voters=models[1:], device=device), read_manifest(models[0])
    result = Result(
        fingerprint=fingerprint(run),
        code=code_digest(),
        training_words=count_words(data.train),
        dev_losses=manifest.dev_losses,
        dev_las=manifest.held_out.given_words["LAS"] if manifest.held_out and not run.voters else None,
        tests={name: _score(model, test) for name, test in run.tests.items()},
        parameters=manifest.parameters,
        logs=manifest.logs,
    )
    write_result(result, run, folder)
    shutil.rmtree(own)


def _load(treebank: Treebank, options: RunOptions) -> TrainingData:
    if treebank.words is None:
        return load_data(treebank.train, treebank.dev, options)
    parts = [load_data([source], treebank.dev, options) for source in treebank.train]
    train = [s for part in parts for s in next(stretches(part.train, treebank.words // len(parts)))]
    return replace(parts[0], train=train, dev=parts[0].dev if treebank.dev else [s for p in parts for s in p.dev])


def _score(model: Model, test: Test) -> TestResult:
    gold, started = list(read(test.gold)), time.process_time()
    parsed = list(model.parse_files(test.input or test.gold, keep=test.keep))
    seconds = time.process_time() - started
    pairs = list(zip(*([word for s in side for word in s.words] for side in (gold, parsed)), strict=False))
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
