"""A model's folder: a manifest, and the files that it names. Reading a manifest needs no torch."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec

from fewtrees.errors import InputError
from fewtrees.features.encoder.source import EncoderSource
from fewtrees.starter import STARTER, model_folder
from fewtrees.utils.files import is_partial_file, write_bytes
from fewtrees.utils.settings import Count, Settings
from fewtrees.utils.versioned import read_versioned

FORMAT = 3
MANIFEST = "manifest.json"
CHECKPOINT = "checkpoint"
# In the checkpoint: the model that labels raw text.
TEACHER = "teacher"

_STORED_FILE = re.compile(r"[a-z]+-[0-9a-f]{16}\.(json|onnx|safetensors)")
_MARK = "fewtrees model"
_REPAIR = "Copy it again from its source, or train it again."


Role = Literal["train", "dev", "related", "raw"]


class Source(Settings, frozen=True):
    """A file that a model learned from. `path` leads there from the model's folder, so that `distill` can find it."""

    name: str
    role: Role
    sentences: int
    words: int
    path: str | None = None


class HeldOutScores(Settings, frozen=True):
    """A model's F1 by metric on held-out trees, between 0 and 1. With `rejoined`, they were trained on afterwards."""

    rejoined: bool
    sentences: int
    words: int
    given_words: dict[str, float]
    fast: dict[str, float]
    raw_text: dict[str, float]
    las_interval: tuple[float, float]


class Manifest(Settings, frozen=True, kw_only=True):
    """A model's description of itself: how it was made, its scores, and its encoder.

    All else that parsing needs is in `files`, which maps a role to a file's name.
    """

    kind: str = _MARK
    format: int = FORMAT
    written_by: str
    recipe_name: str
    recipe: dict[str, Any]
    seed: int
    epochs: int
    samples: Count
    # The number of weights in one sample.
    parameters: int
    decoder: str
    columns: list[str]
    trained_on: list[Source]
    held_out: HeldOutScores | None
    # With early stopping: each chain's dev loss after each epoch.
    dev_losses: list[list[float]]
    encoder: EncoderSource | None = None
    # What else it learned from, in words for people.
    resources: list[str] = []
    # Since format 2: for each source that was named besides the trees, the way to it from the model's folder.
    sources: dict[str, Any] | None = None
    # It has seen no tree of the language that it will parse.
    is_starter: bool = False
    # Since format 3: its weights descend from a starter's, whose licence they inherit.
    from_starter: bool = False
    # Since format 3: the text of the language file that it was trained with.
    language: str | None = None
    # What the first chain measured after each epoch.
    logs: dict[str, list[float]] = {}
    files: dict[str, str] = {}

    def has_starter(self) -> bool:
        """Tell whether the model is a starter, or descends from one."""
        return self.is_starter or self.from_starter


def damaged(folder: Path, cause: object) -> InputError:
    """Return the error for a model whose files cannot be read."""
    return InputError(f"the model is damaged: {cause}. {_REPAIR}", folder)


def read_manifest(folder: Path) -> Manifest:
    """Read the manifest of a model or a starter, in any released format."""
    folder = model_folder(folder)
    if not (folder / MANIFEST).is_file():
        if (folder / CHECKPOINT).is_dir():
            raise InputError("its training has not finished. Run the same train command with --resume.", folder)
        cause = f"it holds no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"not a model: {cause}. Name a folder that 'fewtrees train' wrote.", folder)
    if not _is_model(folder):
        raise InputError(f"not a model: its {MANIFEST} belongs to another program.", folder)
    return _migrated(read_versioned(folder / MANIFEST, Manifest, FORMAT, "the model", _REPAIR))


def _migrated(manifest: Manifest) -> Manifest:
    """Fill in `from_starter` for a manifest before format 3, in which only a note for people told it."""
    if manifest.format >= 3:
        return manifest
    from_starter = any(note.startswith(f"the model {STARTER}") for note in manifest.resources)
    return msgspec.structs.replace(manifest, from_starter=from_starter)


def read_stored(folder: Path, manifest: Manifest, role: str) -> bytes:
    """Return the content of the model's file for this role, after checking it against the checksum in its name."""
    name = manifest.files.get(role, "")
    if not _STORED_FILE.fullmatch(name):
        raise damaged(folder, f"{MANIFEST} names no file for {role}")
    try:
        content = (model_folder(folder) / name).read_bytes()
    except OSError as error:
        raise damaged(folder, f"{name}: {error.strerror}") from None
    if name != _stored_name(role, content):
        raise damaged(folder, f"{name} has been changed or cut short")
    return content


def write_model(folder: Path, manifest: Manifest, contents: Mapping[str, bytes]) -> None:
    """Write a model. New files get new names and the manifest goes last, so a crash leaves the old model or the new."""
    folder.mkdir(parents=True, exist_ok=True)
    files = {role: _stored_name(role, content) for role, content in contents.items()}
    for role, name in files.items():
        write_bytes(folder / name, contents[role])
    encoded = msgspec.json.encode(msgspec.structs.replace(manifest, files=files))
    write_bytes(folder / MANIFEST, msgspec.json.format(encoded) + b"\n")
    for path in folder.iterdir():
        if _is_ours(path) and path.name not in files.values():
            path.unlink()


def check_destination(folder: Path) -> None:
    """Refuse a folder for a new model unless it is empty, or holds a model or the remains of a training."""
    if not folder.exists():
        return
    if folder.is_dir():
        if _is_model(folder):
            return
        if all(_is_ours(path) or _is_checkpoint(path) or path.name == ".DS_Store" for path in folder.iterdir()):
            return
    raise InputError("exists and is not a model, so it is left alone. Give -o a new or empty folder.", folder)


def _is_model(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and _MARK.encode() in (folder / MANIFEST).read_bytes()


def _is_checkpoint(path: Path) -> bool:
    return path.name == CHECKPOINT and path.is_dir() and ((path / "job.json").exists() or _only_scraps(path))


def _only_scraps(folder: Path) -> bool:
    return all(path.name in ("lock", TEACHER) or is_partial_file(path) for path in folder.iterdir())


def _is_ours(path: Path) -> bool:
    return bool(_STORED_FILE.fullmatch(path.name)) or is_partial_file(path)


def _stored_name(role: str, content: bytes) -> str:
    """Return a file's name with a checksum of its content, as in `parser-<checksum>.safetensors`."""
    stem, _, suffix = role.partition(".")
    return f"{stem}-{hashlib.sha256(content).hexdigest()[:16]}.{suffix}"
