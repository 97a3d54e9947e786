"""Which code made a result, and whether today's code would still make it.

A commit says where a result came from, but not whether later edits matter. A probe tells that: it trains the result's
recipe for a few steps on the bundled sample, and keeps a few numbers that a change in training or voting moves.
"""

import hashlib
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import torch

import fewtrees
from fewtrees.corpus.formats.conllu import read
from fewtrees.errors import warnings_into
from fewtrees.experiments.grid import Run
from fewtrees.model.model import load
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.training.data.sources import NO_ORIGIN, Sources
from fewtrees.training.data.treebanks import TrainingData
from fewtrees.training.options import RunOptions
from fewtrees.training.recipes.recipe import Recipe
from fewtrees.training.trainer import Trainer
from fewtrees.utils.settings import Settings

_PACKAGE = Path(fewtrees.__file__).parent
_TRAINING_SENTENCES = 20
_PARSED_SENTENCES = 4
_EPOCHS = 3
# Processors round differently. That moves every number a little, and may tip a few close decisions.
# With other vector instructions, nine in ten of the default recipe's weights moved by under 0.06%, and heads by 2%.
_WEIGHT_TOLERANCE = 0.002
_HEAD_TOLERANCE = 0.1
_SHARE_THAT_MAY_DIFFER = 0.1


class Probe(Settings, frozen=True):
    """What a tiny seeded training of one recipe gave.

    `weights` has the mean size of each tensor's weights, and `heads` each parsed word's expected head.
    `dropout_mask` is the first mask that seed 0 gives, which is not the same in every build of torch.
    """

    weights: list[float]
    heads: list[float]
    dropout_mask: str

    def differs_from(self, other: "Probe") -> bool:
        """Tell whether the two trainings behaved differently. With other random numbers, nothing can be told."""
        if self.dropout_mask != other.dropout_mask:
            return False
        return _differ(self.weights, other.weights, _WEIGHT_TOLERANCE) or _differ(
            self.heads, other.heads, _HEAD_TOLERANCE
        )


def probe_run(run: Run) -> list[Probe]:
    """Return a probe of each recipe that the run trains: its own, and then its voters'."""
    may_use_starter = run.sources.origin != NO_ORIGIN
    return [_probe(msgspec.json.encode(recipe), may_use_starter) for recipe in (run.recipe, *run.voters)]


@cache
def current_commit() -> str:
    """Return the last commit that changed the package, with "-dirty" if it has been edited since.

    Outside a git checkout, return the package's version.
    """
    commit = _git("log", "-1", "--format=%h", "--abbrev=12")
    if not commit:
        return fewtrees.__version__
    return f"{commit}-dirty" if _git("status", "--porcelain") else commit


@cache
def source_digest() -> str:
    """Return a name for the checkpoints of this exact code. No probe is worth running to save a checkpoint."""
    sources = [path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py"))]
    return hashlib.sha256(b"\0".join(sources)).hexdigest()[:12]


@cache
def _probe(encoded_recipe: bytes, may_use_starter: bool) -> Probe:
    """Train the recipe briefly and describe the model. The recipe comes as JSON, which can be the cache's key."""
    sample = list(read(_PACKAGE / "sample" / "english.conllu"))
    recipe = msgspec.json.decode(encoded_recipe, type=Recipe)
    sources = Sources() if may_use_starter else Sources(origin=NO_ORIGIN)
    trainer = Trainer(recipe, "probe", sources, RunOptions(epochs=_EPOCHS, threads=1))
    trainer = trainer.changed({"regime.chains": 1, "segmenter.iterations": 1})
    # Any warning would be about the sample, and not about the user's data.
    with TemporaryDirectory() as scratch, warnings_into([]):
        folder = Path(scratch, "model")
        trainer.train(TrainingData.of(sample[:_TRAINING_SENTENCES], "sample"), folder)
        model = load(folder)
        tensors = ModelFiles.read(folder, model.manifest, "cpu").parser.average
        weights = [np.abs(tensors[name]).mean(dtype=float) for name in sorted(tensors) if tensors[name].size]
        unseen = sample[_TRAINING_SENTENCES:][:_PARSED_SENTENCES]
        for sentence in unseen:
            for word in sentence.words:
                word.head = word.deprel = None
        votes = [choice.votes.heads for _, choice in model.parser.decide(unseen)]
    heads = np.concatenate([shares @ np.arange(shares.shape[1]) for shares in votes])
    return Probe(_rounded(weights), _rounded(list(heads)), _first_dropout_mask())


def _first_dropout_mask() -> str:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        kept = torch.dropout(torch.ones(32), 0.5, train=True) > 0
    return np.packbits(kept.numpy()).tobytes().hex()


def _rounded(numbers: list[float]) -> list[float]:
    return [float(f"{number:.5g}") for number in numbers]


def _differ(stored: list[float], fresh: list[float], tolerance: float) -> bool:
    if len(stored) != len(fresh):
        return True
    is_close = np.isclose(stored, fresh, rtol=tolerance, atol=tolerance / 20)
    return bool(1 - is_close.mean() > _SHARE_THAT_MAY_DIFFER)


def _git(*arguments: str) -> str:
    """Return what git says about the package's folder, or nothing if there is no git or no repository."""
    try:
        done = subprocess.run(["git", *arguments, "--", "."], cwd=_PACKAGE, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.strip()
