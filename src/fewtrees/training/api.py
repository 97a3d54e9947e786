"""Training from start to finish: treebanks in, a model folder out."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fewtrees.corpus.sentence import count_words
from fewtrees.errors import warn
from fewtrees.metrics.folds import CrossValidation
from fewtrees.model.model import Model, load
from fewtrees.model.storage.manifest import CHECKPOINT, check_destination
from fewtrees.networks.devices import resolve_device
from fewtrees.networks.spec import EncoderSpec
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
    treebank: Paths,
    output: StrPath,
    *,
    dev: StrPath | None = None,
    recipe: StrPath | None = None,
    settings: Mapping[str, object] | None = None,
    epochs: int | None = None,
    seed: int = 0,
    encoder: StrPath | None = None,
    vectors: StrPath | None = None,
    lexicon: StrPath | None = None,
    related: Paths = (),
    raw: Paths = (),
    from_model: StrPath | None = None,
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
    sources = _sources(encoder, vectors, lexicon, related, raw, from_model)
    options = _options(
        threads,
        device,
        progress,
        epochs=epochs,
        seed=seed,
        resume=resume,
        encoding=encoding,
        skip_invalid=skip_invalid,
        trust_drafts=trust_drafts,
    )
    train_model(Trainer.named(recipe, settings, sources, options), _names(treebank), dev, Path(output))
    return load(output, device=device)


def crossval(
    treebank: Paths,
    *,
    folds: int = 10,
    recipe: StrPath | None = None,
    settings: Mapping[str, object] | None = None,
    encoder: StrPath | None = None,
    vectors: StrPath | None = None,
    lexicon: StrPath | None = None,
    related: Paths = (),
    raw: Paths = (),
    from_model: StrPath | None = None,
    **options: Any,
) -> CrossValidation:
    """Score each fold of the trees by a model that trained on the others. The other arguments are those of `train`."""
    sources = _sources(encoder, vectors, lexicon, related, raw, from_model)
    trainer = Trainer.named(recipe, settings, sources, _options(**options))
    return cross_validated_scores(trainer, _names(treebank), folds)


def train_model(trainer: Trainer, treebanks: Sequence[StrPath], dev: StrPath | None, folder: Path) -> None:
    """With the checks and the advice that a person at the keyboard needs."""
    check_destination(folder)
    data, sources = trainer.read(treebanks, dev), trainer.sources
    if trainer.options.resume and not (folder / CHECKPOINT).exists():
        warn("there is no checkpoint to resume, so training starts from the beginning.", folder)
    if sources.related and not treebanks:
        warn("with no trees of the language itself, expect a rough draft, and trust its confidences little.")
    takes_encoder = trainer.recipe.network.input_of(EncoderSpec) and not (sources.encoder or sources.origin)
    if takes_encoder and 0 < count_words(data.train) < _SMALL_TREEBANK_WORDS:
        trainer.options.reporter.say(_ENCODER_HINT)
    trainer.train(data, folder)


def _options(threads: int | None = None, device: str = "cpu", progress: bool = True, **others: Any) -> RunOptions:
    threads = available_cores() if threads is None else threads
    return RunOptions(threads=threads, device=resolve_device(device), reporter=Reporter(progress), **others)


def _sources(
    encoder: StrPath | None,
    vectors: StrPath | None,
    lexicon: StrPath | None,
    related: Paths,
    raw: Paths,
    origin: StrPath | None,
) -> Sources:
    return Sources(
        encoder=_name(encoder),
        vectors=_name(vectors),
        lexicon=_name(lexicon),
        related=_names(related),
        raw=_names(raw),
        origin=_name(origin),
    )


def _name(path: StrPath | None) -> str | None:
    return None if path is None else str(path)


def _names(paths: Paths) -> tuple[str, ...]:
    return tuple(map(str, [paths] if isinstance(paths, str | os.PathLike) else paths))
