"""Every format that sentences are read from, and how a file's format is recognised.

A new format of glossed text needs a file with its reader, an entry in `INTERLINEAR`, and a sign in `format_by_content`.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from fewtrees.corpus.formats.aligned import count_glossed_lines, is_aligned_text, read_aligned
from fewtrees.corpus.formats.cldf import Dataset, dataset_in, read_metadata
from fewtrees.corpus.formats.conllu_plus import declared_columns
from fewtrees.corpus.formats.elan import read_elan
from fewtrees.corpus.formats.example_columns import names_glossed_text
from fewtrees.corpus.formats.example_table import read_table, read_workbook
from fewtrees.corpus.formats.flex import read_flex
from fewtrees.corpus.formats.foreign import refuse_foreign, refuse_markup, within_limit
from fewtrees.corpus.formats.latex import GLOSSED, read_latex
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
    "cldf": read_table,
    "table": read_table,
    "latex": read_latex,
    "aligned": read_aligned,
}
PLAIN = ("text", "lines", "horizontal", "vertical")
FORMATS = (*INTERLINEAR, *PLAIN, "conllu")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")

CONLLU_ROW = re.compile(r"(?:^|\r)1(\t[^\t\r\n]*){9}\t*(?:\r|$)", re.MULTILINE)
# A first word whose ten columns are parted by spaces, with an empty one among them.
_SPACED_CONLLU_ROW = re.compile(r"1(?=.* _( |$))( +\S+){5} +(\d+|_)( +\S+){3} *")
_SUFFIXES = {
    ".flextext": "flex",
    ".eaf": "elan",
    ".sfm": "toolbox",
    ".tbt": "toolbox",
    ".csv": "table",
    ".tsv": "table",
    ".tex": "latex",
}
_ROOTS = {"document": "flex", "interlinear-text": "flex", "ANNOTATION_DOCUMENT": "elan"}
_XML = re.compile(
    r"\s*+(?P<prolog>(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>\s*)*+)<(?P<root>[\w:.-]+)",
    re.DOTALL,
)
_MARKER = re.compile(r"\s*\\(_sh|\w[\w.-]*)(\s|$)")
_LATEX = re.compile(r"^\s*\\(documentclass|begin\{(document|exe)\})", re.MULTILINE)
_JUDGED_CHARACTERS = 20_000


@dataclass(frozen=True)
class Input:
    """A file, or with no path a string. What can be read only once, such as a pipe, is kept `opened`."""

    path: StrPath | None
    format: str
    encoding: str | None = None
    opened: Iterable[str] = ()
    is_in_folder: bool = False
    # The CLDF dataset whose examples this file holds.
    dataset: Dataset | None = None

    @property
    def source(self) -> str | None:
        return None if self.path is None else display_name(self.path)

    @property
    def name(self) -> str:
        """The name for a document that has none of its own."""
        name = "" if self.path in (None, STANDARD_STREAM) else Path(self.path or "").name
        return as_identifier(re.sub(r"(?i)(\.[a-z]\w*)?(\.gz|\.xz)?$", "", name, count=1)) or "text"

    def chunks(self) -> Iterable[str]:
        return self.opened or read_chunks(self.path or "", self.encoding)

    def whole(self) -> Iterable[str]:
        return within_limit(self.chunks(), self.path or "")

    def glossed_text(self, choices: Choices) -> Interlinear:
        """Read this input, whose format is one of INTERLINEAR."""
        if self.path and _is_workbook(self.path):
            return read_workbook(Path(self.path), choices)
        if self.dataset:
            return read_table(self.whole(), self.source, choices, self.dataset)
        return INTERLINEAR[self.format](self.whole(), self.source, choices)


def open_input(path: StrPath, input_format: str | None = None, encoding: str | None = None) -> Input:
    """Recognise a file, by its content before its name. What is plainly no prose is refused, even if called text."""
    is_file = str(path) != STANDARD_STREAM and Path(path).is_file()
    if is_file and input_format in (None, "table", "cldf"):
        if _is_workbook(path):
            return Input(path, "table")
        is_table = uncompressed_name(path).suffix in (".csv", ".tsv")
        dataset = dataset_in(Path(path).parent) if is_table and input_format != "table" else None
        if dataset and dataset.examples.path.name == Path(path).name:
            return dataset_input(dataset, encoding)
    refuse_foreign(path)
    chunks = read_chunks(path, encoding)
    start = next(chunks, "")
    found = input_format or format_by_content(path, start) or _format_by_name(path, start)
    if found == "cldf" and is_file and start.lstrip().startswith("{"):
        return dataset_input(read_metadata(path), encoding)
    if found in PLAIN or (found == "table" and not input_format):
        refuse_markup(start, _xml_root(path, start, is_said_to_be_text=bool(input_format)), display_name(path))
    if found == "text" and not input_format and count_glossed_lines(start[:_JUDGED_CHARACTERS]):
        remedy = "To read only its examples, pass --input-format aligned."
        warn(f"it is read as prose, but some of its lines look like glosses. {remedy}", display_name(path))
    return Input(path, found, encoding, () if is_file else chain([start], chunks))


def dataset_input(dataset: Dataset, encoding: str | None) -> Input:
    return Input(dataset.examples.path, "cldf", encoding or dataset.examples.encoding, dataset=dataset)


def read_interlinear(given: Input, choices: Choices, is_alone: bool) -> Interlinear:
    """Read glossed text, and refuse it if it has no words or lacks a chosen tier. Among many files, only warn."""
    file = given.glossed_text(choices)
    faults = [f"has no tier, marker or column '{name}'" for name in choices.missing(file.tiers)]
    if not any(phrase.tokens for text in file.texts for phrase in text.phrases):
        faults.append("no words were found in it")
    if faults:
        message = f"{faults[0]}. See what it holds with 'convert --describe', and name its parts with --map."
        if is_alone:
            raise InputError(message, given.source)
        warn(message, given.source)
    return file


def format_of(path: StrPath, encoding: str | None = None) -> str:
    return open_input(path, None, encoding).format


def format_by_content(path: StrPath, start: str) -> str | None:
    """Return the format that the beginning of a file's text shows, or None if it shows none."""
    if root := _xml_root(path, start):
        is_other_document = root == "document" and not re.search(r"<interlinear-text|<document[^>]*/>", start)
        return "text" if is_other_document else _ROOTS.get(root, "text")
    if not (lines := _first_lines(start)):
        return "conllu" if is_treebank_file(path) else "text"
    if declared_columns(lines[0]) or (CONLLU_ROW.search(start) and lines[0].startswith(("#", "1", "ID\t"))):
        return "conllu"
    if _SPACED_CONLLU_ROW.fullmatch(next((line for line in lines if not line.startswith("#")), "")):
        return "conllu"
    if start.lstrip().startswith("{") and "cldf.clld.org" in start:
        return "cldf"
    if is_treebank_file(path) and any(line.startswith("# sent_id") for line in lines):
        return None
    if (
        not lines[0].startswith("\\_sh")
        and GLOSSED.search(start)
        and re.search(r"\\\\|//|\\glend|\\endgl|\}\s*\{", start)
    ):
        return "latex"
    # Long fields are wrapped, and a title may stand above the first marker.
    is_marked = lines[0].startswith("\\_sh") or sum(bool(_MARKER.match(line)) for line in lines) > max(
        len(lines) / 4, 1
    )
    if is_marked and not _LATEX.search(start) and uncompressed_name(path).suffix != ".tex":
        return "toolbox"
    headers = (line.replace('"', "").split(separator) for line in lines[:30] for separator in "\t,;")
    if any(map(names_glossed_text, headers)):
        return "table"
    is_table = uncompressed_name(path).suffix in (".csv", ".tsv")
    return "aligned" if not is_table and is_aligned_text(start[:_JUDGED_CHARACTERS]) else None


def _format_by_name(path: StrPath, start: str) -> str:
    """Return the format that a file's name suggests. With none, it is prose, unless it is LaTeX or a table."""
    if is_treebank_file(path):
        return "conllu"
    if named := _SUFFIXES.get(uncompressed_name(path).suffix):
        return named
    if _LATEX.search(start):
        return "latex"
    lines = _first_lines(start)
    [(tabs, rows)] = Counter(line.strip().count("\t") for line in lines).most_common(1)
    return "table" if tabs and rows >= max(0.8 * len(lines), 2 if tabs > 1 else 3) else "text"


def _first_lines(start: str) -> list[str]:
    return [line for line in start[:_JUDGED_CHARACTERS].splitlines() if line.strip()] or start.split(maxsplit=1)[:1]


def _is_workbook(path: StrPath) -> bool:
    return Path(path).suffix.lower() in WORKBOOK_SUFFIXES


def _xml_root(path: StrPath, start: str, is_said_to_be_text: bool = False) -> str | None:
    """Return the outermost element, if this is XML. A transcript may start with <laughs>, so one tag is not enough."""
    if not (found := _XML.match(start)):
        return None
    root = found["root"].rpartition(":")[2]
    if found["prolog"] or root in (*_ROOTS, "lift"):
        return root
    is_marked_up = uncompressed_name(path).suffix in (".xml", ".html", ".htm") or start.count("</") > 2
    is_closed = start.rstrip().endswith(f"</{found['root']}>")
    return root if (is_marked_up or is_closed) and not is_said_to_be_text else None
