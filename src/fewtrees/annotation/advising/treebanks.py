"""The sentences that `advise` works on, and where their advice is kept."""

from collections.abc import Callable, Sequence
from pathlib import Path

from fewtrees.annotation.advising.showing import checksum
from fewtrees.corpus.advice import advice_of, adviser_of, examples_shown, give_advice, has_advice, saw_tree
from fewtrees.corpus.formats.conllu import parse_block, read_blocks
from fewtrees.corpus.formats.registry import format_of
from fewtrees.corpus.outputs import Output
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.treebank_file import ConflictError, TreebankFile
from fewtrees.errors import InputError
from fewtrees.utils.files import STANDARD_STREAM, StrPath, check_can_create, uncompressed_name

# It returns the sentences that are to take the place of some of those that it is given, by their places.
Change = Callable[[Sequence[Sentence]], dict[int, Sentence]]

_ATTEMPTS = 20


class InPlace:
    """A CoNLL-U file in which each change is saved at once, beside whatever a review or an editor saves there."""

    def __init__(self, path: Path, encoding: str | None = None):
        check_can_create(path)
        self._file = TreebankFile(path, encoding)

    @property
    def sentences(self) -> list[Sentence]:
        self._file.refresh()
        return self._file.sentences

    def change(self, change: Change) -> int:
        """Make the change in the file as it now stands, and return how many sentences it was about."""
        for _ in range(_ATTEMPTS):
            changed = change(self.sentences)
            try:
                self._file.replace_each(changed)
            except ConflictError:
                continue
            return len(changed)
        raise InputError("is being saved by another program all the time. Try again.", self._file.path)

    def finish(self) -> None:
        """Do nothing, since all is saved."""


class InMemory:
    """Sentences that are written once, at the end, to an `output` that cannot be edited in place, or not at all."""

    def __init__(self, sentences: list[Sentence], output: Output | None = None):
        self.sentences = sentences
        self._output = output

    def change(self, change: Change) -> int:
        changed = change(self.sentences)
        self.sentences = [changed.get(place, sentence) for place, sentence in enumerate(self.sentences)]
        return len(changed)

    def finish(self) -> None:
        if self._output:
            self._output.write_sentences(self.sentences)


Treebank = InPlace | InMemory


def is_conllu(path: StrPath, encoding: str | None) -> bool:
    return str(path) != STANDARD_STREAM and Path(path).is_file() and format_of(path, encoding) == "conllu"


def sentences_in(path: StrPath, encoding: str | None = None) -> list[Sentence]:
    """Return a CoNLL-U file's sentences, whether or not their heads make trees."""
    return [parse_block(block, arcs=False) for block in read_blocks(path, encoding)]


def treebank_at(
    output: StrPath, sentences: list[Sentence], source: StrPath, is_export: bool, overwrite: bool
) -> Treebank:
    """Return the treebank at `output` for these sentences of the source, and write it there if it is not yet.

    A file that has the same text is taken as it stands, if it holds advice or the source `is_export` and no treebank.
    With `overwrite` it is replaced, but even then its advice is kept, so that nothing is asked twice.
    """
    earlier = sentences_in(output) if is_conllu(output, None) else []
    has_same_text = bool(earlier) and _text(earlier) == _text(sentences)
    goes_on = has_same_text and not overwrite and (is_export or earlier == sentences or any(map(has_advice, earlier)))
    if goes_on:
        sentences = earlier
    else:
        _carry_advice(earlier, sentences)
        Output(output, [source], overwrite=overwrite, may_keep=True).check(sentences)
    # As its own source the file gets no receipt, by which a later command would take it for one that can be made again.
    target = Output(output, [output], overwrite=True)
    if target.is_stream or uncompressed_name(output).name != Path(output).name.lower():
        return InMemory(sentences, target)
    if not goes_on:
        target.write_sentences(sentences)
    return InPlace(Path(output))


def _text(sentences: list[Sentence]) -> str:
    return "".join("".join(sentence.text for sentence in sentences).split())


def _carry_advice(earlier: list[Sentence], sentences: list[Sentence]) -> None:
    advised = {checksum(sentence): sentence for sentence in earlier if has_advice(sentence)}
    for sentence in sentences if advised else ():
        old = advised.get(checksum(sentence))
        if old and not has_advice(sentence):
            give_advice(sentence, advice_of(old), adviser_of(old) or "", examples_shown(old), saw_tree(old))
