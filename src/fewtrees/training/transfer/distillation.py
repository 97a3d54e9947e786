"""Teaching a small network a model's posterior.

It learns from trees drawn from that posterior. The mean of their gradients is that of matching the arc marginals.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import Sentence, count_words, stretches
from fewtrees.errors import InputError, warn
from fewtrees.language.applying import with_standard_glosses
from fewtrees.model.model import Model, load
from fewtrees.model.storage.manifest import Manifest
from fewtrees.networks.devices import one_thread
from fewtrees.training.checkpoint import check_model_folder
from fewtrees.training.data.augmentation import Augmentation, Augmenter
from fewtrees.training.data.held_out import choose_held_out
from fewtrees.training.data.raw_text import read_raw, words_alone
from fewtrees.training.data.resources import Resources
from fewtrees.training.data.treebanks import TrainingData, load_data
from fewtrees.training.options import RunOptions
from fewtrees.training.recipes.recipe import Recipe
from fewtrees.training.trainer import Trainer, Training
from fewtrees.training.transfer.self_training import unknown_to
from fewtrees.utils.files import StrPath

_MAX_DRAWS = 8
_MAX_ROUNDS = 8
_RECOMBINING = Augmentation(subtree_swap=1.0, word_swap=0.5)
# Without the teacher's treebank, its best trees for this many words stand in.
_STAND_IN_WORDS = 20_000


def distill(teacher: Path, raw: Sequence[StrPath], folder: Path, trainer: Trainer, overwrite: bool = False) -> None:
    """Train a student in `folder`. It is scored only on trees that the teacher never learned, if there are any."""
    if folder.resolve() == teacher.resolve():
        raise InputError("the student would replace its teacher. Give -o another folder.", folder)
    check_model_folder(folder, resume=trainer.options.resume, overwrite=overwrite)
    recipe = trainer.recipe
    options = trainer.options
    model = load(teacher, device=options.device, language=trainer.sources.language)
    language = model.language
    data = _teachers_data(teacher, model.manifest, raw, options).thinned(recipe.held_out)
    data = replace(data, train=[with_standard_glosses(sentence, language) for sentence in data.train])
    text, sources = read_raw(
        raw, model.segmenter, language, recipe.raw.borrowing.source_words, options.encoding, options.reporter.say
    )
    text = unknown_to(data, text)
    if not text and not data.train:
        raise InputError("without its treebank, the model has nothing to teach from. Give some raw text.", teacher)
    text += _recombined(data, recipe, recipe.raw.borrowing.source_words - count_words(text), options.seed)
    draws = min(max(recipe.raw.borrowing.source_words // max(count_words(text), 1), 1), _MAX_DRAWS)
    best, drawn = _draw_trees(model, text, draws, options)
    if not data.train:
        data = replace(data, train=next(stretches(best, _STAND_IN_WORDS)))
    # A segmenter that reads an encoder cannot be handed on.
    segmenter = None if model.segmenter.context else model.segmenter
    resources = Resources(
        borrowed={"raw": drawn},
        segmenter=segmenter,
        calibrator=model.parser.calibrator,
        teacher_saw=model.seen,
        language=language,
    )
    resources = resources.noting(f"the posterior of {teacher.resolve().name}")
    trainer.fit(
        [Training(replace(data, dev=resources.unseen(data.dev), sources=data.sources + sources), resources, folder)]
    )


def _teachers_data(teacher: Path, manifest: Manifest, raw: Sequence[StrPath], options: RunOptions) -> TrainingData:
    """Read the teacher's treebank. Each file is looked for among `raw`, and then where it was in training."""
    found: dict[str, list[Path]] = {"train": [], "dev": []}
    for source in (source for source in manifest.trained_on if source.role in found):
        places = [path for path in map(Path, raw) if path.name == source.name]
        if source.path:
            places.append((teacher.resolve() / source.path).resolve())
        if path := next(filter(Path.is_file, places), None):
            found[source.role].append(path)
        else:
            warn(f"{source.name} is not found, so the student goes without its trees. Give it with the raw text.")
    if not found["train"]:
        return TrainingData([], [], [])
    return load_data(found["train"], next(iter(found["dev"]), None), replace(options, skip_invalid=True))


def _recombined(data: TrainingData, recipe: Recipe, words: int, seed: int) -> list[Sentence]:
    """Make text from the treebank's phrases, where raw text runs short. On its own trees a teacher has no doubts."""
    if words <= 0 or not data.train:
        return []
    held_out = set() if data.dev else set(choose_held_out(data.train, recipe.held_out, set()))
    trees = [tree for index, tree in enumerate(data.train) if index not in held_out]
    augmenter = Augmenter(trees, _RECOMBINING)
    random = np.random.default_rng(seed)
    varied = (tree for _ in range(_MAX_ROUNDS) for tree in augmenter.epoch(random))
    return unknown_to(data, next(stretches(map(words_alone, varied), words)))


def _draw_trees(
    teacher: Model, text: list[Sentence], draws: int, options: RunOptions
) -> tuple[list[Sentence], list[Sentence]]:
    """Return the best tree of each sentence, and all the draws."""
    best, drawn = [], []
    with options.reporter.bar(f"Parsing {count_words(text):,} words") as advance, one_thread():
        for number, posterior in enumerate(teacher.parser.posteriors(identified(text), confidence=False)):
            best.append(posterior.sentence)
            drawn += posterior.sample(draws, seed=options.seed * len(text) + number)
            advance((number + 1) / len(text))
    return best, drawn
