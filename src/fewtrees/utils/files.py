"""Bytes to text, and files that appear whole or not at all."""

import codecs
import gzip
import lzma
import os
import shutil
import sys
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from fewtrees.errors import InputError

StrPath = str | os.PathLike[str]

STANDARD_STREAM = "-"
BARE_RETURNS = "lines end in a bare carriage return. Save the file with Unix or Windows line ends."
_CHUNK_BYTES = 1 << 16
_COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}
# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKED_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")


def display_name(path: StrPath) -> str:
    return "standard input" if str(path) == STANDARD_STREAM else str(path)


def uncompressed_name(path: StrPath) -> Path:
    """The name that says what a file holds: `a.conllu` for `A.conllu.gz`."""
    name = Path(Path(path).name.lower())
    return name.with_suffix("") if name.suffix in _COMPRESSORS else name


def check_exists(path: StrPath) -> None:
    if str(path) != STANDARD_STREAM and not Path(path).exists():
        raise InputError("cannot be read: there is no such file. Check the path.", path)


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a byte-order mark names. It decodes the mark too."""
    return next((name for name in _MARKED_ENCODINGS if start.startswith("\ufeff".encode(name))), None)


def read_chunks(path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """The file's text in pieces of bounded size, without its byte-order mark, line ends untouched."""
    name = display_name(path)
    try:
        with _open_bytes(path) as stream:
            yield from _decode(stream, encoding, name)
    except (gzip.BadGzipFile, lzma.LZMAError, zlib.error, EOFError) as error:
        raise InputError(f"cannot be unpacked ({error}). Fetch or compress it again.", name) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}. Check the path.", name) from None


def split_lines(chunks: Iterable[str]) -> Iterator[str]:
    """Lines without their ends. Only a line feed ends one: other separators may stand inside a field."""
    pending: list[str] = []
    for chunk in chunks:
        *whole, rest = chunk.split("\n")
        for line in whole:
            yield ("".join(pending) + line).rstrip("\r")
            pending.clear()
        pending.append(rest)
    if last := "".join(pending):
        yield last.rstrip("\r")


def numbered_rows(path: StrPath, encoding: str | None) -> Iterator[tuple[int, str]]:
    """The lines of a table in which no field can hold a carriage return, counted from 1."""
    for number, line in enumerate(split_lines(read_chunks(path, encoding)), 1):
        if "\r" in line:
            raise InputError(BARE_RETURNS, path, number)
        yield number, line


def write_text(path: StrPath, pieces: Iterable[str]) -> None:
    """Write UTF-8, compressed if the name says so."""
    compress = _COMPRESSORS.get(Path(path).suffix.lower())
    with atomic_writer(path) as raw, compress(raw, "wb") if compress else nullcontext(raw) as stream:
        for piece in pieces:
            stream.write(piece.encode())


def write_bytes(path: StrPath, content: bytes) -> None:
    with atomic_writer(path) as stream:
        stream.write(content)


@contextmanager
def atomic_writer(path: StrPath) -> Iterator[IO[bytes]]:
    """A stream whose content takes the file's place only once it is complete and on the disk."""
    if str(path) == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        # Pipes and devices, such as /dev/null, must be written to and never replaced.
        is_special = Path(path).exists() and not Path(path).is_file()
        with Path(path).open("wb") if is_special else _replacing(Path(path).resolve()) as stream:
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        message = f"cannot be written: {error.strerror}. Check the folder, its permissions and the free space."
        raise InputError(message, path) from None


def is_partial_file(path: Path) -> bool:
    """Whether this is what a kill in the middle of `atomic_writer` leaves behind."""
    return path.name.startswith(".") and path.suffix == ".partial"


@contextmanager
def _replacing(target: Path) -> Iterator[IO[bytes]]:
    partial = target.with_name(f".{target.name[:40]}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("wb") as stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _open_bytes(path: StrPath) -> AbstractContextManager[IO[bytes]]:
    if str(path) == STANDARD_STREAM:
        return nullcontext(sys.stdin.buffer)
    stream: IO[bytes] = _COMPRESSORS.get(Path(path).suffix.lower(), open)(path, "rb")
    return stream


def _decode(stream: IO[bytes], encoding: str | None, name: str) -> Iterator[str]:
    data = stream.read(_CHUNK_BYTES)
    encoding = marked_encoding(data) or encoding or "utf-8"
    try:
        "".encode(encoding)  # Refuses codecs that are not for text, such as zip.
        decoder = codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise InputError(f"unknown encoding '{encoding}'. Try a name such as cp1252 or utf-16-le.") from None
    remedy = "Name the file's encoding, as in --encoding cp1252, or save it as UTF-8."
    offset, line = 0, 1
    while True:
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            position = offset + len(data) - len(error.object) + error.start
            line += error.object[: error.start].count(b"\n")
            cause = f"byte 0x{error.object[error.start]:02X} at offset {position} is not valid {encoding}"
            raise InputError(f"{cause}. {remedy}", name, line) from None
        except UnicodeError as error:
            raise InputError(f"{error}. {remedy}", name, line) from None
        if "\0" in text:
            cause = "holds the byte 0x00, so it is not text, or is UTF-16 without a byte-order mark"
            line += text.count("\n", 0, text.index("\0"))
            raise InputError(f"{cause}. For the latter, pass --encoding utf-16-le.", name, line)
        yield text if offset else text.removeprefix("\ufeff")
        if not data:
            return
        offset += len(data)
        line += text.count("\n")
        data = stream.read(_CHUNK_BYTES)
