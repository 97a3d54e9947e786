"""The labels that a treebank under review may use, and what is wrong with a sentence by them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.validity import tree_fault
from fewtrees.review.catalogue import LABEL_COLUMNS, Catalogue
from fewtrees.ud.inventory import RELATIONS, UPOS_TAGS, universal
from fewtrees.ud.validation import check_sentence
from fewtrees.ud.wellformed import malformations

_UD_LABELS = {"deprel": RELATIONS, "upos": UPOS_TAGS}
# A column follows another scheme if more of its labels than this share, and a few slips, are not UD's.
_FOREIGN_SHARE = 0.1
_SLIPS = 2
_NAMES = {"head": "head", "deprel": "relation", "upos": "UPOS"}
_LABEL_RULES = {"unknown-upos": "upos", "invalid-deprel": "deprel", "unknown-udeprel": "deprel"}
# A release adds these comments by itself.
_HARMLESS_RULES = ("missing-text", "missing-sent-id")
# Where a word's other malformations are mended. Those of a whole sentence are mended in its comments.
_MENDED_IN = {
    **dict.fromkeys(("invalid-feature", "repeated-feature", "repeated-feature-value"), "feats"),
    **dict.fromkeys(("unsorted-features", "unsorted-feature-values"), "feats"),
    **dict.fromkeys(("spaceafter-value", "nospaceafter-yes", "repeated-misc", "missing-spaceafter"), "misc"),
    "text-form-mismatch": "form",
}


class Problem(NamedTuple):
    """Something wrong with a sentence.

    One that `blocks` makes the file invalid, so the page asks before the sentence is accepted with it. `field` is the
    word's value in which to mend it.
    """

    word: int | None
    message: str
    remedy: str
    field: str | None = None
    blocks: bool = False


class Scheme:
    """The labels that a treebank uses, and whether they are UD's. `known` holds a model's labels for each column."""

    def __init__(self, catalogue: Catalogue, known: Mapping[str, Sequence[str]]):
        self._catalogue = catalogue
        self._known = known
        self.ud_columns = [column for column in _UD_LABELS if self._follows_ud(column)]

    def labels(self) -> dict[str, list[str]]:
        """Return the labels to offer for each column, the commonest first. Those of FEATS are single features.

        A slip in a UD treebank is not offered.
        """
        offered = {}
        for column in LABEL_COLUMNS:
            is_ud = column in self.ud_columns
            used = [label for label, _ in self._counts(column).most_common()]
            labels = dict.fromkeys([*used, *self._known.get(column, ()), *sorted(_UD_LABELS[column] if is_ud else ())])
            offered[column] = [label for label in labels if label and (not is_ud or _is_ud(column, label))]
        offered["feats"] = list(dict.fromkeys(item for feats in offered["feats"] for item in feats.split("|")))
        return offered

    def relations_by_tag(self) -> dict[str, list[str]]:
        """Return the relations that words with each UPOS have, the commonest first."""
        relations: dict[str, list[str]] = {}
        for (relation, tag), count in self._catalogue.labels["deprel"].most_common():
            if relation and tag and count:
                relations.setdefault(tag, []).append(relation)
        return relations

    def tags_by_relation(self) -> dict[str, list[str]]:
        """Return the tags that words with each relation have, the commonest first."""
        tags: dict[str, list[str]] = {}
        for (relation, tag), count in self._catalogue.labels["deprel"].most_common():
            if relation and tag and count:
                tags.setdefault(relation, []).append(tag)
        return tags

    def problems(self, sentence: Sentence) -> list[Problem]:
        """Return what is wrong with the sentence, with whatever keeps it from being accepted first."""
        problems = list(self._gaps(sentence))
        fault = tree_fault([word.head for word in sentence.words])
        if fault:
            problems.append(Problem(fault.word, fault.cause, fault.remedy, "head", blocks=True))
        if "deprel" in self.ud_columns:
            problems += self._broken_rules(sentence, told={"invalid-head", fault.rule if fault else ""})
        return sorted(problems, key=lambda problem: (not problem.blocks, problem.word or 0))

    def _broken_rules(self, sentence: Sentence, told: set[str]) -> Iterator[Problem]:
        """Yield a problem for each of UD's rules that the sentence breaks, apart from gaps and those already `told`."""
        malformed = {finding.rule for finding in malformations(sentence)}.difference(_HARMLESS_RULES)
        for finding in check_sentence(sentence):
            if column := _LABEL_RULES.get(finding.rule):
                if column in self.ud_columns and finding.word and getattr(sentence.words[finding.word - 1], column):
                    yield Problem(finding.word, finding.message, finding.remedy, column, blocks=True)
            elif finding.rule not in told:
                field = _MENDED_IN.get(finding.rule)
                yield Problem(finding.word, finding.message, finding.remedy, field, finding.rule in malformed)

    def _gaps(self, sentence: Sentence) -> Iterator[Problem]:
        """Yield a problem for each missing value. Only UD asks for every column."""
        is_ud = "deprel" in self.ud_columns
        fields = [field for field in _NAMES if field == "head" or is_ud or self._counts(field)]
        for word in sentence.words:
            for field in (field for field in fields if getattr(word, field) is None):
                yield Problem(word.id, f"'{word.form}' has no {_NAMES[field]}", "Give it one.", field, blocks=True)

    def _counts(self, column: str) -> Counter[str]:
        counts: Counter[str] = Counter()
        for (label, _), count in self._catalogue.labels[column].items():
            if label and count:
                counts[label] += count
        return counts

    def _follows_ud(self, column: str) -> bool:
        counts = self._counts(column) or Counter(filter(None, self._known.get(column, ())))
        foreign = sum(count for label, count in counts.items() if universal(label) not in _UD_LABELS[column])
        return foreign <= _FOREIGN_SHARE * counts.total() + _SLIPS


def _is_ud(column: str, label: str) -> bool:
    if column == "upos":
        return label in UPOS_TAGS
    return universal(label) in RELATIONS and bool(re.fullmatch("[a-z]+(:[a-z]+)?", label))
