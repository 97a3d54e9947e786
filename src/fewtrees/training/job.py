"""A job: all that a chain needs to run. It is stored with the checkpoints, and chains read it from there."""

from collections import deque
from dataclasses import replace
from functools import partial

import numpy as np
import safetensors.torch
import torch

from fewtrees.corpus.files import StrPath
from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, count_words, delexicalised
from fewtrees.errors import InputError
from fewtrees.features.batch import Batch, make_batch
from fewtrees.features.forms import fold
from fewtrees.features.vectors import read_vectors
from fewtrees.features.vocabulary import VECTORS, Vocabularies
from fewtrees.networks.joint import JointNetwork
from fewtrees.networks.spec import LearnedSpec, TransitionSpec, VectorsSpec
from fewtrees.settings import Settings, digest
from fewtrees.training.augment import Augmenter
from fewtrees.training.held_out import choose_held_out
from fewtrees.training.jackknife import Encoder, jackknifed
from fewtrees.training.loop import Chain, Course, Dealer, Lesson, Phase
from fewtrees.training.objectives import Task
from fewtrees.training.recipe import Recipe
from fewtrees.training.regime import ALL_TREES, WITHOUT_HELD_OUT, EarlyStopping
from fewtrees.training.schedule import parts_of
from fewtrees.training.stopping import Watch, dev_loss

FORMAT = 1


class Job(Settings, frozen=True, kw_only=True):
    """`held_out` indexes `sentences`, and is empty where there are `dev` trees. `vectors` is safetensors."""

    format: int = FORMAT
    recipe: Recipe
    seed: int
    epochs: int
    items: dict[str, list[str]]
    vectors: bytes | None
    sentences: list[Sentence]
    held_out: list[int]
    dev: list[Sentence]

    def split(self, sentences: list[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
        """The held-out sentences, and the others."""
        held_out = set(self.held_out)
        others = [sentence for index, sentence in enumerate(sentences) if index not in held_out]
        return [sentences[index] for index in self.held_out], others

    def vocabularies(self) -> Vocabularies:
        return Vocabularies(self.items, safetensors.torch.load(self.vectors)[VECTORS] if self.vectors else None)

    def phases(self) -> list[Phase]:
        return self.recipe.regime.phases(self.epochs, count_words(self.sentences), bool(self.held_out))

    @property
    def _watch(self) -> Watch | None:
        return self.recipe.regime.watch if isinstance(self.recipe.regime, EarlyStopping) else None

    def chain_seed(self, number: int) -> int:
        """The members of an ensemble are the runs of single chains with successive seeds."""
        return self.seed * self.recipe.regime.chains + number

    def fingerprint(self, number: int, phases: int) -> str:
        """Equal for two chains, of any jobs, that do the same in their first so many phases."""
        recipe = self.recipe
        learning = recipe.network, recipe.tasks, recipe.augmentation, recipe.schedule, self._watch
        data = self.items, self.vectors, self.sentences, self.held_out, self.dev
        return digest(FORMAT, self.chain_seed(number), self.phases()[:phases], learning, data)[:24]

    def chain(self, number: int, device: torch.device) -> Chain[JointNetwork, Batch]:
        recipe, vocabularies, seed = self.recipe, self.vocabularies(), self.chain_seed(number)
        columns = [column for column in (*TAG_COLUMNS, "deprel") if column in self.items]
        encode = partial(make_batch, vocabularies=vocabularies, columns=columns, device=device)

        def start(course: Course[JointNetwork, Batch]) -> Chain[JointNetwork, Batch]:
            torch.manual_seed(seed)
            return Chain(JointNetwork(recipe.network, vocabularies).to(device), course, seed)

        def train_tagger(sentences: list[Sentence]) -> JointNetwork:
            tasks = {name: task for name, task in recipe.tasks.items() if task.losses.get("auxiliary")}
            phase = self.phases()[0]
            chain = start(Course(tasks, {phase.data: self._dealer(sentences, tasks, encode)}, [phase]))
            deque(chain.run(), maxlen=0)
            return chain.network

        held_out, others = self.split(self.sentences)
        folds = recipe.network.predicted_tags.folds if recipe.network.predicted_tags else 0
        encode_lessons = jackknifed(encode, self.sentences, folds, train_tagger) if folds else encode
        data = {
            name: self._dealer(sentences, recipe.tasks, encode_lessons)
            for name, sentences in ((ALL_TREES, self.sentences), (WITHOUT_HELD_OUT, others))
        }
        watched = None
        if self._watch and (dev := self.dev or held_out):
            watched = partial(dev_loss, self._watch, recipe.tasks, list(map(encode, parts_of(dev))))
        return start(Course(recipe.tasks, data, self.phases(), watched))

    def _dealer(self, sentences: list[Sentence], tasks: dict[str, Task], encode: Encoder) -> Dealer[Batch]:
        schedule, augmenter = self.recipe.schedule, Augmenter(sentences, self.recipe.augmentation)

        def deal(epoch: int, random: np.random.Generator) -> list[Lesson[Batch]]:
            batches = [list(map(encode, parts)) for parts in schedule.deal(augmenter.epoch(random), random)]
            return schedule.lessons(batches, tasks, epoch, random)

        return deal


def plan_job(
    sentences: list[Sentence],
    dev: list[Sentence],
    recipe: Recipe,
    epochs: int | None = None,
    seed: int = 0,
    vectors: StrPath | None = None,
) -> Job:
    network, table = recipe.network, None
    if network.reads_tags() and not any(word.upos for sentence in sentences for word in sentence.words):
        raise InputError("this recipe parses from UPOS, and the treebank has none. Use the default recipe.")
    for column in network.taught_columns() if isinstance(network.parser, TransitionSpec) else ():
        if not any(getattr(word, column) for sentence in sentences for word in sentence.words):
            remedy = "Use stackprop/window, or the default recipe."
            raise InputError(f"this recipe learns from {column.upper()}, and the treebank has none. {remedy}")
    held_out = [] if dev else choose_held_out(sentences, recipe.held_out)
    sentences, dev = ([_bare(s, network.delexicalised) for s in part] for part in (sentences, dev))
    min_counts = {s.feature: s.min_count for s in network.inputs.values() if isinstance(s, LearnedSpec)}
    columns = [*network.taggers, *network.taught_columns(), "deprel"]
    items = Vocabularies.collect(sentences, min_counts, columns).items
    if vectors is not None:
        if not any(isinstance(source, VectorsSpec) for source in network.inputs.values()):
            raise InputError('this recipe takes no vectors. Leave out --vectors, or add an input of kind "vectors".')
        items[VECTORS], rows = read_vectors(vectors, {fold(word.form) for s in sentences for word in s.words})
        table = safetensors.torch.save({VECTORS: rows})
    return Job(
        recipe=recipe,
        seed=seed,
        epochs=epochs or recipe.schedule.epochs(count_words(sentences)),
        items=items,
        vectors=table,
        sentences=sentences,
        held_out=held_out,
        dev=dev,
    )


def _bare(sentence: Sentence, without_forms: bool) -> Sentence:
    """Only what a network learns from, so that a changed comment does not make a different job."""
    bare = Sentence([replace(word, deps=None, misc=[]) for word in sentence.words])
    return delexicalised(bare) if without_forms else bare
