"""A job: all that a chain needs to run. It is stored with the checkpoints, and chains read it from there."""

from functools import partial

import numpy as np
import torch

from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, count_words
from fewtrees.features.batch import Batch, group_by_length, make_batch
from fewtrees.features.vocabulary import Vocabularies
from fewtrees.networks.joint import JointNetwork
from fewtrees.settings import Settings
from fewtrees.training.augment import Augmenter
from fewtrees.training.held_out import choose_held_out
from fewtrees.training.loop import Chain
from fewtrees.training.objectives import JointObjective
from fewtrees.training.recipe import Recipe
from fewtrees.training.regime import Dealer

FORMAT = 1


class Job(Settings, frozen=True, kw_only=True):
    format: int = FORMAT
    recipe: Recipe
    seed: int
    epochs: int
    vocabularies: dict[str, list[str]]
    held_out: list[int]
    sentences: list[Sentence]

    def split(self, sentences: list[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
        """The held-out sentences, and the others."""
        held_out = set(self.held_out)
        others = [sentence for index, sentence in enumerate(sentences) if index not in held_out]
        return [sentences[index] for index in self.held_out], others

    def chain(self, number: int, device: torch.device) -> Chain[JointNetwork, Batch]:
        recipe, vocabularies = self.recipe, Vocabularies(self.vocabularies)
        columns = [column for column in (*TAG_COLUMNS, "deprel") if column in self.vocabularies]
        batch_words = recipe.schedule.words_per_batch(count_words(self.sentences))

        def deal(augmenter: Augmenter, random: np.random.Generator) -> list[Batch]:
            varied = augmenter.epoch(random)
            # Blurred lengths give each epoch other batches.
            groups = group_by_length([len(s.words) * random.uniform(0.9, 1.1) for s in varied], batch_words)
            random.shuffle(groups)
            return [make_batch([varied[index] for index in group], vocabularies, columns, device) for group in groups]

        def dealer(sentences: list[Sentence]) -> Dealer[Batch]:
            return partial(deal, Augmenter(sentences, recipe.augmentation))

        without_held_out = dealer(self.split(self.sentences)[1]) if self.held_out else None
        phases = recipe.regime.phases(self.epochs, dealer(self.sentences), without_held_out)
        seed = [self.seed, number]
        torch.manual_seed(int(np.random.SeedSequence(seed).generate_state(1)[0]))
        network = JointNetwork(recipe.network, vocabularies).to(device)
        return Chain(network, JointObjective(recipe.loss_weights), phases, recipe.regime.prior_precision, seed)


def plan_job(sentences: list[Sentence], recipe: Recipe, epochs: int | None, seed: int, hold_out: bool) -> Job:
    min_counts = {source.feature: source.min_count for source in recipe.network.inputs.values()}
    return Job(
        recipe=recipe,
        seed=seed,
        epochs=epochs or recipe.schedule.epochs(count_words(sentences)),
        vocabularies=Vocabularies.collect(sentences, min_counts, [*recipe.network.taggers, "deprel"]).items,
        held_out=choose_held_out(sentences, recipe.held_out, seed) if hold_out else [],
        sentences=[Sentence(sentence.words) for sentence in sentences],
    )
