"""Undo and redo. Each tab has its own, whatever other tabs and programs have done to the file since."""

from collections import defaultdict
from collections.abc import Callable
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
        starts = (index for index, entry in enumerate(entries) if entry.lines == lines[0])
        places = [i for i in starts if [entry.lines for entry in entries[i : i + len(lines)]] == lines]
        return min(places, key=lambda index: abs(index - self.start), default=None)


class History:
    """For each tab, the changes that it can undo and those that it can redo."""

    def __init__(self) -> None:
        self._stacks: defaultdict[tuple[str, str], list[Change]] = defaultdict(list)

    def add(self, tab: str, change: Change) -> None:
        if change.old != change.new or change.cleared:
            self._stacks[tab, "undo"].append(change)
            self._stacks[tab, "redo"].clear()

    def follow_redrafts(self, redrafts: dict[tuple[str, ...], Entry]) -> None:
        """Keep changes undoable whose sentences a model has drafted again. `redrafts` is keyed by their old lines."""
        for stack in self._stacks.values():
            for change in stack:
                change.new[:] = [redrafts.get(entry.lines, entry) for entry in change.new]

    def can(self, tab: str, step: str) -> bool:
        return bool(self._stacks[tab, step])

    def take(self, tab: str, step: str, reverse: Callable[[Change], Change | None]) -> Change:
        """Undo or redo, as `step` says. `reverse` makes the opposite of a change, or returns None if it cannot."""
        if not (stack := self._stacks[tab, step]):
            raise InputError(f"this tab has nothing to {step}.")
        reversal = reverse(stack[-1])
        stack.pop()
        if not reversal:
            cause = "what that edit touched has been changed elsewhere since, so it is left as it is"
            raise InputError(f"{cause}. Press {step.title()} again for the next one.")
        self._stacks[tab, "redo" if step == "undo" else "undo"].append(reversal)
        return reversal
