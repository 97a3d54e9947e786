"""The one way to train: a recipe, the data sources and the run's options give a model."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from fewtrees.corpus.sentence import Sentence
from fewtrees.language.file import find_language
from fewtrees.model.model import Model, load
from fewtrees.model.storage.card import write_card
from fewtrees.model.storage.manifest import CHECKPOINT, MANIFEST, TEACHER, Manifest, read_manifest, write_model
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.networks.devices import one_thread
from fewtrees.training.assembly import assemble, without_training
from fewtrees.training.chain_state import SavedChain
from fewtrees.training.chains import run_chains
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.data.held_out import cross_validation
from fewtrees.training.data.resources import Resources
from fewtrees.training.data.sources import Sources, way_to
from fewtrees.training.data.treebanks import TrainingData, load_data
from fewtrees.training.job import Job
from fewtrees.training.options import RunOptions
from fewtrees.training.planning import plan_held_out, plan_job
from fewtrees.training.recipes.recipe import Recipe, changed_recipe, load_recipe
from fewtrees.training.transfer.encoder_states import prepare_states
from fewtrees.training.transfer.warm_start import start_chains
from fewtrees.utils.files import StrPath


class Training(NamedTuple):
    """One model to make: all that it learns from, loaded, and its folder."""

    data: TrainingData
    resources: Resources
    folder: Path


@dataclass(frozen=True)
class Trainer:
    """Trains models by one recipe, from one set of sources, with one run's options."""

    recipe: Recipe
    recipe_name: str
    sources: Sources = field(default_factory=Sources)
    options: RunOptions = field(default_factory=RunOptions)

    @classmethod
    def named(
        cls, recipe: StrPath | None, settings: Mapping[str, object] | None, sources: Sources, options: RunOptions
    ) -> "Trainer":
        """Return a trainer for the named recipe, or else for that of the model to go on from, or else the default."""
        if recipe is None and (model := sources.like or sources.earlier_model()):
            earlier = read_manifest(Path(model))
            name = earlier.recipe_name
            return cls(changed_recipe(earlier.recipe, name, settings), name, sources, options)
        return cls(load_recipe(recipe or "default", settings), Path(recipe or "default").name, sources, options)

    def changed(self, settings: Mapping[str, object]) -> "Trainer":
        """Return a trainer whose recipe has these settings, given by dotted keys."""
        return replace(self, recipe=changed_recipe(msgspec.to_builtins(self.recipe), self.recipe_name, settings))

    def with_language_beside(self, treebanks: Sequence[StrPath]) -> "Trainer":
        """Return a trainer that takes the language file beside one of these treebanks, unless it has been given one."""
        return self.with_language(find_language(self.sources.language, *treebanks))

    def with_language(self, path: Path | None) -> "Trainer":
        """Return a trainer that takes this language file, or with None this trainer."""
        return replace(self, sources=msgspec.structs.replace(self.sources, language=str(path))) if path else self

    def read(self, treebanks: Sequence[StrPath], dev: StrPath | None = None) -> TrainingData:
        return load_data(treebanks, dev, self.options)

    def train(self, data: TrainingData, folder: Path) -> None:
        """Train a model and save it in the folder. With no trees, save the starter with its lexicon."""
        earlier = self.options.resume and Checkpoint(folder / CHECKPOINT).earlier_recipe()
        trainer = replace(self, recipe=earlier) if earlier else self
        training = trainer._load_sources(data, folder)
        if training.data.train:
            trainer.fit([training])
        else:
            self._save(*without_training(training.resources), folder)

    def cross_validate(self, data: TrainingData, folds: int) -> Iterator[tuple[list[Sentence], Model]]:
        """Yield each fold's sentences with a model that never saw them. Enough folds train at once to use the cores."""
        splits = cross_validation(data.train, folds)
        at_once = max(self.options.threads // self.recipe.regime.chains, 1)
        for start in range(0, len(splits), at_once):
            group = dict(enumerate(splits[start : start + at_once], start + 1))
            self.options.reporter.say(f"Fold {' and '.join(map(str, group))} of {len(splits)}.")
            with TemporaryDirectory() as scratch:
                trainings = [
                    self._load_sources(replace(data, train=others, kept_out=fold), Path(scratch, str(number)))
                    for number, (fold, others) in group.items()
                ]
                self.fit(trainings)
                for (fold, _), training in zip(group.values(), trainings, strict=True):
                    yield fold, load(training.folder, device=self.options.device)

    def fit(self, trainings: Sequence[Training]) -> None:
        """Run the chains of all these trainings side by side, and save the models."""
        options = self.options
        count = self.recipe.regime.chains
        checkpoints = [Checkpoint(training.folder / CHECKPOINT) for training in trainings]
        jobs = [
            plan_job(data.train, data.dev, self._recipe_for(data), options.epochs, options.seed, resources)
            for data, resources, _ in trainings
        ]
        with ExitStack() as stack:
            for checkpoint in checkpoints:
                stack.enter_context(checkpoint.claimed())
            jobs = list(map(self._prepare, jobs, trainings, checkpoints))
            chains = [(checkpoint.folder, number) for checkpoint in checkpoints for number in range(count)]
            noun = "chain" if len(chains) == 1 else "chains"
            title = f"Training {len(chains)} {noun} for {jobs[0].epochs} epochs"
            with options.reporter.bar(title) as advance:
                run_chains(chains, options.threads, options.device, advance, options.cache)
            options.reporter.say("Training the segmenter, and calibrating confidence.")
            for job, (data, resources, folder), checkpoint in zip(jobs, trainings, checkpoints, strict=True):
                saved = [SavedChain(checkpoint.chain_path(number)) for number in range(count)]
                named = self.recipe_name, self._recipe_for(data)
                self._save(*assemble(job, saved, data, resources, named, options.device), folder)

    def _load_sources(self, data: TrainingData, folder: Path) -> Training:
        teacher = partial(self._teacher, folder / CHECKPOINT / TEACHER)
        data, resources = self.sources.load(data.thinned(self.recipe.held_out), self.recipe, self.options, teacher)
        return Training(data, resources, folder)

    def _recipe_for(self, data: TrainingData) -> Recipe:
        """Return the recipe, without held-out trees if all trees are another language's, whose scores would mislead."""
        return self.recipe if data.has_own_trees else self.changed({"held_out.max_share": 0}).recipe

    def _teacher(self, folder: Path, data: TrainingData, resources: Resources) -> Model:
        """Train the model that labels raw text. It stays in the checkpoint until its student is done."""
        if not (self.options.resume and (folder / MANIFEST).exists() and not (folder / CHECKPOINT).exists()):
            self.options.reporter.say("A first model is trained, to label the raw text.")
            self.fit([Training(self._teachers_data(folder, data, resources), resources, folder)])
        return load(folder, device=self.options.device)

    def _teachers_data(self, folder: Path, data: TrainingData, resources: Resources) -> TrainingData:
        """Keep from the teacher the trees that its student will be scored on. They serve as its dev trees."""
        if data.dev or (self.options.resume and Checkpoint(folder / CHECKPOINT).earlier_recipe()):
            return data
        held_out = plan_held_out(data.train, self._recipe_for(data), resources)
        others = [sentence for index, sentence in enumerate(data.train) if index not in held_out]
        return replace(data, train=others, dev=[data.train[index] for index in held_out])

    def _prepare(self, job: Job, training: Training, checkpoint: Checkpoint) -> Job:
        """Start or resume the job's checkpoint, and store in it the encoder's states and the chains' first weights."""
        resources = training.resources
        if self.options.resume and checkpoint.can_resume():
            checkpoint.check_resumes(job, resources.from_starter)
            job = checkpoint.job()
        else:
            checkpoint.start(job)
        if resources.encoder:
            with one_thread():
                prepare_states(job, resources.encoder, checkpoint, self.options.device, self.options.reporter)
        if resources.origin and job.origin:
            start_chains(job, resources.origin, checkpoint)
        return job

    def _save(self, manifest: Manifest, files: ModelFiles, folder: Path) -> None:
        read = [msgspec.structs.replace(s, path=s.path and way_to(Path(s.path), folder)) for s in manifest.trained_on]
        manifest = msgspec.structs.replace(manifest, trained_on=read, sources=self.sources.record(folder))
        write_model(folder, manifest, files.encode())
        write_card(folder, manifest)
