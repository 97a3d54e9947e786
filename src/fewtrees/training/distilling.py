"""Teaching a small network a model's posterior.

It learns from trees drawn from that posterior. The mean of their gradients is that of matching the arc marginals.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from fewtrees.corpus.files import StrPath
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import Sentence, count_words, stretches
from fewtrees.errors import InputError, warn
from fewtrees.pipeline.manifest import Manifest, check_destination
from fewtrees.pipeline.stages import Stages, load_stages
from fewtrees.training.assembly import one_thread
from fewtrees.training.data import TrainingData, load_data
from fewtrees.training.planning import plan_job
from fewtrees.training.raw_text import read_raw
from fewtrees.training.recipe import load_recipe
from fewtrees.training.resources import Resources
from fewtrees.training.running import Runner
from fewtrees.training.self_training import unknown_to

_MAX_DRAWS = 8
# Without the teacher's treebank, its best trees for this many words stand in.
_STAND_IN_WORDS = 20_000


def distill(
    teacher: Path,
    raw: Sequence[StrPath],
    folder: Path,
    runner: Runner,
    recipe_name: str,
    settings: Mapping[str, object],
    epochs: int | None,
    seed: int,
    encoding: str | None,
) -> None:
    if folder.resolve() == teacher.resolve():
        raise InputError("the student would replace its teacher. Give -o another folder.", folder)
    check_destination(folder)
    recipe, say = load_recipe(recipe_name, settings), runner.reporter.say
    stages = load_stages(teacher, device=runner.device.type)
    data = _teachers_data(teacher, stages.manifest, encoding, runner).thinned(recipe.held_out)
    text, sources = read_raw(raw, stages.segmenter, recipe.raw.borrowing.source_words, encoding, say)
    text = unknown_to(data, text)
    draws = min(max(recipe.raw.borrowing.source_words // max(count_words(text), 1), 1), _MAX_DRAWS)
    best, drawn = _lessons(stages, text, draws, seed, runner)
    if not data.train:
        data = replace(data, train=next(stretches(best, _STAND_IN_WORDS)))
        recipe = msgspec.structs.replace(recipe, held_out=msgspec.structs.replace(recipe.held_out, max_share=0.0))
    # A segmenter that reads an encoder cannot be handed on.
    segmenter = None if stages.segmenter.context else stages.segmenter
    resources = Resources(borrowed={"raw": drawn}, segmenter=segmenter, calibrator=stages.calibrator)
    resources = resources.noting(f"the posterior of {teacher.resolve().name}")
    job = plan_job(data.train, data.dev, recipe, epochs, seed, resources)
    runner.run(job, replace(data, sources=data.sources + sources), resources, Path(recipe_name).name, folder)


def _teachers_data(teacher: Path, manifest: Manifest, encoding: str | None, runner: Runner) -> TrainingData:
    found: dict[str, list[Path]] = {"train": [], "dev": []}
    for source in (source for source in manifest.trained_on if source.role in found):
        if source.path and (path := (teacher.resolve() / source.path).resolve()).is_file():
            found[source.role].append(path)
        else:
            warn(f"{source.name} is no longer where the model was trained from, so the student goes without it.")
    if not found["train"]:
        return TrainingData([], [], [])
    dev, say = next(iter(found["dev"]), None), runner.reporter.say
    return load_data(found["train"], dev, encoding=encoding, skip_invalid=True, trust_drafts=False, say=say)


def _lessons(
    teacher: Stages, text: list[Sentence], draws: int, seed: int, runner: Runner
) -> tuple[list[Sentence], list[Sentence]]:
    """The best tree of each sentence, and all the draws."""
    best, drawn = [], []
    with runner.reporter.bar(f"Parsing {count_words(text):,} words") as advance, one_thread():
        for number, posterior in enumerate(teacher.annotator.posteriors(identified(text), None)):
            best.append(posterior.sentence)
            drawn += posterior.sample(draws, seed=seed * len(text) + number)
            advance((number + 1) / len(text))
    return best, drawn
