"""From a job to its chains: what each trains on, in which phases, and what early stopping watches."""

from collections import deque
from functools import partial
from random import Random

import numpy as np

from fewtrees.corpus.sentence import Sentence
from fewtrees.features.batch import Batch, Batcher
from fewtrees.networks.joint import JointNetwork
from fewtrees.training.data.augmentation import Augmenter
from fewtrees.training.data.batching import parts_of
from fewtrees.training.data.hint_sampling import HintSampler, HintSettings
from fewtrees.training.data.jackknife import jackknifed
from fewtrees.training.job import Job
from fewtrees.training.loop import BatchSampler, Chain, TaskBatch, TrainingPlan
from fewtrees.training.losses.tasks import Task, discriminator_accuracy
from fewtrees.training.optim.early_stopping import dev_loss
from fewtrees.training.optim.regimes import ALL_TREES, WITHOUT_HELD_OUT

# A log reads one in so many of the dev batches, for it steers nothing and costs two passes.
_LOGGED_EVERY = 4


def build_chain(job: Job, number: int, device: str) -> Chain[JointNetwork, Batch]:
    recipe, encode = job.recipe, job.batcher(device)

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
    watched, logged = None, {}
    if job.watch and (dev := job.dev or held_out):
        if job.hints():
            # Their own tags would give the answer away.
            dev = list(
                HintSampler(others, HintSettings(), job.lexicon, job.hints()).hinted(dev, Random(0), are_own=False)
            )
        batches = list(map(encode, parts_of(dev)))
        watched = partial(dev_loss, job.watch, recipe.tasks, batches)
        if adversary := next((task for task in recipe.tasks.values() if task.losses.get("adversary")), None):
            logged["discriminator accuracy"] = partial(discriminator_accuracy, adversary, batches[::_LOGGED_EVERY])
    return start(TrainingPlan(recipe.tasks, data, job.phases(), watched, logged))


def _sampler(job: Job, sentences: list[Sentence], tasks: dict[str, Task], encode: Batcher) -> BatchSampler[Batch]:
    schedule, augmenter = job.recipe.schedule, Augmenter(sentences, job.recipe.augmentation)
    mixing = {"related": job.recipe.related, "raw": job.recipe.raw.borrowing}
    hints = HintSampler(sentences, job.recipe.hints, job.lexicon, job.hints()) if job.hints() else None
    epochs = sum(phase.epochs for phase in job.phases())

    def sample(epoch: int, random: np.random.Generator) -> list[TaskBatch[Batch]]:
        trees, borrowed = augmenter.epoch(random), []
        for kind, its_trees in job.borrowed.items():
            borrowed += mixing[kind].sample(its_trees, epoch, epochs, random)
        if hints:
            chance = Random(int(random.integers(2**63)))
            trees, borrowed = list(hints.hinted(trees, chance)), list(hints.hinted(borrowed, chance, are_own=False))
        batches = [list(map(encode, parts)) for parts in schedule.sample(trees + borrowed, random)]
        return schedule.task_batches(batches, tasks, epoch, random)

    return sample
