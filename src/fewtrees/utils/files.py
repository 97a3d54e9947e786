"""Reading files as text, and writing files that appear whole or not at all."""

import codecs
import errno
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, cast

from fewtrees.errors import InputError
from fewtrees.utils.replacing import PARTIAL, UnwritableError, check_writable, partial_file_for, replacing

StrPath = str | os.PathLike[str]

STANDARD_STREAM = "-"
MAX_LINE_CHARACTERS = 1_000_000
# Converting a Windows file for Windows again doubles its carriage returns.
_LINE = re.compile(r"[^\r\n]*+(?:\r{0,2}\n|\r)|[^\r\n]+")
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_CHUNK_CHARACTERS = 1 << 16
_COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}
# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKED_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")


class NotTextError(InputError):
    """A file holds a byte that is not text in the encoding that it was read in."""


def display_name(path: StrPath) -> str:
    return "standard input" if str(path) == STANDARD_STREAM else str(path)


def uncompressed_name(path: StrPath) -> Path:
    """Return the name that says what a file holds: `a.conllu` for `A.conllu.gz`."""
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
        if not is_folder and place.is_dir():
            raise UnwritableError(errno.EISDIR, "it is a folder. Name a file.")
        if place.is_file():
            check_writable(place)
        elif not is_folder and Path(path).exists():
            # A pipe or a device is written to directly.
            return
        while is_folder and not folder.exists() and folder != folder.parent:
            folder = folder.parent
        # Only trying tells: on Windows `os.access` passes every folder, and `tempfile` retries a refusal endlessly.
        probe = partial_file_for(folder / place.name)
        probe.touch()
        probe.unlink(missing_ok=True)


def marked_encoding(start: bytes) -> str | None:
    """Return the encoding that a byte-order mark at the start names, if there is one."""
    return next((name for name in _MARKED_ENCODINGS if start.startswith("\ufeff".encode(name))), None)


def read_chunks(path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """Yield the file's text in pieces of bounded size, without its byte-order mark and with its own line ends."""
    name = display_name(path)
    try:
        with _open_text(path, encoding) as stream:
            yield from _checked_chunks(stream, name)
    except (gzip.BadGzipFile, lzma.LZMAError, zlib.error, EOFError) as error:
        raise InputError(f"cannot be unpacked ({error}). Fetch or compress it again.", name) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}. Check the path.", name) from None


def lines_with_ends(chunks: Iterable[str], source: StrPath | None = None) -> Iterator[str]:
    """Split pieces of text into lines, which keep their ends. Only line feeds and carriage returns end a line.

    A file object's own lines would not do: they take CR CR LF for two ends, and set no limit to a line's length.
    """
    count = 0
    rest = ""
    for chunk in chunks:
        text = rest + chunk
        lines = _LINE.findall(text)
        # The next chunk may complete the last line, or its end.
        if text.endswith("\n"):
            unsure = 0
        elif text.endswith("\r\r"):
            unsure = 2
        else:
            unsure = 1
        if len(text) > MAX_LINE_CHARACTERS:
            _check_lengths(lines, count + 1, source)
        whole = lines[: len(lines) - unsure]
        count += len(whole)
        rest = "".join(lines[len(whole) :])
        yield from whole
    yield from _LINE.findall(rest)


def split_lines(chunks: Iterable[str], source: StrPath | None = None) -> Iterator[str]:
    """Split pieces of text into lines, without their ends."""
    return (line.rstrip("\r\n") for line in lines_with_ends(chunks, source))


def numbered_rows(path: StrPath, encoding: str | None) -> Iterator[tuple[int, str]]:
    """Yield the file's lines with their numbers, counted from 1."""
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
    """Yield a stream whose content takes the file's place only once it is complete and on the disk."""
    if str(path) == STANDARD_STREAM:
        try:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        except OSError as error:
            # This is how Windows reports a pipe that its reader has closed.
            if error.errno == errno.EINVAL:
                raise BrokenPipeError from error
            raise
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
    """Tell whether this is what a kill in the middle of `atomic_writer` leaves behind."""
    return path.name.startswith(".") and path.suffix == PARTIAL


def _check_lengths(lines: list[str], first: int, source: StrPath | None) -> None:
    for number, line in enumerate(lines, first):
        if len(line) > MAX_LINE_CHARACTERS:
            cause = f"the line has more than {MAX_LINE_CHARACTERS:,} characters, the limit for this format"
            raise InputError(f"{cause}. Check the file's format, or split the line.", source, number)


@contextmanager
def _open_text(path: StrPath, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """Open a file, or standard input, as text. A byte that is not valid comes through as a lone surrogate."""
    is_standard = str(path) == STANDARD_STREAM
    open_bytes = _COMPRESSORS.get(Path(path).suffix.lower(), open)
    with nullcontext(sys.stdin.buffer) if is_standard else open_bytes(path, "rb") as source:
        buffered = io.BufferedReader(cast(io.RawIOBase, source))
        try:
            encoding = marked_encoding(buffered.peek(4)) or encoding or "utf-8"
            try:
                text = io.TextIOWrapper(buffered, encoding, errors="surrogateescape", newline="")
            except LookupError:
                raise InputError(f"unknown encoding '{encoding}'. Try a name such as cp1252 or utf-16-le.") from None
            try:
                yield text
            finally:
                text.detach()
        finally:
            # The wrappers would otherwise close standard input.
            buffered.detach()


def _checked_chunks(stream: io.TextIOWrapper, name: str) -> Iterator[str]:
    """Read the stream in pieces, of which there is at least one, and refuse the first byte that is not text."""
    line = 1
    is_ascii = True
    try:
        chunk = stream.read(_CHUNK_CHARACTERS).removeprefix("\ufeff")
        while True:
            if fault := _NOT_TEXT.search(chunk):
                is_ascii = is_ascii and _NOT_TEXT.sub("", chunk).isascii()
                line += _count_line_ends(chunk[: fault.start()])
                raise NotTextError(_explain_bad_byte(fault, stream.encoding, is_ascii), name, line)
            yield chunk
            line += _count_line_ends(chunk)
            is_ascii = is_ascii and chunk.isascii()
            chunk = stream.read(_CHUNK_CHARACTERS)
            if not chunk:
                return
    except UnicodeError:
        raise InputError(f"is not valid {stream.encoding}. Save it as UTF-8, or name its --encoding.", name) from None


def _explain_bad_byte(fault: re.Match[str], encoding: str, is_otherwise_ascii: bool) -> str:
    """Show where the byte stands, and give the remedy that suits the rest of the file."""
    if fault[0] == "\0":
        cause = "holds the byte 0x00, so it is not text, or is UTF-16 without a byte-order mark"
        return f"{cause}. For the latter, pass --encoding utf-16-le."
    before = re.split("[\r\n]", fault.string[: fault.start()][-20:])[-1]
    after = re.split("[\r\n]", fault.string[fault.start() :][:20])[0]
    place = _NOT_TEXT.sub("?", before + after)
    cause = f"byte 0x{ord(fault[0]) & 0xFF:02X}, the ? in '{place}', is not valid {encoding}"
    if codecs.lookup(encoding).name != "utf-8":
        return f"{cause}. Leave out --encoding if the file is UTF-8, or else name the encoding that it was saved in."
    if is_otherwise_ascii:
        return f"{cause}. Name the file's encoding, as in --encoding cp1252, or save it as UTF-8."
    return f"{cause}, though other letters are. Open the file as UTF-8 in a text editor, retype that one, and save it."


def _count_line_ends(text: str) -> int:
    return text.count("\n") or text.count("\r")
