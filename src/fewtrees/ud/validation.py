"""Checking a sentence against UD's rules."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from fewtrees.corpus.sentence import Sentence, Word, has_space_after
from fewtrees.corpus.validity import tree_fault
from fewtrees.trees.labelling import Labeller
from fewtrees.ud.rules import RULES, kind_of, violations
from fewtrees.ud.wellformed import Finding, malformations, quoted

_UD = Labeller([], "root")


class _Named(NamedTuple):
    """A word, as a rule's message shows it."""

    form: str
    upos: str | None
    deprel: str | None

    def __str__(self) -> str:
        return quoted(self.form)


def check_sentence(sentence: Sentence, among_features: bool = False) -> list[Finding]:
    """Return what is missing, malformed or against UD's rules, in the order of the words. It may be any draft.

    `among_features` says that its treebank has features, even if this sentence has none.
    """
    findings = list(malformations(sentence))
    if not tree_fault([word.head for word in sentence.words]):
        findings += [*_roots(sentence.words), *_syntax(sentence.words), *_words_in_pieces(sentence.words)]
        # A treebank without features cannot mark a typo.
        if among_features or any(word.feats for word in sentence.words):
            findings += _unmarked_typos(sentence.words)
    findings.sort(key=lambda finding: finding.word or 0)
    return [replace(f, sent_id=sentence.sent_id, file=sentence.source, line=sentence.line) for f in findings]


def _roots(words: list[Word]) -> Iterator[Finding]:
    for word in words:
        if word.head is not None and word.deprel and not _UD.fits(word.head, kind_of(word.deprel) or word.deprel):
            if word.head:
                message = f"{quoted(word.form)} is root, but has a head"
                yield Finding("root-is-not-0", word.id, message, "Give it another relation, or the head 0.")
            else:
                message = f"{quoted(word.form)} has the head 0, but is {word.deprel}"
                yield Finding("0-is-not-root", word.id, message, "Give it the relation root.")


def _syntax(words: list[Word]) -> Iterator[Finding]:
    """Yield the broken rules on trees, each once for a word."""
    for violation in {(violation.rule, violation.word): violation for violation in violations(words)}.values():
        word, other = (
            _Named(w.form, w.upos, w.deprel) for w in (words[violation.word - 1], words[violation.other - 1])
        )
        rule = RULES[violation.rule]
        message, remedy = (text.format(word=word, other=other) for text in (rule.message, rule.remedy))
        yield Finding(violation.rule, violation.word, message, remedy)


def _words_in_pieces(words: list[Word]) -> Iterator[Finding]:
    """Check the pieces that goeswith joins into one word. The first piece carries all the annotation."""
    for word in words:
        if kind_of(word.deprel) != "goeswith" or not word.head:
            continue
        piece = f"{quoted(word.form)} is goeswith"
        between = words[word.head : word.id - 1]
        if word.head > word.id or any((w.head, kind_of(w.deprel)) != (word.head, "goeswith") for w in between):
            remedy = "Attach the pieces of one word to its first piece."
            yield Finding("goeswith-gap", word.id, f"{piece}, but does not follow the piece before it", remedy)
        elif not has_space_after(words[word.id - 2]):
            yield Finding("goeswith-nospace", word.id, f"{piece}, but no space precedes it", "Join the two tokens.")
        for column, is_wrong in (("lemma", word.lemma), ("upos", word.upos != "X"), ("feats", word.feats)):
            if is_wrong:
                remedy = "Annotate only the first piece. Give the others the tag X, and no lemma or features."
                yield Finding(f"goeswith-{column}", word.id, f"{piece}, but has its own {column.upper()}", remedy)


def _unmarked_typos(words: list[Word]) -> Iterator[Finding]:
    for head in sorted({w.head for w in words if w.head and kind_of(w.deprel) == "goeswith"}):
        first = words[head - 1]
        if "Typo=Yes" not in (first.feats or ""):
            message = f"{quoted(first.form)} is written in pieces, but is not marked as a typo"
            yield Finding("goeswith-missing-typo", first.id, message, "Add the feature Typo=Yes.")
