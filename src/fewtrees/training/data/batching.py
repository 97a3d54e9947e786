"""How long to train, and how an epoch's sentences are dealt into batches."""

import math
from collections.abc import Mapping
from typing import Annotated, Literal, TypeVar

import numpy as np
from msgspec import Meta

from fewtrees.corpus.sentence import Sentence, count_words, stretches
from fewtrees.features.numbering import group_by_length
from fewtrees.training.loop import TaskBatch
from fewtrees.training.losses.tasks import Task
from fewtrees.utils.settings import Count, NonNegative, Positive, Settings

_PART_WORDS = 400

B = TypeVar("B")


class Schedule(Settings, frozen=True):
    """How many epochs a training has, and how their batches are made and dealt to its tasks."""

    epochs_at_10k_words: Positive
    size_exponent: NonNegative
    # Sentences of like length in a random order, or the treebank's own successive sentences.
    batches: Literal["by-length", "successive"]
    batch_words: Count
    # A small treebank gets smaller batches, so that an epoch has about this many at least.
    min_batches: Count
    # The task that has the first epoch to itself.
    lead: str | None = None
    # If any are given, each task gets this share of an epoch's batches (all, if it is not listed), in a random
    # order. Otherwise all tasks take turns on each batch.
    shares: dict[str, Annotated[float, Meta(gt=0, le=1)]] = {}
    # A batch passes through the network in parts of about this size.
    part_words: Count = _PART_WORDS

    def epochs(self, words: int) -> int:
        """Return the epochs for a treebank of this size. They fall as a power of it, so time grows slowly with data."""
        return max(1, round(self.epochs_at_10k_words * float((10_000 / words) ** self.size_exponent)))

    def sample(self, sentences: list[Sentence], random: np.random.Generator) -> list[list[list[Sentence]]]:
        """Deal one epoch's sentences into batches, each divided into parts of like length."""
        size = min(self.batch_words, count_words(sentences) // self.min_batches)
        if self.batches == "successive":
            return [parts_of(batch, self.part_words) for batch in stretches(sentences, size)]
        # Blurred lengths give each epoch other batches.
        groups = group_by_length([len(sentence.words) * random.uniform(0.9, 1.1) for sentence in sentences], size)
        random.shuffle(groups)
        return [parts_of([sentences[index] for index in group], self.part_words) for group in groups]

    def task_batches(
        self, batches: list[list[B]], tasks: Mapping[str, Task], epoch: int, random: np.random.Generator
    ) -> list[TaskBatch[B]]:
        """Assign an epoch's batches to the tasks, in the order in which they are to be trained."""
        if self.lead and not epoch:
            return [TaskBatch(self.lead, parts) for parts in batches]
        if not self.shares:
            return [TaskBatch(task, parts) for parts in batches for task in turns(tasks, random)]
        task_batches = [
            TaskBatch(task, batches[index])
            for task in tasks
            for index in random.permutation(len(batches))[: math.ceil(self.shares.get(task, 1) * len(batches))]
        ]
        return [task_batches[index] for index in random.permutation(len(task_batches))]


def parts_of(sentences: list[Sentence], words: int = _PART_WORDS) -> list[list[Sentence]]:
    """Divide sentences into parts of like length, each of about this many words."""
    groups = group_by_length([len(sentence.words) for sentence in sentences], words)
    return [[sentences[index] for index in group] for group in groups]


def turns(tasks: Mapping[str, Task], random: np.random.Generator) -> list[str]:
    """Return the tasks' names by their `order`. Those of the same order are shuffled."""
    return sorted(tasks, key=lambda name: (tasks[name].order, random.random()))
