"""The changes that the page has made in this sitting, for each tab to undo and redo its own."""

from collections import defaultdict
from itertools import chain
from typing import NamedTuple

from fewtrees.corpus.treebank_file import Entry
from fewtrees.errors import InputError


class Change(NamedTuple):
    """One edit: at `start`, `new` took the place of `old`. `cleared` names a suspect arc that it turned over."""

    start: int
    old: list[Entry]
    new: list[Entry]
    word: int = 1
    cleared: str | None = None

    def place(self, entries: list[Entry]) -> int | None:
        """Return where the change's new sentences now stand, or None if they are not as it left them."""
        if not self.new:
            return min(self.start, len(entries))
        lines = [entry.lines for entry in self.new]
        if [entry.lines for entry in entries[self.start : self.start + len(lines)]] == lines:
            return self.start
        starts = (index for index, entry in enumerate(entries) if entry.lines == lines[0])
        places = [i for i in starts if [entry.lines for entry in entries[i : i + len(lines)]] == lines]
        return min(places, key=lambda index: abs(index - self.start), default=None)


class Restatement(NamedTuple):
    """A change to the text of the language file, and the changes that it made to sentences."""

    old: str
    new: str
    changes: list[Change]


Step = list[Change] | Restatement


class History:
    """For each tab, the steps that it can undo and redo. A step is one change or many, or a restatement.

    The `journal` has the changes of all tabs in their order, with those that undid others.
    """

    def __init__(self) -> None:
        self._stacks: defaultdict[tuple[str, str], list[Step]] = defaultdict(list)
        self.journal: list[Change] = []

    def add(self, tab: str, *changes: Change) -> None:
        """Record one step that this tab has made."""
        if made := [change for change in changes if change.old != change.new or change.cleared]:
            self._push(tab, "undo", made)
            self._stacks[tab, "redo"].clear()

    def add_restatement(self, tab: str, restatement: Restatement) -> None:
        """Record a change that this tab has made in the language form."""
        if restatement.old != restatement.new:
            self._push(tab, "undo", restatement)
            self._stacks[tab, "redo"].clear()

    def follow_redrafts(self, redrafts: dict[tuple[str, ...], Entry]) -> None:
        """Keep changes undoable whose sentences a model has drafted again. `redrafts` is keyed by their old lines."""
        for step in chain.from_iterable(self._stacks.values()):
            for change in step.changes if isinstance(step, Restatement) else step:
                change.new[:] = [redrafts.get(entry.lines, entry) for entry in change.new]

    def can(self, tab: str, step: str) -> bool:
        return bool(self._stacks[tab, step])

    def latest(self, tab: str, step: str) -> Step:
        """Return what this tab would undo or redo next, as `step` says."""
        if not self.can(tab, step):
            raise InputError(f"this tab has nothing to {step}.")
        return self._stacks[tab, step][-1]

    def turn_over(self, tab: str, step: str, reversal: Step) -> None:
        """Record that the latest step was undone or redone by this one. With an empty one, it is only dropped."""
        self._stacks[tab, step].pop()
        if reversal:
            self._push(tab, "redo" if step == "undo" else "undo", reversal)

    def _push(self, tab: str, stack: str, step: Step) -> None:
        self._stacks[tab, stack].append(step)
        if not isinstance(step, Restatement):
            self.journal += step
