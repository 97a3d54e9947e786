"""A treebank file that is edited in place. What is not edited stays byte for byte, and no writer's work is lost."""

import os
import re
import zlib
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import filelock

from fewtrees.corpus.formats.conllu import format_sentence, parse_block, split_blocks
from fewtrees.corpus.formats.conllu_plus import STANDARD, Columns
from fewtrees.corpus.sentence import Sentence, about
from fewtrees.errors import InputError
from fewtrees.utils.files import atomic_writer, lines_with_ends, marked_encoding, read_chunks, uncompressed_name

_LINE_END = re.compile(r"\r?\n|\r(?!\r*\n)")


class ConflictError(InputError):
    """The file is no longer what the editor last saw."""

    def __init__(self) -> None:
        super().__init__("the file was changed elsewhere, so this edit was not made. Here it is as it now stands.")


@dataclass(frozen=True, eq=False)
class Entry:
    """A sentence, its lines with their ends, and the blank ones after it.

    `content` is their bytes, with whatever line ends must be added before another sentence can follow.
    """

    sentence: Sentence
    lines: tuple[str, ...]
    gap: str
    content: bytes


class TreebankFile:
    """A file's sentences. A change is saved before it returns, or refused if the file has changed since `refresh`."""

    def __init__(self, path: Path, encoding: str | None, lock: Path | None = None):
        if uncompressed_name(path).name != path.name.lower():
            raise InputError(
                "is compressed, and cannot be edited in place. Unpack it, or name a new file with -o.", path
            )
        self.path = path
        self.version = ""
        self.entries: list[Entry] = []
        self._given_encoding = encoding
        # Without a lock of its own, a command takes turns with any review of this file.
        review_folder = path.resolve().with_name(f"{path.resolve().name}.review")
        lock = lock or (review_folder / "lock" if review_folder.is_dir() else None)
        self._lock = filelock.FileLock(lock) if lock else nullcontext()
        self._content: bytes | None = None
        self._columns = STANDARD
        self._status = ""
        self.refresh()

    @property
    def sentences(self) -> list[Sentence]:
        return [entry.sentence for entry in self.entries]

    def refresh(self) -> None:
        """Read the file again if another program has changed it. Its unchanged entries stay the same objects."""
        # A change that this misses is caught before the next save.
        if (status := self.status()) and status == self._status:
            return
        if (content := self._on_disk()) != self._content:
            self._read(content)
        self._status = status

    def status(self) -> str:
        """Return a string that changes when the file does, and is cheap to ask for."""
        try:
            return _status_of(self.path.stat())
        except OSError:
            return ""

    def _read(self, content: bytes) -> None:
        encoding = marked_encoding(content) or self._given_encoding or "utf-8"
        try:
            text = content.decode(encoding)
        except (UnicodeError, LookupError):
            text = "".join(read_chunks(self.path, encoding))  # This raises the message for users.
        if text.encode(encoding) != content:
            raise InputError(f"cannot be saved again unchanged as {encoding}. Save it as UTF-8.", self.path)
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        text = text.removeprefix(mark)
        lines = list(lines_with_ends([text], self.path))
        first_end = _LINE_END.search(text)
        line_end = first_end[0] if first_end else "\n"
        blocks = list(split_blocks((line.rstrip("\r\n") for line in lines), str(self.path)))
        columns, *others = {block.columns for block in blocks} or [STANDARD]
        if others or not {*STANDARD} <= {*columns}:
            raise InputError("lacks some of CoNLL-U's columns. Name a new file for the treebank with -o.", self.path)
        starts = [block.line - 1 for block in blocks] + [len(lines)]
        known = {entry.content: entry for entry in self.entries if columns == self._columns}
        entries = []
        for block, (start, following) in zip(blocks, pairwise(starts), strict=True):
            end = start + len(block.lines)
            sentence_lines = tuple(lines[start:end])
            gap = "".join(lines[end:following])
            closed = _closed(sentence_lines, gap, line_end).encode(encoding)
            entry = known.pop(closed, None)
            if not entry or (entry.lines, entry.gap) != (sentence_lines, gap):
                entry = Entry(parse_block(block, arcs=False), sentence_lines, gap, closed)
            entries.append(entry)
        self._lead = mark + "".join(lines[: starts[0]])
        self._encoding = encoding
        self._line_end = line_end
        self._columns = columns
        self._hold(entries, content)

    def _hold(self, entries: list[Entry], content: bytes) -> None:
        """Take these as what the disk now has."""
        self.entries = entries
        self._content = content
        self.version = _version_of(content)

    def replace(self, start: int, stop: int, sentences: list[Sentence]) -> list[Entry]:
        """Put these in the place of the sentences from `start` up to `stop`, and return their entries."""
        old = self.entries[start:stop]
        new = self.entries_for(sentences, old)
        if [entry.lines for entry in new] == [entry.lines for entry in old]:
            return old
        self._save([*self.entries[:start], *new, *self.entries[stop:]])
        return new

    def replace_each(self, sentences: dict[int, Sentence]) -> None:
        """Put each sentence in the place of the one with that index, all in one save."""
        pairs = sentences.items()
        self.replace_entries({index: self.entries_for([new], [self.entries[index]])[0] for index, new in pairs})

    def replace_entries(self, new: dict[int, Entry]) -> None:
        """Like `replace_each`, with entries that `entries_for` has made beforehand."""
        if any(entry.lines != self.entries[index].lines for index, entry in new.items()):
            self._save([new.get(index, entry) for index, entry in enumerate(self.entries)])

    def replace_all(self, sentences: list[Sentence]) -> None:
        """Make these the file's sentences. Those that are the file's own objects are taken to be unchanged."""
        unchanged = {id(entry.sentence): entry for entry in self.entries}
        staying = set(map(id, sentences))
        as_written = self._as_written([entry for entry in self.entries if id(entry.sentence) not in staying])
        entries = [unchanged.get(id(s)) or self._new_entry(s, self._line_end, as_written) for s in sentences]
        if [entry.lines for entry in entries] != [entry.lines for entry in self.entries]:
            self._save(entries)

    def restore(self, start: int, stop: int, entries: list[Entry]) -> list[Entry]:
        """Put entries that the file once had in the place of the sentences from `start` up to `stop`."""
        new = [self._entry(entry.sentence, entry.lines, entry.gap) for entry in entries]
        self._save([*self.entries[:start], *new, *self.entries[stop:]])
        return new

    def entries_for(self, sentences: list[Sentence], old: list[Entry]) -> list[Entry]:
        """Return the entries of sentences that are to take the place of these."""
        as_written = self._as_written(old)
        gaps = [self._line_end for _ in sentences]
        if old and sentences:
            gaps[-1] = old[-1].gap
        return [self._new_entry(sentence, gap, as_written) for sentence, gap in zip(sentences, gaps, strict=True)]

    def _as_written(self, entries: list[Entry]) -> dict[str, str]:
        """Map each of their lines as fewtrees would write it to the line as it stands, with any oddities it has."""
        return {
            standard: line
            for entry in entries
            for standard, line in zip(_lines_of(entry.sentence, self._columns), entry.lines, strict=True)
        }

    def _new_entry(self, sentence: Sentence, gap: str, as_written: dict[str, str]) -> Entry:
        lines = tuple(as_written.get(line, line + self._line_end) for line in _lines_of(sentence, self._columns))
        return self._entry(_read_back(sentence, self._columns), lines, gap)

    def _entry(self, sentence: Sentence, lines: tuple[str, ...], gap: str) -> Entry:
        try:
            return Entry(sentence, lines, gap, _closed(lines, gap, self._line_end).encode(self._encoding))
        except UnicodeEncodeError as error:
            cause = f"{self._encoding} has no {error.object[error.start]!r}, so this edit was not made"
            raise InputError(f"{cause}. Save the file as UTF-8.", self.path) from None

    def _save(self, entries: list[Entry]) -> None:
        # Only the file's last line may lack its end, and only the last sentence its blank line.
        last = "".join(_ended(e.lines[:-1], self._line_end) + e.lines[-1] + e.gap for e in entries[-1:])
        pieces = self._lead.encode(self._encoding), *(e.content for e in entries[:-1]), last.encode(self._encoding)
        content = b"".join(pieces)
        self._status = ""
        with self._lock, atomic_writer(self.path) as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
            # As late as can be: other programs take no lock.
            if self._on_disk() != self._content:
                raise ConflictError
            written = _status_of(os.fstat(stream.fileno()))
        self._hold(entries, content)
        self._status = written

    def _on_disk(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}. Name a CoNLL-U file.", self.path) from None


def _version_of(content: bytes) -> str:
    return f"{len(content):x}-{zlib.crc32(content):x}"


def _status_of(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def _ended(lines: tuple[str, ...], line_end: str) -> str:
    return "".join(line if line.endswith(("\n", "\r")) else line + line_end for line in lines)


def _closed(lines: tuple[str, ...], gap: str, line_end: str) -> str:
    return _ended((*lines, gap), line_end)


def _lines_of(sentence: Sentence, columns: Columns) -> list[str]:
    return format_sentence(sentence, columns).split("\n")[:-2]


def _read_back(sentence: Sentence, columns: Columns) -> Sentence:
    """Return the sentence as it will be read again, so that nothing is saved that could not be opened."""
    blocks = list(split_blocks(_lines_of(sentence, columns), None))
    if len(blocks) != 1:
        raise InputError(about(sentence, "the edit would break the file, and was not made."))
    return parse_block(replace(blocks[0], columns=columns), arcs=False)
