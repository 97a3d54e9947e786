"""Laying out a treebank's finished trees as a release of Universal Dependencies."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from fewtrees.corpus import drafts
from fewtrees.corpus.advice import forget_advice
from fewtrees.corpus.formats.conllu import format_sentence
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.outputs import HOW_TO_OVERWRITE
from fewtrees.corpus.persons_work import PersonsWork, is_finished
from fewtrees.corpus.sentence import Sentence, count_words
from fewtrees.corpus.spacing import nfc
from fewtrees.corpus.treebank import read_treebanks
from fewtrees.errors import InputError, warn
from fewtrees.ud.readme import write_readme
from fewtrees.ud.registration import Registration, registration_of, write_registration
from fewtrees.ud.sides import SIDES, Document, Sides, choose_sides, match_earlier
from fewtrees.utils.files import StrPath, check_can_create, write_text
from fewtrees.utils.receipts import is_changed_output, keep_receipt

_SIDE_IN_NAME = re.compile(r"-ud-(train|dev|test)\b[^/\\]*$")
_OPENING = re.compile(r"#\s*new(doc|par)\b")
_LEAST_SENTENCES = 20
_LEAST_WORDS = 100

# What `update` remembers of a sentence's source, which is of no use to anyone else.
_WORKING_COMMENTS = ("source_base", "source_clash")
_WEB_ADDRESS = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# A file: address, or a path from a drive, a network share or a home folder. It runs to its last slash.
_LOCAL_FOLDER = re.compile(
    r"(?<![^\s=(\"'])(?:file:/|[A-Z]:[/\\]|\\\\\w|~/|/(?:Users|home|Volumes)/)[^|]*[/\\]|file:/+"
)


@dataclass(frozen=True)
class Side:
    """One file of a release, and its size."""

    path: Path
    sentences: int
    words: int


@dataclass(frozen=True)
class Release:
    """An account of a release. `sides` has those of "train", "dev" and "test" that hold anything.

    `drafts` and `unfinished` count the sentences that were left out, and `moved` those that left the test side.
    """

    sides: dict[str, Side]
    drafts: int
    unfinished: int
    moved: int = 0
    # What must be registered with UD for the language.
    registration: Registration | None = None


def write_release(
    treebanks: Sequence[StrPath], folder: Path, name: str, language: str | None, encoding: str | None, overwrite: bool
) -> Release:
    """Do the work of `fewtrees.split`. `name` is as in "wo_wtb", and `language` is the language's name, if known."""
    paths = {side: folder / f"{name}-ud-{side}.conllu" for side in SIDES}
    sentences = list(identified(read_treebanks(treebanks, encoding)))
    _check_destination(folder, list(paths.values()), sentences)
    unconfirmed = sum(any(drafts.unchecked_values(sentence)) for sentence in sentences)
    documents = list(_finished_documents(sentences))
    if not documents:
        cause = f"no sentence is a whole, confirmed tree (sentences: {len(sentences):,}; drafts: {unconfirmed:,})"
        raise InputError(f"{cause}. Correct and accept some with 'fewtrees review'.")
    released = [sentence for document in documents for sentence in document]
    earlier = {side: read_treebanks([path], None) for side, path in paths.items() if path.exists()}
    if not overwrite:
        _check_nothing_is_lost(released, earlier, paths)
    if len(released) < _LEAST_SENTENCES or count_words(released) < _LEAST_WORDS:
        warn(f"UD takes a treebank only from {_LEAST_SENTENCES} sentences and {_LEAST_WORDS} words on.")

    earlier = earlier or _named_sides(sentences)
    sides = {side: trees for side, trees in choose_sides(documents, earlier).items() if trees}
    _write_sides(sides, paths)
    write_readme(folder, name, language, sides)
    registration = registration_of(released)
    write_registration(folder, registration, name.partition("_")[0], language)
    sizes = {side: Side(paths[side], len(trees), count_words(trees)) for side, trees in sides.items()}
    earlier_side = match_earlier(released, earlier).side_of
    moved = sum(earlier_side.get(id(tree), side) != side for side, trees in sides.items() for tree in trees)
    return Release(sizes, unconfirmed, len(sentences) - len(released) - unconfirmed, moved, registration)


def _check_destination(folder: Path, paths: list[Path], sentences: list[Sentence]) -> None:
    if folder.is_file():
        raise InputError("is a file, and a release is a folder. Give it another name.", folder)
    check_can_create(folder, is_folder=True)
    for path in filter(Path.exists, paths):
        check_can_create(path)
    inputs = {Path(source).resolve() for source in {sentence.source for sentence in sentences} if source}
    if shared := inputs.intersection(path.resolve() for path in paths):
        remedy = "Keep the treebank that you work on outside the release's folder."
        raise InputError(f"is an input, and would be written over without its drafts. {remedy}", min(shared))
    if others := sorted(set(folder.glob("*-ud-*.conllu")) - set(paths)):
        remedy = "Give the same --name as before, or another folder."
        raise InputError(f"belongs to a release of another name. {remedy}", others[0])


def _check_nothing_is_lost(released: list[Sentence], earlier: Sides, paths: dict[str, Path]) -> None:
    """Refuse to drop a sentence of the earlier release, or a correction that was made in one of its files."""
    if lost := match_earlier(released, earlier).lost:
        first = lost[0]
        cause = f"sentence {first.sent_id} would be lost, being a draft or missing now ({len(lost):,} in all)"
        remedy = f"Name all the treebank's files, and accept those drafts. To drop them, {HOW_TO_OVERWRITE}."
        raise InputError(f"{cause}. {remedy}", first.source, first.line)
    for side, trees in earlier.items():
        if not is_changed_output(paths[side]):
            continue
        missing = PersonsWork(trees, paths[side])
        for sentence in released:
            missing.tick_off(sentence)
        if missing:
            cause = f"has been changed since it was released, and differs from the treebank {missing.description()}"
            raise InputError(f"{cause}. Make the change in the treebank too, or {HOW_TO_OVERWRITE}.", paths[side])


def _write_sides(sides: Sides, paths: dict[str, Path]) -> None:
    """Write the release's files.

    The test file goes last, so that a sentence which leaves it is in some file at every moment.
    """
    for side, path in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        if side in sides:
            write_text(path, (nfc(format_sentence(sentence)) for sentence in sides[side]))
            keep_receipt(path, [])
        else:
            path.unlink(missing_ok=True)


def _finished_documents(sentences: list[Sentence]) -> Iterator[Document]:
    """Group the finished trees by document, ready to publish. Where a file marks none, each sentence stands alone."""
    for _, in_file in groupby(sentences, lambda sentence: sentence.source):
        yield from filter(None, _documents_of_file(in_file))


def _documents_of_file(sentences: Iterable[Sentence]) -> Iterator[Document]:
    """A sentence that is left out hands its `newdoc` and `newpar` comments on to the next finished one."""
    document: Document = []
    waiting: dict[str, str] = {}
    marks_documents = False
    for sentence in sentences:
        opened = {found[1]: line for line in sentence.comments if (found := _OPENING.match(line))}
        if "doc" in opened:
            marks_documents = True
            waiting = {}
        waiting |= opened
        if "doc" in opened or not marks_documents:
            yield document
            document = []
        if is_finished(sentence):
            _make_public(sentence)
            if waiting != opened:
                others = [line for line in sentence.comments if not _OPENING.match(line)]
                sentence.comments = [*waiting.values(), *others]
            document.append(sentence)
            waiting = {}
    yield document


def _make_public(sentence: Sentence) -> None:
    """Remove the traces of work in progress, and the folders of the annotator's own computer."""
    drafts.accept(sentence)
    drafts.strip_confidence(sentence)
    forget_advice(sentence)
    for key in _WORKING_COMMENTS:
        sentence.set_comment(key, None)
    sentence.comments = list(map(_without_local_folders, sentence.comments))


def _without_local_folders(comment: str) -> str:
    """Shorten a path to its file's name, which still says what recording the times refer to."""
    key, _, value = comment.partition("=")
    name = key.lstrip("# ").strip()
    if name in ("text", "sent_id") or name.startswith("text_") or _WEB_ADDRESS.match(value.strip()):
        return comment
    if name.endswith("_url"):
        file_name = re.split(r"[/\\]", value)[-1].strip()
        return f"{key}= {file_name}"
    return _LOCAL_FOLDER.sub("", comment)


def _named_sides(sentences: list[Sentence]) -> dict[str, list[Sentence]]:
    """Return the sides of a release that is itself the input. One of its files alone is just a treebank."""
    sides: dict[str, list[Sentence]] = {}
    for sentence in sentences:
        if found := _SIDE_IN_NAME.search(sentence.source or ""):
            sides.setdefault(found[1], []).append(sentence)
    return sides if len(sides) > 1 else {}
