"""Bytes to text, and files that appear whole or not at all."""

import codecs
import gzip
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from fewtrees.errors import InputError
from fewtrees.utils.replacing import PARTIAL, UnwritableError, partial_file_for, replacing

StrPath = str | os.PathLike[str]

STANDARD_STREAM = "-"
MAX_LINE_CHARACTERS = 1_000_000
# Converting a Windows file for Windows again doubles its carriage returns.
_LINE = re.compile(r"[^\r\n]*+(?:\r{0,2}\n|\r)|[^\r\n]+")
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


def cache_folder() -> Path:
    """Return the folder for what can be fetched or made again. The docs name this place, so no library chooses it."""
    usual = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
    return Path(os.environ.get("FEWTREES_CACHE") or Path(usual) / "fewtrees")


def check_exists(path: StrPath) -> None:
    if str(path) != STANDARD_STREAM and not Path(path).exists():
        raise InputError("cannot be read: there is no such file. Check the path.", path)


def check_can_create(path: StrPath, *, is_folder: bool = False) -> None:
    """Refuse, before any work, a file or folder that could not be written. A folder's parents are made with it."""
    place = Path(path).resolve()
    folder = place if is_folder else place.parent
    with _write_faults_explained(path):
        while is_folder and not folder.exists() and folder != folder.parent:
            folder = folder.parent
        # Only trying tells: on Windows `os.access` passes every folder, and `tempfile` retries a refusal endlessly.
        probe = partial_file_for(folder / place.name)
        probe.touch()
        probe.unlink(missing_ok=True)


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


def lines_with_ends(chunks: Iterable[str], source: StrPath | None = None) -> Iterator[str]:
    """Line feeds and carriage returns end a line. Unicode's other separators may stand inside a field."""
    count, rest = 0, ""
    for chunk in chunks:
        lines = _LINE.findall(text := rest + chunk)
        # The next chunk may complete the last line, or its end.
        unsure = 2 if text.endswith("\r\r") else int(not text.endswith("\n"))
        if len(text) > MAX_LINE_CHARACTERS:
            _check_lengths(lines, count + 1, source)
        whole = lines[: len(lines) - unsure]
        count, rest = count + len(whole), "".join(lines[len(whole) :])
        yield from whole
    yield from _LINE.findall(rest)


def split_lines(chunks: Iterable[str], source: StrPath | None = None) -> Iterator[str]:
    return (line.rstrip("\r\n") for line in lines_with_ends(chunks, source))


def numbered_rows(path: StrPath, encoding: str | None) -> Iterator[tuple[int, str]]:
    """The file's lines, counted from 1."""
    return enumerate(split_lines(read_chunks(path, encoding), display_name(path)), 1)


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
    with _write_faults_explained(path):
        # Pipes and devices, such as /dev/null, must be written to and never replaced.
        is_special = Path(path).exists() and not Path(path).is_file()
        with Path(path).open("wb") if is_special else replacing(Path(path).resolve()) as stream:
            yield stream


@contextmanager
def _write_faults_explained(path: StrPath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except UnwritableError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None
    except OSError as error:
        message = f"cannot be written: {error.strerror}. Check the folder, its permissions and the free space."
        raise InputError(message, path) from None


def is_partial_file(path: Path) -> bool:
    """Whether this is what a kill in the middle of `atomic_writer` leaves behind."""
    return path.name.startswith(".") and path.suffix == PARTIAL


def _check_lengths(lines: list[str], first: int, source: StrPath | None) -> None:
    for number, line in enumerate(lines, first):
        if len(line) > MAX_LINE_CHARACTERS:
            cause = f"the line has more than {MAX_LINE_CHARACTERS:,} characters, the limit for this format"
            raise InputError(f"{cause}. Check the file's format, or split the line.", source, number)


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
            line += _count_line_ends(error.object[: error.start].decode("latin-1"))
            cause = f"byte 0x{error.object[error.start]:02X} at offset {position} is not valid {encoding}"
            raise InputError(f"{cause}. {remedy}", name, line) from None
        except UnicodeError as error:
            raise InputError(f"{error}. {remedy}", name, line) from None
        if "\0" in text:
            cause = "holds the byte 0x00, so it is not text, or is UTF-16 without a byte-order mark"
            line += _count_line_ends(text.partition("\0")[0])
            raise InputError(f"{cause}. For the latter, pass --encoding utf-16-le.", name, line)
        yield text if offset else text.removeprefix("\ufeff")
        if not data:
            return
        offset += len(data)
        line += _count_line_ends(text)
        data = stream.read(_CHUNK_BYTES)


def _count_line_ends(text: str) -> int:
    return text.count("\n") or text.count("\r")
