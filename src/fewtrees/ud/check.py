"""Checking a treebank's files against UD's rules."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from fewtrees.corpus.drafts import unchecked_values
from fewtrees.corpus.formats.conllu import Block, UnreadableSentenceError, parse_block, split_blocks
from fewtrees.corpus.formats.conllu_plus import STANDARD
from fewtrees.corpus.formats.foreign import refuse_foreign
from fewtrees.corpus.sentence import Sentence, count_words, has_space_after
from fewtrees.corpus.treebank import find_files
from fewtrees.errors import InputError
from fewtrees.ud.layout import REWRITE, file_faults, row_faults
from fewtrees.ud.validation import check_sentence
from fewtrees.ud.wellformed import Finding, is_enhanced, opens_paragraph
from fewtrees.utils.files import StrPath, display_name, lines_with_ends, marked_encoding, read_chunks

_ROW_WITH_FEATURES = re.compile(r"[0-9]([^\t]*\t){5}[^_\t]")
_PARALLEL_ID = re.compile(
    r"(?P<name>[a-z]+/[-0-9a-z]+)/?(alt(?P<alt>[1-9][0-9]{0,8}))?(part(?P<part>[1-9][0-9]{0,8}))?"
)


@dataclass(frozen=True)
class Report:
    """What `check` found. `drafts` counts the sentences with `unchecked` values: guesses that nobody confirmed."""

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
        file = _File(path, encoding)
        findings += file.findings
        sentences += file.sentences
    findings += [*_across_sentences(sentences), *_parallel_numbers(sentences)]
    findings.sort(key=lambda finding: (finding.file or "", finding.line or 0))
    unchecked = [count for sentence in sentences if (count := sum(unchecked_values(sentence)))]
    return Report(findings, len(sentences), count_words(sentences), len(unchecked), sum(unchecked))


class _File:
    """One file's sentences and findings. A sentence that cannot be read is a finding, and the rest are checked."""

    def __init__(self, path: Path, encoding: str | None):
        refuse_foreign(path)
        name = display_name(path)
        lines = list(lines_with_ends(read_chunks(path, encoding), name))
        blocks = list(split_blocks((line.rstrip("\r\n") for line in lines), name))
        if blocks and not any("\t" in line or line[0].isdigit() for block in blocks for line in block.lines):
            raise InputError("is not CoNLL-U. To make a treebank of it, start with 'fewtrees parse'.", name)
        self.sentences: list[Sentence] = []
        self._has_features = any(map(_ROW_WITH_FEATURES.match, lines))
        findings = [*_encoding_faults(path, encoding), *file_faults(lines)]
        if blocks and blocks[0].columns != STANDARD:
            findings.append(Finding("number-of-columns", None, "the columns are not UD's ten", REWRITE, line=1))
        findings += (finding for block in blocks for finding in self._check(block))
        self.findings = [replace(finding, file=name) for finding in findings]

    def _check(self, block: Block) -> Iterator[Finding]:
        try:
            sentence = parse_block(block, arcs=False)
        except UnreadableSentenceError as error:
            yield Finding("unreadable-sentence", None, error.cause, error.remedy, error.sent_id, line=error.line)
            return
        self.sentences.append(sentence)
        # The reader mends what the validator rejects: a comment's trailing tabs, and its place after a range.
        comments = [line for line in block.lines if line.startswith("#")]
        sentence.comments = comments
        if comments != block.lines[: len(comments)]:
            remedy = "Move it above the sentence's first row."
            yield Finding(
                "misplaced-comment", None, "a comment follows a row", remedy, sentence.sent_id, line=block.line
            )
        rows = {number: line for number, line in enumerate(block.lines, block.line) if not line.startswith("#")}
        for number, row in rows.items() if block.columns == STANDARD else ():
            yield from (replace(fault, sent_id=sentence.sent_id, line=number) for fault in row_faults(row))
        lines = {row.partition("\t")[0]: number for number, row in rows.items()}
        for finding in check_sentence(sentence, self._has_features):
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
        opens = opens_paragraph(sentence)
        if opens and before.source == sentence.source and not has_space_after([*before.tokens()][-1]):
            message = "a document or paragraph starts here, but the sentence before ends in SpaceAfter=No"
            yield _about(sentence, "spaceafter-newdocpar", message, "Remove that SpaceAfter=No.")
        if is_enhanced(sentence) != is_enhanced(before):
            message = "only one of this sentence and the one before has DEPS"
            yield _about(sentence, "edeps-only-sometimes", message, "Fill in DEPS everywhere, or nowhere.")


def _parallel_numbers(sentences: list[Sentence]) -> Iterator[Finding]:
    """Check that the alternatives, and the parts, of one parallel sentence are each numbered from 1 or not at all."""
    earlier: dict[tuple[str, str], list[int | None]] = defaultdict(list)
    for sentence in sentences:
        if not (found := _PARALLEL_ID.fullmatch(sentence.comment("parallel_id") or "")):
            continue
        for kind in ("alt", "part"):
            number = int(found[kind]) if found[kind] else None
            numbers = earlier[found["name"], kind]
            # Without a number on the one before, this one may have none either.
            due = (None if numbers[-1] is None else numbers[-1] + 1) if numbers else number and 1
            if number != due:
                message = f"the parallel_id's {kind} is {number or 'missing'}, where {due or 'none'} is due"
                remedy = f"Number the sentences with this ID {kind}1, {kind}2 and so on, or none of them."
                yield _about(sentence, f"parallel-id-{kind}", message, remedy)
            numbers.append(number)


def _about(sentence: Sentence, rule: str, message: str, remedy: str) -> Finding:
    return Finding(rule, None, message, remedy, sentence.sent_id, sentence.source, sentence.line)
