"""Starting a review: its treebank, its folder, its model and its queue."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from fewtrees.annotation.suspects import read_suspects
from fewtrees.annotation.updating.update import Updated, update_file
from fewtrees.corpus.formats.registry import format_of
from fewtrees.corpus.interlinear.roles import Choices
from fewtrees.corpus.sentence import Sentence, has_all_heads
from fewtrees.corpus.treebank_file import TreebankFile
from fewtrees.errors import InputError, InputWarning
from fewtrees.language.statements import Language
from fewtrees.model.model import Model
from fewtrees.model.storage.manifest import MANIFEST, read_manifest
from fewtrees.reading.reader import Reader
from fewtrees.reading.tokenizer.rule_segmenter import RuleSegmenter
from fewtrees.review.editor import Editor, load_drafting_model
from fewtrees.review.language_file import LanguageFile
from fewtrees.review.learner import FurtherTreebanks, identity_of
from fewtrees.review.scheme import Scheme
from fewtrees.review.session import REPLACED_MODEL
from fewtrees.review.store.memory import Memory
from fewtrees.review.suspect_queue import SuspectQueue
from fewtrees.starter import STARTER
from fewtrees.utils.files import check_can_create
from fewtrees.utils.progress import Reporter
from fewtrees.utils.terminal import counted


@dataclass(frozen=True)
class Source:
    """The file or folder that a review is started with, and how to read it."""

    path: Path
    format: str | None
    encoding: str | None
    choices: Choices
    # The language file that was named, if any.
    language: Path | None = None

    def is_same(self, path: Path) -> bool:
        return path.exists() and path.samefile(self.path)

    def treebank(self, output: Path | None) -> Path:
        """Return the file to edit: `output`, or this one if it is CoNLL-U, or else a .conllu file beside it."""
        path = self.path
        if path.is_dir() and not output:
            raise InputError("is a folder. Name the one file to edit, or with -o a treebank for all its files.", path)
        kind = path.is_file() and (self.format or format_of(path, self.encoding))
        is_conllu = kind == "conllu" or (kind == "text" and not path.stat().st_size and not output)
        treebank = output or (path if is_conllu else path.with_suffix(".conllu"))
        if treebank.is_dir() or (self.is_same(treebank) and not is_conllu):
            raise InputError("cannot hold the treebank. Give -o the name of a CoNLL-U file.", treebank)
        return treebank

    def sentences(self, model: Model | None, treebank: Path, language: Language) -> Iterator[Sentence]:
        """Read the source. If it is a folder that holds the treebank, the treebank is no part of it."""
        segmenter = model.segmenter if model else RuleSegmenter()
        reader = Reader(segmenter, output=treebank, is_conversion=True, language=language, as_exported=True)
        return reader.files([self.path], self.format, self.encoding, self.choices)


@contextmanager
def review_folder(treebank: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Yield the folder beside the treebank, and a list of what had to be made. A fault removes what is still listed."""
    folder = treebank.resolve().with_name(f"{treebank.resolve().name}.review")
    made = [path for path in (treebank, folder) if not path.exists()]
    try:
        try:
            if treebank in made:
                treebank.touch()
            folder.mkdir(exist_ok=True)
        except OSError as error:
            remedy = "Name a treebank in a folder that you can write to, with -o."
            raise InputError(f"cannot be written: {error.strerror}. {remedy}", error.filename) from None
        check_can_create(folder, is_folder=True)
        yield folder, made
    except BaseException:
        if folder in made:
            shutil.rmtree(folder, ignore_errors=True)
        if treebank in made and treebank.exists():
            treebank.unlink()
        raise


def open_editor(
    source: Source,
    treebank: Path,
    folder: Path,
    memory: Memory,
    given: Path | None,
    further: FurtherTreebanks,
    device: str,
) -> tuple[Editor, list[str]]:
    """Open the treebank, update it from the source, and draft what that brought. Also return what there is to say."""
    chosen = _newest_model(given, folder / "model", memory)
    notices = []
    if given and chosen != given:
        notices.append(f"Drafts come from {chosen}, which was retrained here and is newer than {given}.")
    elif given and (folder / "model" / MANIFEST).exists() and given.resolve() != folder / "model":
        notices.append(f"Drafts come from {given}. To use the model that was retrained here, leave out --model.")
    file = TreebankFile(treebank, source.encoding if source.is_same(treebank) else None, folder / "lock")
    editor = Editor(file, memory, load_drafting_model(chosen, device) if chosen else None, further)
    language_file = LanguageFile(editor, memory)
    if source.language:
        notices += language_file.take(source.language)
    restated = [entry.sentence for change in language_file.refresh() for entry in change.new]
    report = Updated()
    if not source.is_same(treebank):
        # The entries that match nothing are named below, for the whole treebank.
        language = replace(language_file.language, source=None)
        report = update_file(file, source.sentences(editor.model, treebank, language), language)
        if not file.entries:
            raise InputError("holds no sentence. Name a file with some text.", source.path)
        editor.refresh()
        notices += [_news(report, source.path, treebank), *report.notices()]
    if language_file.language.source:
        notices += language_file.unmatched()
    # The starter speaks UD, so a treebank in another scheme is drafted only once it has a model of its own.
    if not chosen and "deprel" in Scheme(editor.catalogue, {}).ud_columns:
        editor.use(load_drafting_model(Path(STARTER), device))
    editor.learner.catch_up()
    # The language file may have split off clitics before there was a model to attach them.
    headless = [each.sent_id or "" for each in restated if not has_all_heads(each)]
    with warnings.catch_warnings(record=True) as advice:
        warnings.simplefilter("always", InputWarning)
        editor.draft({*report.new, *report.changed, *headless}, lambda drafts: Reporter().counted(drafts, False))
    notes = [f"Note: {note.message}" for note in advice if note.category is InputWarning]
    return editor, notices + notes[:1]


def _news(report: Updated, source: Path, treebank: Path) -> str:
    """Say what an update has brought, without the kinds of change that did not happen."""
    if report.changed or report.clashing or report.vanished:
        return f"From {source.name}, {treebank.name} has {report.counts()}."
    if report.new:
        return f"From {source.name}, {treebank.name} has {counted(len(report.new), 'new sentence')}."
    return f"{source.name} has nothing new for {treebank.name}."


def _newest_model(given: Path | None, retrained: Path, memory: Memory) -> Path | None:
    """Return the model to draft with. One that was retrained here takes the place of the one that it came from."""
    if not (retrained / MANIFEST).exists():
        return given
    if not given:
        return retrained
    identity = identity_of(read_manifest(given))
    if replaced := memory.fact(REPLACED_MODEL):
        return retrained if replaced == identity else given
    # The first release did not record which one that was.
    is_newer = given.is_dir() and (given / MANIFEST).stat().st_mtime > (retrained / MANIFEST).stat().st_mtime
    return given if is_newer else retrained


def load_queue(path: Path, queue: SuspectQueue) -> list[str]:
    """Add the suspects of an audit's file to the queue, and return what there is to say about them."""
    suspects = read_suspects(path)
    found = list(filter(queue.has_word_of, suspects))
    if suspects and not found:
        cause = f"none of its {len(suspects):,} arcs is in this treebank: it is an audit of {suspects[0].file}"
        raise InputError(f"{cause}. Review that file, or audit this one.", path)
    queue.add(found)
    if lost := len(suspects) - len(found):
        return [f"Of the {len(suspects):,} arcs in {path.name}, {lost:,} are not in this treebank."]
    return []
