"""Raw text turned into resources: vectors counted from it, and the arcs that a first model is sure of."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from fewtrees.corpus.sentence import Sentence, count_words
from fewtrees.features.counted_vectors import count_vectors
from fewtrees.networks.spec import VectorsSpec
from fewtrees.pipeline.manifest import CHECKPOINT, MANIFEST, TEACHER
from fewtrees.pipeline.stages import load_stages
from fewtrees.training.assembly import one_thread
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.data import TrainingData
from fewtrees.training.held_out import has_arcs, wording
from fewtrees.training.raw_text import sure_parts
from fewtrees.training.recipe import Recipe
from fewtrees.training.resources import Resources
from fewtrees.training.running import Runner


def with_counted_vectors(resources: Resources, raw: list[Sentence], data: TrainingData, recipe: Recipe) -> Resources:
    is_wanted = recipe.network.input_of(VectorsSpec) and not (resources.vectors or resources.origin)
    if not is_wanted or count_words(raw) < recipe.raw.vectors_from:
        return resources
    with one_thread():
        vectors = count_vectors([[word.form for word in s.words] for s in raw + data.train], recipe.raw.vector_size)
    return replace(resources, vectors=vectors).noting("vectors counted from the raw text")


def with_sure_arcs(
    resources: Resources,
    raw: list[Sentence],
    data: TrainingData,
    recipe: Recipe,
    folder: Path,
    runner: Runner,
    train: Callable[[Runner, Resources, Path], None],
) -> Resources:
    """`train` makes the first model, which stays in the checkpoint until the second is done."""
    teacher, reporter = folder / CHECKPOINT / TEACHER, runner.reporter
    if not (runner.resume and (teacher / MANIFEST).exists() and not (teacher / CHECKPOINT).exists()):
        reporter.say("A first model is trained, to label the raw text.")
        train(replace(runner, resume=runner.resume and Checkpoint(teacher / CHECKPOINT).has_job()), resources, teacher)
    unlabelled, trees = recipe.raw.borrowing.cut(unknown_to(data, raw)), []
    with reporter.bar(f"Labelling {count_words(unlabelled):,} words") as advance, one_thread():
        parsed = load_stages(teacher, device=runner.device.type).annotate(unlabelled)
        for done, tree in enumerate(sure_parts(parsed, recipe.raw.sure), 1):
            trees += [tree] * has_arcs(tree)
            advance(done / len(unlabelled))
    return replace(resources, borrowed=resources.borrowed | {"raw": trees})


def unknown_to(data: TrainingData, raw: list[Sentence]) -> list[Sentence]:
    """Each sentence once, and none that has a tree already, for that may be held out."""
    known = set(map(wording, data.train + data.dev))
    return list({key: sentence for sentence in raw if (key := wording(sentence)) not in known}.values())
