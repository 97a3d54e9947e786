"""Training from start to finish: treebanks in, a model folder out."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import torch

from fewtrees.corpus.files import StrPath, check_exists
from fewtrees.corpus.sentence import count_words
from fewtrees.errors import InputError, warn
from fewtrees.networks.spec import EncoderSpec
from fewtrees.pipeline.manifest import CHECKPOINT, Manifest, check_destination, read_manifest
from fewtrees.pipeline.model import Model, load
from fewtrees.pipeline.parts import Parts, resolve_device
from fewtrees.render.progress import Reporter
from fewtrees.training.chains import available_cores
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.data import TrainingData, load_data
from fewtrees.training.planning import plan_job
from fewtrees.training.raw_text import read_raw
from fewtrees.training.recipe import Recipe, changed_recipe, load_recipe
from fewtrees.training.resources import Resources
from fewtrees.training.running import Runner
from fewtrees.training.segmentation import train_segmenter
from fewtrees.training.self_training import with_counted_vectors, with_sure_arcs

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
    check_numbers(epochs, threads, seed)
    folder, reporter = Path(output), Reporter(progress)
    runner = Runner(threads or available_cores(), resolve_device(device), reporter, resume)
    check_destination(folder)
    for path in filter(None, (vectors, lexicon)):
        check_exists(path)
    earlier = read_manifest(Path(from_model)) if from_model else None
    name, chosen = _choose_recipe(recipe, settings, earlier)
    options = {"skip_invalid": skip_invalid, "trust_drafts": trust_drafts}
    data = load_data(_listed(treebank), dev, encoding=encoding, say=reporter.say, related=_listed(related), **options)
    if not _listed(treebank):
        warn("with no trees of the language itself, expect a rough draft, and trust its confidences little.")
        chosen = msgspec.structs.replace(chosen, held_out=msgspec.structs.replace(chosen.held_out, max_share=0.0))
    data, network = data.thinned(chosen.held_out), chosen.network
    resources = _inherited(Path(from_model), data, runner.device) if from_model else Resources()
    resources = resources.with_lexicon(lexicon, network, encoding).with_vectors(vectors, network, data.train + data.dev)
    resources = resources.with_encoder(encoder, network, runner.device)
    if data.related:
        resources = replace(resources, borrowed={"related": chosen.related.cut(data.related)})
    if network.input_of(EncoderSpec) and not (encoder or earlier) and count_words(data.train) < _SMALL_TREEBANK_WORDS:
        reporter.say(_ENCODER_HINT)

    def run(runner: Runner, resources: Resources, folder: Path) -> None:
        runner.run(plan_job(data.train, data.dev, chosen, epochs, seed, resources), data, resources, name, folder)

    if raw:
        segmenter = resources.segmenter or train_segmenter(data.train, chosen.segmenter)
        text, sources = read_raw(_listed(raw), segmenter, chosen.raw.words, encoding, reporter.say)
        data, resources = (
            replace(data, sources=data.sources + sources),
            with_counted_vectors(resources, text, data, chosen),
        )
        resources = with_sure_arcs(resources, text, data, chosen, folder, runner, run)
        runner = replace(runner, resume=resume and Checkpoint(folder / CHECKPOINT).has_job())
    run(runner, resources, folder)
    return load(folder, device=device)


def check_numbers(epochs: int | None, threads: int | None, seed: int) -> None:
    for name, value, least in (("epochs", epochs, 1), ("threads", threads, 1), ("seed", seed, 0)):
        if value is not None and not least <= value < 2**32:
            raise InputError(f"{name} is {value}. Make it between {least} and {2**32 - 1:,}.")


def _listed(paths: Paths) -> Sequence[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def _choose_recipe(
    name: StrPath | None, settings: Mapping[str, object] | None, earlier: Manifest | None
) -> tuple[str, Recipe]:
    if earlier and name is None:
        return earlier.recipe_name, changed_recipe(earlier.recipe, earlier.recipe_name, settings)
    return Path(name or "default").name, load_recipe(name or "default", settings)


def _inherited(model: Path, data: TrainingData, device: torch.device) -> Resources:
    """The segmenter is trained anew, unless that would cost it most of what it knows."""
    manifest = read_manifest(model)
    parts = Parts.read(model, manifest, device)
    is_small = 2 * len(data.train) < len(parts.parser.tables.seen)
    resources = replace(Resources.of(parts.parser), origin=parts.parser, notes=tuple(manifest.resources))
    sources = ", ".join(source.name for source in manifest.trained_on if source.role != "dev")
    return replace(resources, segmenter=parts.segmenter if is_small else None).noting(f"a model trained on {sources}")
