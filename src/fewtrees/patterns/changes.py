"""Applying a rule to chosen hits: what each would change, which must be skipped, and the sentences that result."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby

from fewtrees.corpus.drafts import CONFIDENCE_ITEMS, confirmed_by_word
from fewtrees.corpus.enhanced import follow_arcs
from fewtrees.corpus.open_drafts import close, confirm, keep, opened
from fewtrees.corpus.sentence import Sentence, Word, misc_without
from fewtrees.corpus.validity import tree_fault
from fewtrees.patterns.commands import Assignment, Effect, Obstacle, Placement, field_of
from fewtrees.patterns.graph import IN_FEATS, IN_MISC, features_of, value_of
from fewtrees.patterns.matching import Hit
from fewtrees.patterns.rules import Rule

_Assignments = dict[tuple[int, str], Assignment]


@dataclass(frozen=True)
class Change:
    """One value of one word. `name` is a field, such as "upos", "feats" or "head", or the name of a MISC item.

    `old` equals `new` where the rule only confirms a guess.
    """

    word: int
    name: str
    old: str | None
    new: str | None
    was_guess: bool
    is_guess: bool


@dataclass
class Proposal:
    """What a rule does at one hit. If it is skipped, `obstacle` says why. It has no changes if all is so already."""

    rule: str
    hit: Hit
    changes: list[Change] = field(default_factory=list)
    obstacle: str | None = None


@dataclass
class Outcome:
    """`sentences` has a new copy of each sentence that changes, keyed by the `index` of its hits."""

    proposals: list[Proposal] = field(default_factory=list)
    sentences: dict[int, Sentence] = field(default_factory=dict)


def apply_rule(rule: Rule, hits: Iterable[Hit], treebank: Iterable[Sentence]) -> Outcome:
    """Apply a rule once to each of these hits of its request. No sentence that was given is changed.

    Every hit reads its sentence as it stood, so a rule cannot loop. The `treebank` shows which names are features and
    which are MISC items.
    """
    outcome, placement = Outcome(), Placement(treebank)
    for index, in_sentence in groupby(sorted(hits, key=lambda hit: hit.index), lambda hit: hit.index):
        proposals = [Proposal(rule.name, hit) for hit in in_sentence]
        revision = _Revision(proposals[0].hit.sentence)
        for proposal in proposals:
            effect = Effect(proposal.hit, rule.request, revision.confirmed, placement)
            try:
                for command in rule.commands:
                    command(effect)
                proposal.changes = revision.take(effect.assignments())
            except Obstacle as obstacle:
                proposal.obstacle = str(obstacle)
        outcome.proposals += proposals
        if any(proposal.changes for proposal in proposals):
            outcome.sentences[index] = revision.finished()
    return outcome


class _Revision:
    """A copy of a sentence that takes the assignments of one hit after another."""

    def __init__(self, original: Sentence):
        self.confirmed = confirmed_by_word(original)
        self._original, self._sentence = original, opened(original)
        self._taken: _Assignments = {}

    def take(self, assignments: _Assignments) -> list[Change]:
        """Make all these assignments or, with an `Obstacle`, none."""
        for (word_id, name), assignment in assignments.items():
            self._check(word_id, name, assignment)
        new = {place: assignment for place, assignment in assignments.items() if place not in self._taken}
        self._check_tree(new)
        self._taken |= new
        changes: dict[tuple[int, str], Change] = {}
        for (word_id, name), assignment in sorted(new.items()):
            if change := self._assign(self._sentence.words[word_id - 1], name, assignment):
                # Several features are one change of FEATS.
                first = changes.get((word_id, change.name), change)
                changes[word_id, change.name] = replace(change, old=first.old)
        return list(changes.values())

    def finished(self) -> Sentence:
        """Return the sentence, fit to be written, with its DEPS and its text brought into line."""
        original, sentence = self._original, self._sentence
        is_enhanced = any(":" in (word.deps or "") for word in original.words)
        follow_arcs(original.words, sentence.words, is_enhanced)
        for old, new in zip(original.words, sentence.words, strict=True):
            if (old.head, old.deprel) != (new.head, new.deprel):
                # They were the parser's confidence in another arc.
                new.misc = misc_without(new.misc, *CONFIDENCE_ITEMS)
        if sentence.text != original.text and original.comment("text") == original.text:
            sentence.set_comment("text", sentence.text)
        close(sentence)
        for old, new in zip(original.words, sentence.words, strict=True):
            # Closing moves the marks to the end of MISC, which would alter lines that the rule has left alone.
            if sorted(old.misc) == sorted(new.misc):
                new.misc = old.misc.copy()
        return sentence

    def _check(self, word_id: int, name: str, assignment: Assignment) -> None:
        shown = _short_name(name)
        if self._taken.get((word_id, name), assignment).value != assignment.value:
            raise Obstacle(f"an earlier match has given word {word_id} another {shown}.")
        is_confirmed_now = field_of(name) in self.confirmed[word_id - 1]
        is_different = str(assignment.value) != value_of(self._original.words[word_id - 1], name)
        if is_confirmed_now and is_different and not assignment.is_confirmed:
            raise Obstacle(f"a guess would take the place of the confirmed {shown} of word {word_id}.")
        if isinstance(assignment.value, str) and not _fits(name, assignment.value):
            raise Obstacle(f"'{assignment.value}' cannot stand in CoNLL-U as the {shown} of word {word_id}.")

    def _check_tree(self, new: _Assignments) -> None:
        words = self._sentence.words
        heads, labels = [word.head for word in words], [word.deprel for word in words]
        for (word_id, name), (value, _) in new.items():
            if name == "head" and isinstance(value, int):
                heads[word_id - 1] = value
            elif name == "deprel":
                labels[word_id - 1] = str(value)
        if heads != [word.head for word in words] and (fault := tree_fault(heads)):
            raise Obstacle(f"it would break the tree: {fault.message}")
        root_labels = {"root", *(word.deprel for word in self._original.words if word.head == 0 and word.deprel)}
        for word, head, label in zip(words, heads, labels, strict=True):
            is_changed = (head, label) != (word.head, word.deprel)
            if is_changed and head is not None and (head == 0) != (label in root_labels):
                raise Obstacle(f"it would break the tree: word {word.id} would have head {head} and relation {label}.")

    def _assign(self, word: Word, name: str, assignment: Assignment) -> Change | None:
        """Give the word this value, and return what that changed, if anything."""
        field_name = field_of(name)
        whole = field_name or name
        old = value_of(word, whole)
        was_confirmed = field_name is None or field_name in self.confirmed[word.id - 1]
        if assignment.value is None and value_of(word, name) is None:
            return None
        _store(word, name, assignment.value)
        is_confirmed = was_confirmed or assignment.is_confirmed
        if field_name and is_confirmed:
            confirm(word, [field_name])
        elif field_name:
            # A guess that the rule has moved is kept, or the next redraft would move it back.
            keep(word, [field_name])
        if (old, was_confirmed) == (value_of(word, whole), is_confirmed):
            return None
        was_guess = old is not None and not was_confirmed
        return Change(word.id, _short_name(whole), old, value_of(word, whole), was_guess, not is_confirmed)


def _short_name(name: str) -> str:
    return name.removeprefix(IN_FEATS).removeprefix(IN_MISC)


def _fits(name: str, value: str) -> bool:
    """Return whether CoNLL-U can hold this value under this name, and would give it back unchanged."""
    if not value or value != value.strip() or re.search(r"[\x00-\x1f\x7f-\x9f]", value):
        return False
    if name in ("form", "lemma"):
        return True
    if name.startswith(IN_MISC):
        return "|" not in value
    if name == "feats":
        return bool(re.fullmatch(r"[^\s|=]+=[^\s|=]+(\|[^\s|=]+=[^\s|=]+)*", value))
    if name == "deprel":
        return value != "_" and not re.search(r"^[:@]|[\s|]", value)
    return value != "_" and not re.search(r"[\s|=]" if name.startswith(IN_FEATS) else r"\s", value)


def _store(word: Word, name: str, value: str | int | None) -> None:
    if name.startswith(IN_MISC):
        word.misc = _with_item(word.misc, _short_name(name), value)
    elif name.startswith(IN_FEATS):
        features = _with_item(features_of(word), _short_name(name), value)
        word.feats = "|".join(features if features == features_of(word) else sorted(features, key=str.lower))
    elif name == "feats":
        word.feats = "|".join(sorted(str(value or "").split("|"), key=str.lower))
    else:
        setattr(word, name, value)


def _with_item(items: list[str], name: str, value: str | int | None) -> list[str]:
    """Return the items of FEATS or MISC with this one replaced where it stands, added at the end, or deleted."""
    place = next((i for i, item in enumerate(items) if item.partition("=")[0] == name), len(items))
    others = misc_without(items, name)
    return others if value is None else [*others[:place], f"{name}={value}", *others[place:]]
