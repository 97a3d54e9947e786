"""Raw text turned into resources: vectors counted from it, and the arcs that a first model is sure of."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from fewtrees.corpus.sentence import Sentence, count_words, has_arcs
from fewtrees.features.vectors import count_vectors
from fewtrees.model.model import Model
from fewtrees.networks.devices import one_thread
from fewtrees.networks.spec import VectorsSpec
from fewtrees.reading.tokenizer.fitting import train_segmenter
from fewtrees.training.data.held_out import wording
from fewtrees.training.data.raw_text import read_raw, sure_parts
from fewtrees.training.data.resources import Resources
from fewtrees.training.data.treebanks import TrainingData
from fewtrees.training.options import RunOptions
from fewtrees.training.recipes.recipe import Recipe
from fewtrees.utils.progress import Reporter

# It trains a first model on what it is given, and loads it.
Teacher = Callable[[TrainingData, Resources], Model]


def with_raw_text(
    paths: Sequence[str],
    data: TrainingData,
    resources: Resources,
    recipe: Recipe,
    options: RunOptions,
    teacher: Teacher,
) -> tuple[TrainingData, Resources]:
    """Add the raw text's vectors to the resources, and its arcs as a first model draws them."""
    if not paths:
        return data, resources
    segmenter = resources.segmenter or train_segmenter(data.train, recipe.segmenter)
    text, sources = read_raw(
        paths, segmenter, resources.language, recipe.raw.words, options.encoding, options.reporter.say
    )
    data = replace(data, sources=data.sources + sources)
    resources = _with_counted_vectors(resources, text, data, recipe)
    unlabelled = recipe.raw.borrowing.cut(unknown_to(data, text))
    first_model = teacher(data, resources)
    trees = pseudo_label(first_model, unlabelled, recipe.raw.sure, options.reporter)
    teacher_saw = resources.teacher_saw | first_model.seen
    return data, replace(resources, borrowed=resources.borrowed | {"raw": trees}, teacher_saw=teacher_saw)


def _with_counted_vectors(resources: Resources, raw: list[Sentence], data: TrainingData, recipe: Recipe) -> Resources:
    is_wanted = recipe.network.input_of(VectorsSpec) and not (resources.vectors or resources.origin)
    if not is_wanted or count_words(raw) < recipe.raw.vectors_from:
        return resources
    with one_thread():
        vectors = count_vectors([[word.form for word in s.words] for s in raw + data.train], recipe.raw.vector_size)
    return replace(resources, vectors=vectors).noting("vectors counted from the raw text")


def pseudo_label(teacher: Model, text: list[Sentence], sure: float, reporter: Reporter) -> list[Sentence]:
    """Return partial trees, of the arcs that have at least the probability `sure`."""
    trees = []
    with reporter.bar(f"Labelling {count_words(text):,} words") as advance, one_thread():
        for done, tree in enumerate(sure_parts(teacher.parser.parse(text), sure), 1):
            if has_arcs(tree):
                trees.append(tree)
            advance(done / len(text))
    return trees


def unknown_to(data: TrainingData, raw: list[Sentence]) -> list[Sentence]:
    """Return each raw sentence once, and none that has a tree already, for that may be held out."""
    known = set(map(wording, data.train + data.dev))
    distinct = {wording(sentence): sentence for sentence in raw}
    return [sentence for words, sentence in distinct.items() if words not in known]
