"""The checkpoint folder inside a model's: the job, and the latest state of each chain."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import filelock
import msgspec

from fewtrees.corpus.sentence import Sentence, misc_without
from fewtrees.errors import InputError
from fewtrees.features.translation import IN_TRANSLATION
from fewtrees.model.storage.card import CARD
from fewtrees.model.storage.manifest import CHECKPOINT, MANIFEST, TEACHER, check_destination, read_manifest
from fewtrees.training.job import FORMAT, Job
from fewtrees.training.recipes.recipe import Recipe
from fewtrees.utils.files import check_can_create, write_bytes
from fewtrees.utils.receipts import is_changed_output
from fewtrees.utils.versioned import read_versioned

_START_AFRESH = "To start afresh, give --overwrite and not --resume."


def check_model_folder(folder: Path, *, resume: bool, overwrite: bool) -> None:
    """Refuse a folder in which a new training would destroy an unfinished one, or anything that a person made."""
    check_destination(folder)
    check_can_create(folder, is_folder=True)
    if overwrite:
        return
    if not resume and Checkpoint(folder / CHECKPOINT).has_progress():
        remedy = "Go on with --resume, or start afresh with --overwrite (from Python, resume=True or overwrite=True)."
        raise InputError(f"holds an unfinished training. {remedy}", folder)
    card = folder / CARD
    if is_changed_output(card):
        remedy = "Choose another folder, or replace the model and its card with --overwrite."
        raise InputError(f"has been changed since fewtrees wrote it. {remedy}", card)


def _without_links(job: Job) -> Job:
    """Return the job without the links to translations, which only some starters read."""

    def unlinked(sentences: list[Sentence]) -> list[Sentence]:
        return [Sentence([replace(w, misc=misc_without(w.misc, IN_TRANSLATION)) for w in s.words]) for s in sentences]

    borrowed = {kind: unlinked(trees) for kind, trees in job.borrowed.items()}
    return msgspec.structs.replace(job, sentences=unlinked(job.sentences), dev=unlinked(job.dev), borrowed=borrowed)


class Checkpoint:
    """The files from which an interrupted training goes on."""

    def __init__(self, folder: Path):
        self.folder = folder
        self._job_path = folder / "job.json"
        self.tuned_path = folder / "encoder.safetensors"
        self.states_path = folder / "states.float16"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other trainings out. The folder is removed if the block ends well."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(self.folder / "lock").acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(
                "another training is writing here. Wait, or choose another -o.", self.folder.parent
            ) from None
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}. Choose another -o.", self.folder.parent) from None
        with lock:
            yield
        shutil.rmtree(self.folder)

    def can_resume(self) -> bool:
        """Tell whether a job is stored that can go on.

        An earlier release's job cannot, if it stopped before it had copied its starter's weights into each chain:
        that starter is no longer at hand. No chain had begun to train by then.
        """
        if not self._job_path.exists():
            return False
        job = self.job()
        lacks_a_chain = not all(self.chain_path(number).exists() for number in range(job.recipe.regime.chains))
        return not (job.format < FORMAT and job.origin and lacks_a_chain)

    def has_progress(self) -> bool:
        """Tell whether any weights have been saved: a chain's, a tuned encoder's or a teacher's."""
        return any(self.folder.rglob("*.safetensors"))

    def start(self, job: Job) -> None:
        """Begin this job, and discard the state of any earlier one."""
        for path in (*self.folder.glob("chain-*.safetensors"), self.tuned_path, self.states_path):
            path.unlink(missing_ok=True)
        write_bytes(self._job_path, msgspec.json.encode(job))

    def check_resumes(self, job: Job, from_starter: bool) -> None:
        """Refuse to go on if this job is not the one that the checkpoint was made for."""
        stored = self.job()
        derived: set[str] = set()
        if stored.format < FORMAT:
            # What an earlier release made of raw text, and of its own starter, cannot be compared.
            if "raw" in stored.borrowed:
                derived |= {"borrowed", "vectors"}
            if stored.origin != job.origin and from_starter:
                derived |= {"origin", "recipe", "epochs"}
                stored, job = _without_links(stored), _without_links(job)
        for field, name in (
            ("sentences", "data"),
            ("dev", "dev trees"),
            ("vectors", "vectors"),
            ("borrowed", "related trees or raw text"),
            ("lexicon", "lexicon"),
            ("encoder", "encoder"),
            ("origin", "starting model"),
            ("recipe", "recipe"),
            ("seed", "seed"),
            ("epochs", "epochs"),
        ):
            if field not in derived and getattr(stored, field) != getattr(job, field):
                remedy = f"Repeat the first command exactly. {_START_AFRESH}"
                raise InputError(f"the checkpoint differs from this training in its {name}. {remedy}", self.folder)

    def job(self) -> Job:
        return read_versioned(self._job_path, Job, FORMAT, "the checkpoint", _START_AFRESH)

    def earlier_recipe(self) -> Recipe | None:
        """Return the stored recipe if an earlier release began the training, since named recipes change."""
        teacher = self.folder / TEACHER
        if self.can_resume():
            job = self.job()
            return job.recipe if job.format < FORMAT else None
        if (teacher / MANIFEST).exists():
            manifest = read_manifest(teacher)
            if manifest.sources is None:
                return msgspec.convert(manifest.recipe, Recipe)
        return Checkpoint(teacher / CHECKPOINT).earlier_recipe() if teacher.exists() else None

    def chain_path(self, number: int) -> Path:
        return self.folder / f"chain-{number}.safetensors"
