"""Every format that sentences are read from, and how a file's format is recognised.

A new format of glossed text needs a file with its reader, an entry in `INTERLINEAR`, and a sign in `format_by_content`.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from fewtrees.corpus.formats.cldf import read_cldf
from fewtrees.corpus.formats.conllu_plus import declared_columns
from fewtrees.corpus.formats.elan import read_elan
from fewtrees.corpus.formats.flex import read_flex
from fewtrees.corpus.formats.foreign import refuse_foreign, refuse_markup, within_limit
from fewtrees.corpus.formats.toolbox import read_toolbox
from fewtrees.corpus.interlinear.roles import Choices
from fewtrees.corpus.interlinear.sentences import as_identifier
from fewtrees.corpus.interlinear.texts import Interlinear
from fewtrees.corpus.treebank import is_treebank_file
from fewtrees.errors import InputError, warn
from fewtrees.utils.files import STANDARD_STREAM, StrPath, display_name, read_chunks, uncompressed_name

INTERLINEAR: dict[str, Callable[[Iterable[str], str | None, Choices], Interlinear]] = {
    "flex": read_flex,
    "toolbox": read_toolbox,
    "elan": read_elan,
    "cldf": read_cldf,
}
PLAIN = ("text", "lines", "horizontal", "vertical")
FORMATS = (*INTERLINEAR, *PLAIN, "conllu")

CONLLU_ROW = re.compile(r"(?:^|\r)1(\t[^\t\r\n]*){9}\t*(?:\r|$)", re.MULTILINE)
_SUFFIXES = {".flextext": "flex", ".eaf": "elan", ".sfm": "toolbox", ".tbt": "toolbox", ".csv": "cldf"}
_ROOTS = {"document": "flex", "interlinear-text": "flex", "ANNOTATION_DOCUMENT": "elan"}
_XML = re.compile(
    r"\s*+(?P<prolog>(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>\s*)*+)<(?P<root>[\w:.-]+)",
    re.DOTALL,
)
_CLDF_HEADER = re.compile(r'(?im)(^|[,;\t"])\s*(Primary.?Text|Analy[sz]ed.?Word)\s*([,;\t"]|$)')
_MARKER = re.compile(r"\s*\\(_sh|\w[\w.-]*)(\s|$)")


@dataclass(frozen=True)
class Input:
    """A file, or with no path a string. What can be read only once, such as a pipe, is kept `opened`."""

    path: StrPath | None
    format: str
    encoding: str | None = None
    opened: Iterable[str] = ()
    is_in_folder: bool = False

    @property
    def source(self) -> str | None:
        return None if self.path is None else display_name(self.path)

    @property
    def name(self) -> str:
        """For a document that has none of its own."""
        name = "" if self.path in (None, STANDARD_STREAM) else Path(self.path or "").name
        return as_identifier(re.sub(r"(?i)(\.[a-z]\w*)?(\.gz|\.xz)?$", "", name, count=1)) or "text"

    def chunks(self) -> Iterable[str]:
        return self.opened or read_chunks(self.path or "", self.encoding)

    def whole(self) -> Iterable[str]:
        return within_limit(self.chunks(), self.path or "")


def open_input(path: StrPath, input_format: str | None = None, encoding: str | None = None) -> Input:
    """Content decides the format before the name does. What is plainly no prose is refused, even if called text."""
    refuse_foreign(path)
    chunks = read_chunks(path, encoding)
    start = next(chunks)
    found = input_format or format_by_content(path, start) or _format_by_name(path)
    if found in PLAIN:
        refuse_markup(start, _xml_root(path, start, is_said_to_be_text=bool(input_format)), display_name(path))
    is_file = str(path) != STANDARD_STREAM and Path(path).is_file()
    return Input(path, found, encoding, () if is_file else chain([start], chunks))


def read_interlinear(own: Input, choices: Choices, is_alone: bool) -> Interlinear:
    """Among many files, one may well lack a tier, or be still empty."""
    file = INTERLINEAR[own.format](own.whole(), own.source, choices)
    faults = [f"has no tier, marker or column '{name}'" for name in choices.missing(file.tiers)]
    if not any(phrase.tokens for text in file.texts for phrase in text.phrases):
        faults.append("no words were found in it")
    if faults:
        message = f"{faults[0]}. See what it holds with 'convert --describe', and name its parts with --map."
        if is_alone:
            raise InputError(message, own.source)
        warn(message, own.source)
    return file


def format_of(path: StrPath, encoding: str | None = None) -> str:
    return open_input(path, None, encoding).format


def format_by_content(path: StrPath, start: str) -> str | None:
    """`start` is the beginning of the file's text."""
    if root := _xml_root(path, start):
        is_other_document = root == "document" and not re.search(r"<interlinear-text|<document[^>]*/>", start)
        return "text" if is_other_document else _ROOTS.get(root, "text")
    if not (lines := [line for line in start[:20_000].splitlines() if line.strip()]):
        return "conllu" if is_treebank_file(path) else "text"
    # Long fields are wrapped, and a title may stand above the first marker.
    if lines[0].startswith("\\_sh") or sum(bool(_MARKER.match(line)) for line in lines) > max(len(lines) / 4, 1):
        return "toolbox"
    if declared_columns(lines[0]) or (CONLLU_ROW.search(start) and lines[0].startswith(("#", "1", "ID\t"))):
        return "conllu"
    is_metadata = start.lstrip().startswith("{") and "cldf.clld.org" in start
    return "cldf" if is_metadata or _CLDF_HEADER.search("\n".join(lines[:30])) else None


def _format_by_name(path: StrPath) -> str:
    return "conllu" if is_treebank_file(path) else _SUFFIXES.get(uncompressed_name(path).suffix, "text")


def _xml_root(path: StrPath, start: str, is_said_to_be_text: bool = False) -> str | None:
    """A transcript may start with a tag such as <laughs>, so one tag alone does not make XML."""
    if not (found := _XML.match(start)):
        return None
    root = found["root"].rpartition(":")[2]
    if found["prolog"] or root in (*_ROOTS, "lift"):
        return root
    is_marked_up = uncompressed_name(path).suffix in (".xml", ".html", ".htm") or start.count("</") > 2
    is_closed = start.rstrip().endswith(f"</{found['root']}>")
    return root if (is_marked_up or is_closed) and not is_said_to_be_text else None
