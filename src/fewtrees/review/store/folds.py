"""The models of a review's latest cross-validation, which Audit asks about the trees that were kept from them."""

import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

import msgspec

from fewtrees.corpus.sentence import Sentence
from fewtrees.model.model import Model, load
from fewtrees.training.data.held_out import checksum
from fewtrees.utils.files import write_bytes
from fewtrees.utils.settings import Settings
from fewtrees.utils.versioned import read_versioned

FORMAT = 1
# It is written last, so a fold that has it is whole.
_KEPT_OUT = "kept-out.json"


class _KeptOut(Settings, frozen=True):
    """The sentences that a fold's model did not train on. An ID still finds one that has been respelled."""

    format: int
    checksums: frozenset[int]
    sent_ids: frozenset[str]

    def holds(self, tree: Sentence) -> bool:
        return checksum(tree) in self.checksums or tree.sent_id in self.sent_ids


class FoldModels:
    """A folder with one model for each fold. They are loaded one at a time, since each may bring an encoder."""

    def __init__(self, folder: Path):
        self._folder = folder
        # Retraining stores folds in one thread, while Audit may be reading them in another.
        self._lock = threading.Lock()

    def store(self, number: int, model: Model, kept_out: list[Sentence]) -> None:
        """Copy a fold's model here, in place of the one with this number."""
        fold = self._folder / str(number)
        sent_ids = frozenset(tree.sent_id for tree in kept_out if tree.sent_id)
        record = _KeptOut(FORMAT, frozenset(map(checksum, kept_out)), sent_ids)
        with self._lock:
            (fold / _KEPT_OUT).unlink(missing_ok=True)
            shutil.rmtree(fold, ignore_errors=True)
            shutil.copytree(model.options.folder, fold, dirs_exist_ok=True)
            write_bytes(fold / _KEPT_OUT, msgspec.json.encode(record))

    def with_their_trees(self, trees: list[Sentence], device: str) -> Iterator[tuple[Model, list[Sentence]]]:
        """Yield each fold's model, with those of the trees that were kept from it."""
        for fold in sorted(self._folder.glob("*")):
            with self._lock:
                if not (fold / _KEPT_OUT).exists():
                    continue
                kept_out = read_versioned(fold / _KEPT_OUT, _KeptOut, FORMAT, "this fold", "Delete its folder.")
                model = load(fold, device=device)
            yield model, list(filter(kept_out.holds, trees))
