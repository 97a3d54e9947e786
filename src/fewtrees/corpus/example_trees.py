"""Reading the treebanks whose confirmed values a starter learns from with no training."""

import re
from collections.abc import Sequence
from pathlib import Path

from fewtrees.corpus.formats.registry import format_of
from fewtrees.corpus.sentence import Sentence, has_arcs, is_bare
from fewtrees.corpus.treebank import TreebankReader, find_files, is_treebank_file
from fewtrees.errors import InputError, warn
from fewtrees.utils.files import NotTextError, read_chunks

# A treebank's first row, however its columns are separated, so that a damaged treebank is not taken for a text.
_FIRST_ROW = re.compile(r'(^|[\r\n])"?1"?[\t ,;][^\r\n]*_|(?i:global.columns|\bid\t)')


def read_examples(treebanks: Sequence[Path]) -> list[Sentence]:
    """Return the confirmed parts of these treebanks' sentences. In a folder, the dev and test files are left alone."""
    examples = []
    for treebank in treebanks:
        files = find_files([treebank])
        if not files.train:
            raise InputError("holds only dev and test files. To learn from one of them, name it.", treebank)
        sentences = [sentence for path in files.train for sentence in _confirmed_parts(path)]
        if not any(map(has_arcs, sentences)):
            remedy = "Correct some of its trees with 'fewtrees review', or confirm them all with 'fewtrees accept'."
            warn(f"holds no confirmed arc to learn from. {remedy}", treebank)
        examples += sentences
    return examples


def check_has_trees(path: Path, encoding: str | None) -> None:
    """Refuse a file that is a text and no treebank, which would otherwise be listed as so many broken sentences."""
    if is_treebank_file(path) or not path.is_file():
        return
    if format_of(path, encoding) != "conllu" and not _FIRST_ROW.search(next(read_chunks(path, encoding))):
        remedy = "To draft some, run 'fewtrees parse starter FILE -o drafts.conllu', and correct them."
        raise InputError(f"is a text, with no trees to learn from yet. {remedy}", path)


def _confirmed_parts(path: Path) -> list[Sentence]:
    # `--encoding` is not applied. It describes the text to parse, whose treebank was most likely written as UTF-8.
    reader = TreebankReader(encoding=None, trust_drafts=False)
    try:
        check_has_trees(path, None)
        sentences = reader.read(path)
    except NotTextError:
        remedy = "Make a copy that is, with 'fewtrees convert FILE --encoding cp1252 -o COPY' and its own encoding."
        raise InputError(f"is not UTF-8, as examples must be. {remedy}", path) from None
    if reader.faults:
        raise InputError(f"{reader.faults[0]} 'fewtrees check' lists every fault in the examples.")
    return [sentence for sentence in sentences if not all(map(is_bare, sentence.words))]
