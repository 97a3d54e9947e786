"""From a job to its chains: what each trains on, in which phases, and what early stopping watches."""

from collections import deque
from dataclasses import replace
from functools import cache, partial
from random import Random

import numpy as np

from fewtrees.corpus.sentence import Sentence, stretches
from fewtrees.features.batch import Batch, Batcher, shown_hints, with_origins
from fewtrees.networks.joint import JointNetwork
from fewtrees.training.data.augmentation import Augmenter
from fewtrees.training.data.batching import parts_of
from fewtrees.training.data.episodes import EpisodeSampler
from fewtrees.training.data.hint_sampling import HintSampler, HintSettings
from fewtrees.training.data.jackknife import jackknifed
from fewtrees.training.job import Job
from fewtrees.training.loop import BatchSampler, Chain, TaskBatch, TrainingPlan
from fewtrees.training.losses.tasks import Task, discriminator_accuracy
from fewtrees.training.optim.early_stopping import dev_loss
from fewtrees.training.optim.regimes import ALL_TREES, WITHOUT_HELD_OUT

# A log reads one in so many of the dev batches, for it steers nothing and costs two passes.
_LOGGED_EVERY = 4
# Counts are looked up for so many words at a time, since their tables are large until they are rounded.
_COUNTED_WORDS = 500


def build_chain(job: Job, number: int, device: str) -> Chain[JointNetwork, Batch]:
    """Return the job's chain with this number, ready to run."""
    recipe = job.recipe
    encode = job.batcher(device)

    def start(plan: TrainingPlan[JointNetwork, Batch]) -> Chain[JointNetwork, Batch]:
        return Chain(job.network(number).to(device), plan, job.chain_seed(number))

    def train_tagger(sentences: list[Sentence]) -> JointNetwork:
        tasks = {name: task for name, task in recipe.tasks.items() if task.losses.get("auxiliary")}
        phase = job.phases()[0]
        chain = start(TrainingPlan(tasks, {phase.data: _sampler(job, sentences, tasks, encode)}, [phase]))
        deque(chain.run(), maxlen=0)
        return chain.network

    held_out, others = job.split(job.sentences)
    folds = recipe.network.predicted_tags.folds if recipe.network.predicted_tags else 0
    encode_training = jackknifed(encode, job.sentences, folds, train_tagger) if folds else encode
    data = {
        name: _sampler(job, sentences, recipe.tasks, encode_training)
        for name, sentences in ((ALL_TREES, job.sentences), (WITHOUT_HELD_OUT, others))
    }
    watched = None
    logged = {}
    dev = job.dev or held_out
    if job.watch and dev:
        if job.hints():
            # The dev trees' tags would give the answer away.
            dev = HintSampler(others, HintSettings(), job.lexicon, job.hints()).in_any_style(dev, Random(0), False)
        batches = list(map(encode, parts_of(dev)))
        watched = partial(dev_loss, job.watch, recipe.tasks, batches)
        if adversary := next((task for task in recipe.tasks.values() if task.losses.get("adversary")), None):
            logged["discriminator accuracy"] = partial(discriminator_accuracy, adversary, batches[::_LOGGED_EVERY])
    return start(TrainingPlan(recipe.tasks, data, job.phases(), watched, logged, job.paces))


def _sampler(job: Job, sentences: list[Sentence], tasks: dict[str, Task], encode: Batcher) -> BatchSampler[Batch]:
    """Return a function that gives each epoch's batches of these sentences, for these tasks."""
    schedule = job.recipe.schedule

    # A phase may never use this data, so it is prepared only when it is first asked for.
    @cache
    def source() -> TreebankEpochs | EpisodeSampler:
        if not job.recipe.episodes:
            return TreebankEpochs(job, sentences)
        hints = HintSampler(sentences, job.recipe.hints, job.lexicon, job.hints())
        return EpisodeSampler(sentences, job.recipe.episodes, hints, job.encoder is not None)

    def sample(epoch: int, random: np.random.Generator) -> list[TaskBatch[Batch]]:
        batches = [list(map(encode, parts)) for parts in schedule.sample(source().epoch(epoch, random), random)]
        return schedule.task_batches(batches, tasks, epoch, random)

    return sample


class TreebankEpochs:
    """Draws each epoch's sentences from one language: its trees, varied, and some borrowed ones."""

    def __init__(self, job: Job, sentences: list[Sentence]):
        self._job = job
        self._knowledge = job.knowledge(sentences)
        if self._knowledge:
            # A word that read its own arc would teach the network only to copy.
            self._knowledge = replace(self._knowledge, examples=self._knowledge.examples.leaving_out(sentences))
            sentences = list(map(with_origins, sentences))
        self._augmenter = Augmenter(sentences, job.recipe.augmentation)
        self._hints: HintSampler | None = None
        if job.hints():
            # Counts already say which tags a form has in the trees.
            lists_trees = not self._knowledge
            self._hints = HintSampler(sentences, job.recipe.hints, job.lexicon, job.hints(), lists_trees)
        self._epochs = sum(phase.epochs for phase in job.phases())

    def epoch(self, number: int, random: np.random.Generator) -> list[Sentence]:
        """Return one epoch's sentences, with their hints and counts."""
        recipe = self._job.recipe
        mixing = {"related": recipe.related, "raw": recipe.raw.borrowing, "advice": recipe.related}
        trees = self._augmenter.epoch(random)
        borrowed: list[Sentence] = []
        for kind, source in self._job.borrowed.items():
            borrowed += mixing[kind].sample(source, number, self._epochs, random)
        if self._hints:
            chance = Random(int(random.integers(2**63)))
            trees = self._hints.in_any_style(trees, chance)
            borrowed = self._hints.in_any_style(borrowed, chance, are_own=False)
        if not self._knowledge:
            return trees + borrowed
        parts = stretches(trees + borrowed, _COUNTED_WORDS)
        return [sentence for part in parts for sentence in self._knowledge.counted(part, shown_hints(part))]
