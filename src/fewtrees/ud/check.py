"""Checking a treebank's files against UD's rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from fewtrees.corpus.drafts import unchecked_values
from fewtrees.corpus.formats.conllu import Block, parse_block, split_blocks
from fewtrees.corpus.formats.conllu_plus import STANDARD
from fewtrees.corpus.formats.foreign import refuse_foreign
from fewtrees.corpus.sentence import Sentence, count_words, has_space_after
from fewtrees.corpus.treebank import find_files
from fewtrees.errors import InputError
from fewtrees.ud.layout import REWRITE, file_faults, row_faults
from fewtrees.ud.validation import check_sentence
from fewtrees.ud.wellformed import Finding, is_enhanced
from fewtrees.utils.files import StrPath, display_name, lines_with_ends, marked_encoding, read_chunks


@dataclass(frozen=True)
class Report:
    """`drafts` counts the sentences that hold `unchecked` values: a model's guesses that nobody has confirmed."""

    findings: list[Finding]
    sentences: int
    words: int
    drafts: int
    unchecked: int


def check(*treebanks: StrPath, encoding: str | None = None) -> Report:
    """Check CoNLL-U files, or folders of them, against UD's levels 1 and 2 and its universal rules on trees."""
    files = find_files(treebanks)
    findings: list[Finding] = []
    sentences: list[Sentence] = []
    for path in (*files.train, *files.dev, *files.test):
        own = _File(path, encoding)
        findings += own.findings
        sentences += own.sentences
    findings += _across_sentences(sentences)
    findings.sort(key=lambda finding: (finding.file or "", finding.line or 0))
    unchecked = [count for sentence in sentences if (count := sum(unchecked_values(sentence)))]
    return Report(findings, len(sentences), count_words(sentences), len(unchecked), sum(unchecked))


class _File:
    """A sentence that cannot be read is a finding, and the rest are checked all the same."""

    def __init__(self, path: Path, encoding: str | None):
        refuse_foreign(path)
        name = display_name(path)
        lines = list(lines_with_ends(read_chunks(path, encoding), name))
        blocks = list(split_blocks((line.rstrip("\r\n") for line in lines), name))
        if blocks and not any("\t" in line or line[0].isdigit() for block in blocks for line in block.lines):
            raise InputError("is not CoNLL-U. To make a treebank of it, start with 'fewtrees parse'.", name)
        self.sentences: list[Sentence] = []
        findings = [*_encoding_faults(path, encoding), *file_faults(lines)]
        if blocks and blocks[0].columns != STANDARD:
            findings.append(Finding("number-of-columns", None, "the columns are not UD's ten", REWRITE, line=1))
        findings += (finding for block in blocks for finding in self._check(block))
        self.findings = [replace(finding, file=name) for finding in findings]

    def _check(self, block: Block) -> Iterator[Finding]:
        try:
            sentence = parse_block(replace(block, source=None), arcs=False)
        except InputError as error:
            cause, _, remedy = str(error).partition(". ")
            place, _, message = cause.partition(": ")
            yield Finding("unreadable-sentence", None, message, remedy, line=int(place.removeprefix("line ")))
            return
        sentence.source = block.source
        self.sentences.append(sentence)
        rows = {number: line for number, line in enumerate(block.lines, block.line) if not line.startswith("#")}
        for number, row in rows.items() if block.columns == STANDARD else ():
            yield from (replace(fault, sent_id=sentence.sent_id, line=number) for fault in row_faults(row))
        lines = {row.partition("\t")[0]: number for number, row in rows.items()}
        for finding in check_sentence(sentence):
            yield replace(finding, line=lines.get(str(finding.word), block.line))


def _encoding_faults(path: Path, encoding: str | None) -> Iterator[Finding]:
    marked = marked_encoding(path.read_bytes()[:4]) if path.is_file() else None
    if marked == "utf-8":
        yield Finding("invalid-line", None, "the file starts with a byte-order mark", REWRITE, line=1)
    elif (used := marked or encoding or "utf-8").lower().replace("-", "") != "utf8":
        yield Finding("invalid-utf", None, f"the file is in {used}, and not in UTF-8", REWRITE, line=1)


def _across_sentences(sentences: list[Sentence]) -> Iterator[Finding]:
    for key in ("sent_id", "parallel_id"):
        first: dict[str, Sentence] = {}
        for sentence in sentences:
            if (name := sentence.comment(key)) and (earlier := first.setdefault(name, sentence)) is not sentence:
                message = f"the sentence at line {earlier.line} of {earlier.source} has the same {key}"
                yield _about(sentence, f"non-unique-{key.replace('_', '-')}", message, "Change one of the two.")
    for before, sentence in pairwise(sentences):
        opens = any(line.lstrip("# ").startswith(("newdoc", "newpar")) for line in sentence.comments)
        if opens and before.source == sentence.source and not has_space_after([*before.tokens()][-1]):
            message = "a document or paragraph starts here, but the sentence before ends in SpaceAfter=No"
            yield _about(sentence, "spaceafter-newdocpar", message, "Remove that SpaceAfter=No.")
        if is_enhanced(sentence) != is_enhanced(before):
            message = "only one of this sentence and the one before has DEPS"
            yield _about(sentence, "edeps-only-sometimes", message, "Fill in DEPS everywhere, or nowhere.")


def _about(sentence: Sentence, rule: str, message: str, remedy: str) -> Finding:
    return Finding(rule, None, message, remedy, sentence.sent_id, sentence.source, sentence.line)
