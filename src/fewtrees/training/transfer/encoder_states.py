"""An encoder's part in training: tuning its top layers, and then reading the sentences once for all chains."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

import numpy as np
import safetensors.numpy
import torch

from fewtrees.corpus.sentence import Sentence, count_words, stretches
from fewtrees.features.batch import Batcher
from fewtrees.features.encoder.pretrained import Encoder, passage_of
from fewtrees.features.encoder.states import with_states
from fewtrees.networks.joint import JointNetwork
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.job import Job
from fewtrees.training.loop import Chain, Loss, Phase, TaskBatch, TrainingPlan
from fewtrees.training.losses.tasks import Task
from fewtrees.training.optim.rates import WarmUp
from fewtrees.utils.files import atomic_writer, write_bytes
from fewtrees.utils.progress import Reporter

_STRETCH_WORDS = 3000
_VOWELS = "aeiouаеиоуы"


def prepare_states(job: Job, encoder: Encoder, checkpoint: Checkpoint, device: str, report: Reporter) -> None:
    """Tune the encoder if the recipe asks, and store its states for the job's texts, unless the checkpoint has them."""
    if checkpoint.tuned_path.exists():
        encoder.adopt(safetensors.numpy.load(checkpoint.tuned_path.read_bytes()))
    elif job.recipe.tuning.layers and not job.origin:
        with report.bar("Tuning the encoder") as advance, torch.random.fork_rng(devices=[]):
            _tune(job, encoder, device, advance)
        write_bytes(checkpoint.tuned_path, safetensors.numpy.save(dict(encoder.tuned)))
    if checkpoint.states_path.exists():
        return
    random = Random(job.seed)
    chance = job.recipe.hints.scrambled
    sentences = [_scrambled(s, random) if random.random() < chance else s for text in job.texts() for s in text]
    sentences += job.stems().values()
    words = count_words(sentences)
    done = 0
    with report.bar(f"Encoding {words:,} words") as advance, atomic_writer(checkpoint.states_path) as stream:
        for stretch in stretches(sentences, _STRETCH_WORDS):
            stream.write(np.concatenate(encoder.read_words(stretch), dtype=np.float16).tobytes())
            done += count_words(stretch)
            advance(done / words)


def read_states(job: Job, checkpoint: Checkpoint) -> Job:
    """Return the job with the stored states on its words. The file is mapped, so chains share one copy."""
    if not job.encoder:
        return job
    states = np.memmap(checkpoint.states_path, np.float16, "c")
    return job.encoded(torch.from_numpy(states).view(-1, len(job.encoder.layers), job.encoder.width))


def _scrambled(sentence: Sentence, random: Random) -> Sentence:
    """Return the sentence in a random cipher, in which vowels replace vowels and other letters replace the rest."""
    letters = sorted({letter for word in sentence.words for letter in word.form.lower() if letter.isalpha()})
    cipher: dict[str, str] = {}
    for kind in ([c for c in letters if (c in _VOWELS) == is_vowel] for is_vowel in (True, False)):
        cipher |= zip(kind, random.sample(kind, len(kind)), strict=True)
    table = str.maketrans({old.upper()[0]: new.upper()[0] for old, new in cipher.items()} | cipher)
    return Sentence([replace(word, form=word.form.translate(table)) for word in sentence.words])


@dataclass(frozen=True)
class _ThroughEncoder:
    """A task whose gradient reaches the encoder."""

    task: Task
    encoder: Encoder
    batcher: Batcher
    rule: None = None

    def weight_at(self, epochs: float) -> float:
        return 1.0

    def __call__(self, network: JointNetwork, sentences: list[Sentence]) -> Loss:
        states = self.encoder.in_torch.read_with_gradients(list(map(passage_of, sentences)))
        return self.task(network, self.batcher(list(map(with_states, sentences, states))))


def _tune(job: Job, encoder: Encoder, device: str, advance: Callable[[float], None]) -> None:
    """Train the encoder's top layers, without the held-out trees, under a network that is then thrown away."""
    recipe = job.recipe
    _, sentences = job.split(job.sentences)

    def sample(epoch: int, random: np.random.Generator) -> list[TaskBatch[list[Sentence]]]:
        return recipe.schedule.task_batches(recipe.schedule.sample(sentences, random), recipe.tasks, epoch, random)

    tasks = {name: _ThroughEncoder(task, encoder, job.batcher(device)) for name, task in recipe.tasks.items()}
    phase = Phase("tuning", "trees", recipe.tuning.epochs, job.phases()[0].rule, rate=WarmUp())
    weights = encoder.in_torch.top_weights(recipe.tuning.layers)
    optimizer = torch.optim.Adam(weights.values(), recipe.tuning.rate)
    for step in Chain(job.network(0).to(device), TrainingPlan(tasks, {phase.data: sample}, [phase]), job.seed).run():
        optimizer.step()
        optimizer.zero_grad()
        advance(step.progress)
    encoder.adopt({name: tuned.detach().cpu().half().numpy() for name, tuned in weights.items()})
