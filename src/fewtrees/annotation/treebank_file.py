"""A treebank file under review. What is not edited stays byte for byte, and no other writer's work is overwritten."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

import filelock

from fewtrees.corpus.formats.conllu import format_sentence, parse_block, split_blocks
from fewtrees.corpus.sentence import Sentence, about
from fewtrees.errors import InputError
from fewtrees.utils.files import atomic_writer, marked_encoding, read_chunks, split_lines, uncompressed_name

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class ConflictError(InputError):
    """The file is no longer what the editor last saw."""

    def __init__(self) -> None:
        super().__init__("the file was changed elsewhere, so this edit was not made. Here it is as it now stands.")


class _Entry(NamedTuple):
    """A sentence, its lines with their ends, and the blank ones after it."""

    sentence: Sentence
    lines: list[str]
    gap: str


class TreebankFile:
    """Each change names the `version` that it was made against, and is on the disk when it returns."""

    def __init__(self, path: Path, encoding: str | None, lock: Path):
        if uncompressed_name(path).name != path.name.lower():
            raise InputError("is compressed, and cannot be edited in place. Unpack it first.", path)
        lock.parent.mkdir(exist_ok=True)
        self.path, self.version = path, ""
        self._given_encoding, self._lock = encoding, filelock.FileLock(lock)
        self._entries: list[_Entry] = []
        self._history: list[tuple[int, int, list[_Entry]]] = []
        self.refresh()

    @property
    def sentences(self) -> list[Sentence]:
        return [entry.sentence for entry in self._entries]

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def refresh(self) -> None:
        """Read the file again if another program has changed it."""
        content = self._on_disk()
        if _version_of(content) == self.version:
            return
        encoding = marked_encoding(content) or self._given_encoding or "utf-8"
        try:
            text = content.decode(encoding)
        except (UnicodeError, LookupError):
            text = "".join(read_chunks(self.path, encoding))  # This raises the message for users.
        if text.encode(encoding) != content:
            raise InputError(f"cannot be saved again unchanged as {encoding}. Save it as UTF-8.", self.path)
        lines = _LINE.findall(text)
        blocks = list(split_blocks(split_lines([text]), str(self.path)))
        starts = [block.line - 1 for block in blocks] + [len(lines)]
        self._entries = [
            _Entry(parse_block(block, arcs=False), lines[start:end], "".join(lines[end:following]))
            for block, start, following in zip(blocks, starts, starts[1:], strict=False)
            for end in [start + len(block.lines)]
        ]
        self._lead = "".join(lines[: starts[0]])
        if text.startswith("\ufeff") and not self._lead:
            self._lead, self._entries[0].lines[0] = "\ufeff", lines[0][1:]
        self._encoding, self._line_end = encoding, "\r\n" if "\r\n" in text[:10_000] else "\n"
        self.version, self._history = _version_of(content), []

    def replace(self, version: str, start: int, stop: int, sentences: list[Sentence]) -> None:
        """Put these in the place of the sentences from `start` up to `stop`."""
        old = self._entries[start:stop]
        # A line that says what it said before is written as it was, with any oddities of the program that saved it.
        as_written = {
            said: line for entry in old for said, line in zip(_lines_of(entry.sentence), entry.lines, strict=True)
        }
        new = []
        for sentence in sentences:
            lines = [as_written.get(said, said + self._line_end) for said in _lines_of(sentence)]
            new.append(_Entry(_read_back(sentence), lines, self._line_end))
        if old and new:
            new[-1] = new[-1]._replace(gap=old[-1].gap)
        if new != old:
            self._save(version, start, stop, new)
            self._history.append((start, start + len(new), old))

    def undo(self, version: str) -> int:
        """Returns the index of the sentence that it restored."""
        if not self._history:
            raise InputError("there is nothing to undo.")
        self._save(version, *self._history[-1])
        return self._history.pop()[0]

    def _save(self, version: str, start: int, stop: int, new: list[_Entry]) -> None:
        entries = [*self._entries[:start], *new, *self._entries[stop:]]
        pieces = [self._lead]
        for number, entry in enumerate(entries, 1):
            # Only the file's last line may lack its end, and only the last sentence its blank line.
            *lines, last = entry.lines
            pieces += [line if line.endswith("\n") else line + self._line_end for line in lines]
            tail = last + entry.gap
            pieces.append(tail + self._line_end * max(2 - tail.count("\n"), 0) * (number < len(entries)))
        try:
            content = "".join(pieces).encode(self._encoding)
        except UnicodeEncodeError as error:
            cause = f"{self._encoding} has no {error.object[error.start]!r}, so this edit was not made"
            raise InputError(f"{cause}. Save the file as UTF-8.", self.path) from None
        if not os.access(self.path, os.W_OK):
            raise InputError("is read-only, so this edit was not made. Review a copy, or allow writing.", self.path)
        with self._lock, atomic_writer(self.path) as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
            # As late as can be: other programs take no lock.
            if not version == self.version == _version_of(self._on_disk()):
                raise ConflictError
        self._entries, self.version = entries, _version_of(content)

    def _on_disk(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}. Name a CoNLL-U file.", self.path) from None


def _version_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def _lines_of(sentence: Sentence) -> list[str]:
    return format_sentence(sentence).split("\n")[:-2]


def _read_back(sentence: Sentence) -> Sentence:
    """Nothing is saved that could not be opened again."""
    blocks = list(split_blocks(_lines_of(sentence), None))
    if len(blocks) != 1:
        raise InputError(about(sentence, "the edit would break the file, and was not made."))
    return parse_block(blocks[0], arcs=False)
