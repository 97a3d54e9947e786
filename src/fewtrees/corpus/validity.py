"""Whether heads, some of them perhaps unknown, can be part of a single-rooted tree."""

from collections.abc import Sequence
from typing import NamedTuple


class TreeFault(NamedTuple):
    """Why some heads fit no tree: the name of UD's rule, the ID of a word that breaks it, and a message for users."""

    """Why some heads fit no tree. `rule` is the name that UD's validator gives it."""

    rule: str
    word: int
    cause: str
    remedy: str

    @property
    def message(self) -> str:
        return f"{self.cause}. {self.remedy}"


def tree_fault(heads: Sequence[int | None]) -> TreeFault | None:
    """Return the first reason why no single-rooted tree has these heads, or None if one has."""
    for word, head in enumerate(heads, 1):
        if head is not None and not 0 <= head <= len(heads):
            cause = f"word {word} has head {head}, but the sentence ends at word {len(heads)}"
            return TreeFault("unknown-head", word, cause, "Correct the head.")
    roots = [word for word, head in enumerate(heads, 1) if head == 0]
    if len(roots) > 1:
        cause = f"words {roots[0]} and {roots[1]} are both roots (HEAD 0)"
        return TreeFault("multiple-roots", roots[1], cause, "Attach one to the other, or split the sentence.")
    if cycle := _cycle(heads):
        path = " -> ".join(map(str, [*cycle, cycle[0]]))
        rule = "non-tree" if len(cycle) > 1 else "head-self-loop"
        return TreeFault(rule, cycle[0], f"the heads form a cycle ({path})", "Attach one of these words elsewhere.")
    return None


def _cycle(heads: Sequence[int | None]) -> list[int]:
    """Return the IDs of the words on some cycle, or none."""
    reached_from: dict[int, int] = {}
    for start in range(1, len(heads) + 1):
        path = []
        word: int | None = start
        while word and word not in reached_from:
            reached_from[word] = start
            path.append(word)
            word = heads[word - 1]
        if word and word in path:
            return path[path.index(word) :]
    return []
