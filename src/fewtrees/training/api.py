"""Training from start to finish: treebanks in, a model folder out."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fewtrees.corpus.sentence import count_words
from fewtrees.errors import warn
from fewtrees.metrics.folds import CrossValidation
from fewtrees.model.model import Model, load
from fewtrees.model.storage.manifest import CHECKPOINT
from fewtrees.networks.devices import resolve_device
from fewtrees.networks.spec import EncoderSpec
from fewtrees.training.checkpoint import check_model_folder
from fewtrees.training.cross_validation import cross_validated_scores
from fewtrees.training.data.sources import Sources
from fewtrees.training.options import RunOptions
from fewtrees.training.trainer import Trainer
from fewtrees.utils.files import StrPath
from fewtrees.utils.progress import Reporter
from fewtrees.utils.workers import available_cores

_SMALL_TREEBANK_WORDS = 30_000
_ENCODER_HINT = "With few trees, --encoder FacebookAI/xlm-roberta-base helps much, if it knows a language like yours."

Paths = StrPath | Sequence[StrPath]


def train(
    treebank: Paths, output: StrPath, *, dev: StrPath | None = None, overwrite: bool = False, **options: Any
) -> Model:
    """Train on files or folders, save the model in the folder `output`, and return it.

    The `options` are those of the command `fewtrees train`, as `fewtrees.training.api.make_trainer` lists them.
    """
    trainer = make_trainer(**options)
    train_model(trainer, _names(treebank), dev, Path(output), overwrite)
    return load(output, device=trainer.options.device)


def crossval(treebank: Paths, *, folds: int = 10, **options: Any) -> CrossValidation:
    """Score each fold of the trees by a model that trained on the others. The `options` are those of `train`."""
    return cross_validated_scores(make_trainer(**options), _names(treebank), folds)


def make_trainer(
    *,
    recipe: StrPath | None = None,
    settings: Mapping[str, object] | None = None,
    encoder: StrPath | None = None,
    vectors: StrPath | None = None,
    lexicon: StrPath | None = None,
    language: StrPath | None = None,
    related: Paths | None = None,
    raw: Paths | None = None,
    from_model: StrPath | None = None,
    threads: int | None = None,
    device: str = "cpu",
    progress: bool = True,
    **run_options: Any,
) -> Trainer:
    """Build a trainer from the options that every training command and function takes.

    `settings` maps a recipe's dotted keys to values. `run_options` are the other fields of `RunOptions`, such as
    `epochs`, `seed` and `resume`.
    """
    sources = Sources(
        encoder=_name(encoder),
        vectors=_name(vectors),
        lexicon=_name(lexicon),
        language=_name(language),
        related=_names(related or ()),
        raw=_names(raw or ()),
        origin=_name(from_model),
    )
    threads = available_cores() if threads is None else threads
    options = RunOptions(threads=threads, device=resolve_device(device), reporter=Reporter(progress), **run_options)
    return Trainer.named(recipe, settings, sources, options)


def train_model(
    trainer: Trainer, treebanks: Sequence[StrPath], dev: StrPath | None, folder: Path, overwrite: bool = False
) -> None:
    """Train a model into a folder that a user named, with the checks and the advice that the user needs."""
    check_model_folder(folder, resume=trainer.options.resume, overwrite=overwrite)
    trainer = trainer.with_language_beside(treebanks)
    data = trainer.read(treebanks, dev)
    sources = trainer.sources
    if trainer.options.resume and not (folder / CHECKPOINT).exists():
        warn("there is no checkpoint to resume, so training starts from the beginning.", folder)
    if sources.related and not treebanks:
        warn("with no trees of the language itself, expect a rough draft, and trust its confidences little.")
    takes_encoder = trainer.recipe.network.input_of(EncoderSpec) and not (sources.encoder or sources.origin)
    if takes_encoder and 0 < count_words(data.train) < _SMALL_TREEBANK_WORDS:
        trainer.options.reporter.say(_ENCODER_HINT)
    trainer.train(data, folder)


def _name(path: StrPath | None) -> str | None:
    return None if path is None else str(path)


def _names(paths: Paths) -> tuple[str, ...]:
    """Return one path, or several, as a tuple of strings."""
    if isinstance(paths, str | os.PathLike):
        return (str(paths),)
    return tuple(map(str, paths))
