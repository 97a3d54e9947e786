"""Laying out a treebank's finished trees as a release of Universal Dependencies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from fewtrees.corpus import drafts
from fewtrees.corpus.formats.conllu import format_sentence
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import Sentence, count_words
from fewtrees.corpus.spacing import nfc
from fewtrees.corpus.treebank import read_treebanks
from fewtrees.errors import InputError, warn
from fewtrees.ud.readme import write_readme
from fewtrees.ud.sides import SIDES, Document, choose_sides
from fewtrees.utils.files import StrPath, write_text

_NAME = re.compile("[a-z]{2,3}_[a-z0-9]+")
_SIDE_IN_NAME = re.compile(r"-ud-(train|dev|test)\b[^/\\]*$")
_OPENING = re.compile(r"#\s*new(doc|par)\b")
_LEAST_SENTENCES, _LEAST_WORDS = 20, 100


@dataclass(frozen=True)
class Side:
    path: Path
    sentences: int
    words: int


@dataclass(frozen=True)
class Release:
    """`sides` has those of "train", "dev" and "test" that hold anything. The counts are of sentences left out."""

    sides: dict[str, Side]
    drafts: int
    unfinished: int


def split(*treebanks: StrPath, output: StrPath, name: str, encoding: str | None = None) -> Release:
    """Write the confirmed trees into the folder `output`, in UD's files and sizes, with a README.

    `name` is as in "wo_wtb". Sentences that the folder holds already keep their sides.
    """
    if not _NAME.fullmatch(name := name.lower()):
        remedy = "Join the language's ISO 639 code and a short name for the treebank, as in wo_wtb."
        raise InputError(f"'{name}' is not a name that UD gives files. {remedy}")
    paths = {side: Path(output, f"{name}-ud-{side}.conllu") for side in SIDES}
    sentences = list(identified(read_treebanks(treebanks, encoding)))
    _check_destination(Path(output), list(paths.values()), sentences)
    unconfirmed = sum(any(drafts.unchecked_values(sentence)) for sentence in sentences)
    if not (documents := list(_finished_documents(sentences))):
        cause = f"no sentence is a whole, confirmed tree (sentences: {len(sentences):,}; drafts: {unconfirmed:,})"
        raise InputError(f"{cause}. Correct and accept some with 'fewtrees review'.")
    earlier = {side: read_treebanks([path], None) for side, path in paths.items() if path.exists()}
    sides = choose_sides(documents, earlier or _named_sides(sentences))
    released = [sentence for own in sides.values() for sentence in own]
    _report_losses(released, earlier, output)
    Path(output).mkdir(parents=True, exist_ok=True)
    for side, own in sides.items():
        if own:
            write_text(paths[side], (nfc(format_sentence(sentence)) for sentence in own))
        else:
            paths[side].unlink(missing_ok=True)
    write_readme(Path(output), name, sides := {side: own for side, own in sides.items() if own})
    sizes = {side: Side(paths[side], len(own), count_words(own)) for side, own in sides.items()}
    return Release(sizes, unconfirmed, len(sentences) - len(released) - unconfirmed)


def _check_destination(folder: Path, paths: list[Path], sentences: list[Sentence]) -> None:
    if folder.is_file():
        raise InputError("is a file, and a release is a folder. Give it another name.", folder)
    inputs = {Path(source).resolve() for source in {sentence.source for sentence in sentences} if source}
    if shared := inputs.intersection(path.resolve() for path in paths):
        remedy = "Keep the treebank that you work on outside the release's folder."
        raise InputError(f"is an input, and would be written over without its drafts. {remedy}", min(shared))
    if others := sorted(set(folder.glob("*-ud-*.conllu")) - set(paths)):
        remedy = "Give the same --name as before, or another folder."
        raise InputError(f"belongs to a release of another name. {remedy}", others[0])


def _finished_documents(sentences: list[Sentence]) -> Iterator[Document]:
    """Where a file marks no document, each sentence stands alone. One that is left out hands on what it opened."""
    for _, own in groupby(sentences, lambda sentence: sentence.source):
        document: Document = []
        openings: dict[str, str] = {}
        is_marked = False
        for sentence in own:
            opened = {found[1]: line for line in sentence.comments if (found := _OPENING.match(line))}
            is_marked |= "doc" in opened
            openings = opened if "doc" in opened else openings | opened
            if document and ("doc" in opened or not is_marked):
                yield document
                document = []
            if _is_finished(sentence):
                drafts.accept(sentence)
                drafts.strip_confidence(sentence)
                if openings != opened:
                    others = [line for line in sentence.comments if not _OPENING.match(line)]
                    sentence.comments = [*openings.values(), *others]
                document.append(sentence)
                openings = {}
        if document:
            yield document


def _is_finished(sentence: Sentence) -> bool:
    is_whole = all(word.head is not None and word.deprel and word.upos for word in sentence.words)
    return is_whole and not any(drafts.unchecked_values(sentence))


def _named_sides(sentences: list[Sentence]) -> dict[str, list[Sentence]]:
    """Those of a release that is itself the input. One of its files alone is just a treebank."""
    sides: dict[str, list[Sentence]] = {}
    for sentence in sentences:
        if found := _SIDE_IN_NAME.search(sentence.source or ""):
            sides.setdefault(found[1], []).append(sentence)
    return sides if len(sides) > 1 else {}


def _report_losses(released: list[Sentence], earlier: dict[str, list[Sentence]], folder: StrPath) -> None:
    if len(released) < _LEAST_SENTENCES or count_words(released) < _LEAST_WORDS:
        warn(f"UD takes a treebank only from {_LEAST_SENTENCES} sentences and {_LEAST_WORDS} words on.")
    names, texts = {s.sent_id for s in released}, {nfc(s.text) for s in released}
    before = [sentence for own in earlier.values() for sentence in own]
    lost = sum(sentence.sent_id not in names and sentence.text not in texts for sentence in before)
    if 2 * lost > len(before):
        cause = f"{lost:,} of the {len(before):,} sentences that it holds would be lost"
        raise InputError(f"{cause}. Name all the treebank's files, and not only new ones, or another folder.", folder)
    if lost:
        warn(f"{lost:,} sentences that it held are now drafts, or are gone, and so leave the release.", folder)
