"""Correcting a treebank in bulk: `fewtrees.rewrite`, and the report that it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from fewtrees.corpus.collection import Sentences
from fewtrees.corpus.drafts import forget_unchecked
from fewtrees.corpus.outputs import REWRITING_RULES, Output, keep_copy
from fewtrees.corpus.sentence import Sentence, copied
from fewtrees.corpus.treebank_file import ConflictError, TreebankFile
from fewtrees.errors import InputError, warn
from fewtrees.patterns.changes import Proposal, apply_rule
from fewtrees.patterns.graph import Graph
from fewtrees.patterns.matching import find
from fewtrees.patterns.rules import Rule, parse_rules
from fewtrees.patterns.searching import read_text, sentences_of, warn_of_unknown_names
from fewtrees.utils.files import STANDARD_STREAM, StrPath

# How often the rules are applied afresh to a file that another program saves meanwhile.
_ATTEMPTS = 5
# How many sentences a warning names.
_NAMED = 5


@dataclass(repr=False)
class RewriteResult:
    """What rules did. `proposals` has every match of every rule, and `sentences` the whole treebank afterwards.

    If a file was changed in place, `copy` holds it as it was.
    """

    rules: list[str]
    proposals: list[Proposal]
    sentences: Sentences
    copy: Path | None = None

    def __repr__(self) -> str:
        return f"<RewriteResult: {len(self.applied):,} matches changed, {len(self.skipped):,} skipped>"

    @property
    def applied(self) -> list[Proposal]:
        return [proposal for proposal in self.proposals if proposal.changes]

    @property
    def skipped(self) -> list[Proposal]:
        return [proposal for proposal in self.proposals if proposal.obstacle]


def rewrite(
    treebank: StrPath | Iterable[Sentence],
    rules: StrPath,
    output: StrPath | None = None,
    *,
    dry_run: bool = False,
    overwrite: bool = False,
    encoding: str | None = None,
) -> RewriteResult:
    """Apply rules in Grew's syntax, given as text or as a file, to every sentence of a treebank.

    A file is changed in place, unless there is an `output` or this is a `dry_run`. Sentences that are given are not
    changed: the result has new ones.
    """
    is_text = isinstance(rules, str) and "{" in rules
    parsed = parse_rules(str(rules)) if is_text else parse_rules(read_text(rules), str(rules))
    path = Path(treebank) if isinstance(treebank, str | PathLike) else None
    if path and path.is_dir():
        raise InputError("is a folder. Rewrite its files one at a time.", path)
    if path and str(path) == STANDARD_STREAM:
        output = output or STANDARD_STREAM
    elif path and not dry_run and (output is None or Path(output).resolve() == path.resolve()):
        return _rewrite_in_place(path, parsed, encoding)
    sources: list[StrPath] = [path, REWRITING_RULES] if path else []
    target = None if dry_run or output is None else Output(output, sources, overwrite=overwrite, may_keep=True)
    result = apply_rules(parsed, sentences_of(treebank, encoding))
    if target:
        target.write_sentences(result.sentences)
    return result


def apply_rules(rules: Sequence[Rule], sentences: Sequence[Sentence]) -> RewriteResult:
    """Apply each rule once, to what the rule before it left. A sentence that no rule changes stays the same object."""
    graphs = list(map(Graph, sentences))
    proposals = []
    for rule in rules:
        warn_of_unknown_names(rule.request.value_names, graphs)
        outcome = apply_rule(rule, find(rule.request, graphs), (graph.sentence for graph in graphs))
        proposals += outcome.proposals
        for index, sentence in outcome.sentences.items():
            graphs[index] = Graph(sentence)
    result = RewriteResult([rule.name for rule in rules], proposals, Sentences(graph.sentence for graph in graphs))
    _warn_of_new_faults(sentences, result.sentences)
    return result


def _warn_of_new_faults(before: Sequence[Sentence], after: Sequence[Sentence]) -> None:
    """Warn where the confirmed values have come to break one of UD's rules, as when a verb gets two objects."""
    broken: dict[str, list[str]] = {}
    for number, (old, new) in enumerate(zip(before, after, strict=True), 1):
        if old is not new and (faults := _broken_rules(new)):
            for rule in sorted(faults - _broken_rules(old)):
                broken.setdefault(rule, []).append(new.sent_id or f"sentence {number}")
    for rule, names in broken.items():
        others = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
        places = ", ".join(names[:_NAMED]) + others
        warn(f"the changes break UD's rule {rule} in {places}. 'fewtrees check' explains it.")


def _broken_rules(sentence: Sentence) -> set[str]:
    # It loads numpy, which `search` would otherwise wait for, since the two commands share their reports.
    from fewtrees.ud.validation import check_sentence

    confirmed = copied(sentence)
    forget_unchecked(confirmed)
    return {finding.rule for finding in check_sentence(confirmed)}


def _rewrite_in_place(path: Path, rules: Sequence[Rule], encoding: str | None) -> RewriteResult:
    """Change only the lines that the rules change, and keep whatever a review or an editor saves meanwhile."""
    file = TreebankFile(path, encoding)
    for _ in range(_ATTEMPTS):
        result = apply_rules(rules, file.sentences)
        if not result.applied:
            return result
        copy = keep_copy(path, "rewrite")
        try:
            file.replace_each({done.hit.index: result.sentences[done.hit.index] for done in result.applied})
        except InputError as error:
            copy.unlink()
            if not isinstance(error, ConflictError):
                raise
            file.refresh()
        else:
            return replace(result, copy=copy)
    raise InputError("is being saved by another program all the time, so nothing was changed. Try again.", path)
