"""Files that hold no sentences as they are, with advice on each, and the limit on files that are read whole."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from fewtrees.errors import InputError
from fewtrees.utils.files import STANDARD_STREAM, StrPath, display_name, read_chunks, uncompressed_name

# The largest FLEx projects export a third of this. Reading takes about ten times a file's size in memory.
MAX_WHOLE_BYTES = 250_000_000

_AS_TEXT = "Open it, and save it as plain text (.txt) in UTF-8."
_AS_CSV = "Open it, and save it as CSV in UTF-8."
_WORD = f"a word processor's document. {_AS_TEXT}"
_PDF = "a PDF. Copy its text into a plain text file (.txt), in UTF-8."
_ARCHIVE = "an archive. Unpack it, and name the files or the folder that it holds."
_FLEX_PROJECT = "a whole FLEx project. In FLEx, choose File > Export Interlinear, and the type FLExText."
_ELAN_EXPORT = "ELAN's tab-delimited export, which does not say how its tiers belong together. Name the .eaf file."
_RECORDING = "a recording or a picture. Name the file that holds its transcription."
_BY_SUFFIX = {
    suffix: advice
    for suffixes, advice in {
        ".doc .docx .odt .rtf .pages .wpd .epub": _WORD,
        ".xlsx .xlsm": f"an Excel workbook, which is read only as a table of examples. {_AS_CSV}",
        ".xls .ods .numbers": f"a spreadsheet. {_AS_CSV}",
        ".pdf": _PDF,
        ".zip .7z .rar .tar .tgz .bz2": _ARCHIVE,
        ".fwdata .fwbackup": _FLEX_PROJECT,
        ".wav .mp3 .mp4 .m4a .flac .ogg .mov .mpg .avi .jpg .jpeg .png .tif .tiff": _RECORDING,
        ".pfsx": "ELAN's settings for a file. Name the .eaf file beside it.",
    }.items()
    for suffix in suffixes.split()
}
_BY_FIRST_BYTES = {
    b"PK\x03\x04": f"a Word file, a spreadsheet or an archive. {_AS_TEXT}",
    b"\xd0\xcf\x11\xe0": f"an old Word or Excel file. {_AS_TEXT}",
    b"%PDF-": _PDF,
    b"RIFF": _RECORDING,
    b"SQLite format": "a database. Export its texts from the program that made it.",
}
_BY_FIRST_TEXT = {
    r"%PDF-": _PDF,
    r"\{\\rtf": _WORD,
    r'(\[\s*)?\{\s*"[^"\n]*"\s*:': "JSON, but not a CLDF dataset's metadata. Put its sentences in a plain text file.",
    # Each row has a tier's name, perhaps a speaker, two times or more, and an annotation.
    r"[^\t\n]+\t([^\t\n]*\t)?(\d+[:.][\d:.]+\t|\d{3,}\t){2,}[^\t\n]*(\n|$)": _ELAN_EXPORT,
    r'File type = "ooTextFile': "a Praat TextGrid. Import it into ELAN, and name the .eaf file that ELAN saves.",
    r"(?is)(<\?xml.*?>\s*)?(<!--.*?-->\s*)*<(!doctype html|html)\b": f"a web page. {_AS_TEXT}",
}
_BY_ROOT = {
    "lift": "a LIFT dictionary, and not a text. Give it to 'train --lexicon'.",
    "languageproject": _FLEX_PROJECT,
}


def refuse_foreign(path: StrPath) -> None:
    """Refuse a file that is no text, by its name or its first bytes, before anything tries to decode it."""
    if str(path) == STANDARD_STREAM or not Path(path).is_file():
        return
    advice = _BY_SUFFIX.get(uncompressed_name(path).suffix)
    try:
        with Path(path).open("rb") as stream:
            start = stream.read(16)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}. Check the path.", path) from None
    advice = advice or next((kind for first, kind in _BY_FIRST_BYTES.items() if start.startswith(first)), None)
    if advice:
        raise InputError(f"is {advice}", path)


def refuse_markup(start: str, root: str | None, source: str) -> None:
    """Refuse markup that would otherwise be read as prose. `root` names its outermost element, if it is XML."""
    advice = next((kind for pattern, kind in _BY_FIRST_TEXT.items() if re.match(pattern, start.lstrip()[:2000])), None)
    if root and not advice:
        other = f"XML (<{root[:40]}>), but not from FLEx or ELAN. Export it as plain text, or in one of their formats."
        advice = _BY_ROOT.get(root, other)
    if advice:
        raise InputError(f"is {advice}", source)


def whole_file(path: StrPath, encoding: str | None) -> Iterator[str]:
    return within_limit(read_chunks(path, encoding), path)


def within_limit(chunks: Iterable[str], path: StrPath) -> Iterator[str]:
    """Pass the chunks on. A large file is refused at once, and a pipe or a compressed file when it gets that far."""
    size = 0
    stored = Path(path).stat().st_size if Path(path).is_file() else 0
    for chunk in chunks:
        size += len(chunk)
        if max(size, stored) > MAX_WHOLE_BYTES:
            raise too_large(path)
        yield chunk


def too_large(path: StrPath) -> InputError:
    cause = f"is larger than {MAX_WHOLE_BYTES // 10**6} MB, the limit for this format"
    return InputError(f"{cause}. Export its texts in several files.", display_name(path))
