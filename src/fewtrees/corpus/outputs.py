"""The guard behind every output file that a user names: what a person made is not written over.

An existing file may be replaced if fewtrees wrote it and nobody has changed it since, or if it is CoNLL-U and the new
sentences keep all that a person gave or confirmed in it, and its advice, which may have cost money. Anything else
needs `overwrite`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path
from typing import NoReturn

from fewtrees.corpus.advice import has_advice
from fewtrees.corpus.drafts import ARC
from fewtrees.corpus.formats.conllu import format_sentences, parse_block, read_blocks
from fewtrees.corpus.persons_work import PersonsWork, is_finished
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.treebank import is_treebank_file
from fewtrees.errors import InputError
from fewtrees.utils.files import STANDARD_STREAM, NotTextError, StrPath, check_can_create, write_bytes, write_text
from fewtrees.utils.receipts import keep_receipt, receipt_of
from fewtrees.utils.terminal import counted

HOW_TO_OVERWRITE = "give --overwrite (from Python, overwrite=True)"

# One of these stands among the sources of what a program wrote, since a program may have made trees of its own.
_PROGRAMS_TREES = "<trees from Python>"
_PROGRAMS_DRAFTS = "<drafts from Python>"
# This stands among the sources of a rewritten treebank, which no other command could make again from its file.
REWRITING_RULES = "<rules>"


class Output:
    """A file that is about to be written. Make it before any long work, because making it refuses what it can.

    `sources` are the files that the output is made from. With `may_keep`, the output is CoNLL-U that carries on the
    annotation of its sources, so whether a treebank loses anything is decided once the sentences are known.
    `encoding` is that of the sources, which matters if the output is one of them.
    """

    def __init__(
        self,
        path: StrPath,
        sources: Iterable[StrPath] = (),
        *,
        overwrite: bool = False,
        may_keep: bool = False,
        encoding: str | None = None,
    ):
        self.path = path
        self.is_stream = str(path) == STANDARD_STREAM
        self._sources = sorted({_full_name(source) for source in sources})
        self._is_in_place = _full_name(path) in self._sources
        self._at_stake: PersonsWork | None = None
        # How often each run of forms stands in the file with advice.
        self._advised: Counter[tuple[str, ...]] = Counter()
        if self.is_stream:
            return
        check_can_create(path)
        if not overwrite and Path(path).is_file() and Path(path).stat().st_size:
            self._at_stake = self._work_at_stake(encoding if self._is_in_place else None)
        if self.has_work_at_stake and not may_keep:
            self.check([])

    @property
    def has_work_at_stake(self) -> bool:
        """Whether the new sentences may yet be refused."""
        return bool(self._at_stake or self._advised)

    def check(self, sentences: Iterable[Sentence]) -> None:
        """Refuse now if these sentences do not hold, unchanged, all that a person made in the file."""
        # Without their source, they cannot pass for sentences that a program read here and then edited.
        for _ in self._checked(replace(sentence, source=None) for sentence in sentences):
            pass

    def write_sentences(self, sentences: Iterable[Sentence]) -> None:
        """Write CoNLL-U. The file appears whole or not at all."""
        self._write(format_sentences(self._checked(sentences)))

    def write_text(self, pieces: Iterable[str]) -> None:
        """Write anything other than CoNLL-U, such as a table or a page."""
        self.check([])
        self._write(pieces)

    def _write(self, pieces: Iterable[str]) -> None:
        write_text(self.path, pieces)
        # A file that was changed in place is the only copy of its annotation, and no command can make it again.
        if not self.is_stream and not self._is_in_place:
            keep_receipt(Path(self.path), self._sources)

    def _work_at_stake(self, encoding: str | None) -> PersonsWork | None:
        """Return what the new output has to keep, or refuse if no output could keep it."""
        receipt = receipt_of(Path(self.path))
        is_untouched = receipt is not None and receipt.is_for(Path(self.path))
        # Standard input may hold something quite different each time.
        if receipt and is_untouched and receipt.has_sources(self._sources) and STANDARD_STREAM not in self._sources:
            return None
        try:
            work = PersonsWork(self._noting_advice(_sentences_in(self.path, encoding)), self.path)
        except InputError:
            self._advised.clear()
            if self._is_in_place and is_treebank_file(self.path):
                raise
            if is_untouched and not self._is_in_place:
                return None
            self._refuse(
                "has been changed since fewtrees wrote it"
                if receipt
                else "exists, and is not known to be an output of fewtrees"
            )
        if self._is_in_place:
            return work
        if receipt and not is_untouched:
            advice = f", and holds advice for {counted(self._advised.total(), 'sentence')}" if self._advised else ""
            self._refuse(f"has been changed since fewtrees wrote it{advice}")
        if not receipt and work.may_hide_corrections:
            self._refuse("holds drafts of an earlier version, which cannot show whether someone has corrected them")
        # The tags of an untouched conversion are still in its source. Its trees may be a treebank's last copy.
        return work if not is_untouched or work.has_any(ARC) else None

    def _noting_advice(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Pass the file's sentences on, and count the advised ones. A file's own editor is free to drop its advice."""
        for sentence in sentences:
            if has_advice(sentence) and not self._is_in_place:
                self._advised[_forms(sentence)] += 1
            yield sentence

    def _checked(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Pass the sentences on, and refuse after the last one if the file holds work that none of them kept."""
        if not self.has_work_at_stake:
            yield from sentences
            return
        missing = self._at_stake.copy() if self._at_stake else None
        advised = self._advised.copy()
        for sentence in sentences:
            if missing:
                missing.tick_off(sentence)
            if has_advice(sentence):
                advised[_forms(sentence)] -= 1
            yield sentence
        if missing:
            self._refuse(f"holds a person's work that the new output would not keep, {missing.description()}")
        if lost := sum(number for number in advised.values() if number > 0):
            self._refuse(f"holds advice for {counted(lost, 'sentence')} that the new output would not keep")

    def _refuse(self, cause: str) -> NoReturn:
        remedy = f"Choose another name, or {HOW_TO_OVERWRITE} to replace it."
        if self._advised:
            remedy = f"'fewtrees update' brings in a new export, and keeps the advice. {remedy}"
        raise InputError(f"{cause}, so it was left as it is. {remedy}", self.path) from None


def write(sentences: Iterable[Sentence], path: StrPath, *, overwrite: bool = False) -> None:
    """Write CoNLL-U. The file appears whole or not at all.

    Unless `overwrite` is set, a file that holds a person's work is replaced only by sentences that keep that work, or
    that were read from it and then changed.
    """
    rest = iter(sentences)
    first = list(islice(rest, 1))
    sources = [sentence.source for sentence in first if sentence.source]
    sources.append(_PROGRAMS_TREES if any(map(is_finished, first)) else _PROGRAMS_DRAFTS)
    try:
        output = Output(path, sources, overwrite=overwrite, may_keep=True)
    except NotTextError:
        # The program read this file in an older encoding. Any such encoding shows which values are confirmed.
        output = Output(path, sources, may_keep=True, encoding="latin-1")
    output.write_sentences(chain(first, rest))


def keep_copy(path: Path, command: str) -> Path:
    """Copy a file that this command will change in place to a name beside it, which none takes for a treebank's."""
    names = (path.with_name(f"{path.name}.before-{command}-{number}.bak") for number in count(1))
    copy = next(name for name in names if not name.exists())
    write_bytes(copy, path.read_bytes())
    return copy


def _forms(sentence: Sentence) -> tuple[str, ...]:
    return tuple(word.form for word in sentence.words)


def _full_name(path: StrPath) -> str:
    is_no_file = str(path) in (STANDARD_STREAM, _PROGRAMS_TREES, _PROGRAMS_DRAFTS, REWRITING_RULES)
    return str(path) if is_no_file else str(Path(path).resolve())


def _sentences_in(path: StrPath, encoding: str | None) -> Iterator[Sentence]:
    return (parse_block(block, arcs=False) for block in read_blocks(path, encoding))
