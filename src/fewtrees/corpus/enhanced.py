"""DEPS, the enhanced graph, which fewtrees does not predict but must not leave pointing at the wrong words."""

import re
from collections.abc import Callable, Iterable

from fewtrees.corpus.sentence import Word

_EDGE = re.compile(r"([0-9]{1,9})(?:\.([0-9]{1,9}))?:(.*)")

# A word is (ID, 0), and an empty node (the ID of the word before it, its number there).
Node = tuple[int, int]


def joined_edges(edges: Iterable[str]) -> str | None:
    return "|".join(sorted(dict.fromkeys(edges), key=lambda edge: _source(edge) or (0, 0))) or None


def following_arc(before: Word, after: Word) -> str | None:
    """The DEPS of `before`, where the copy of its own arc has become the arc of `after`."""
    edges, old = (before.deps or "").split("|"), f"{before.head}:{before.deprel}"
    if old not in edges or after.head is None or (before.head, before.deprel) == (after.head, after.deprel):
        return before.deps
    return joined_edges(f"{after.head}:{after.deprel or 'dep'}" if edge == old else edge for edge in edges)


def moved_edges(deps: str | None, move: Callable[[Node], Node | None]) -> str | None:
    """Edges from a node that moves to None are dropped."""
    edges = []
    for edge in deps.split("|") if deps else ():
        if not (source := _source(edge)):
            edges.append(edge)
        elif target := move(source):
            edges.append(f"{node_name(target)}:{edge.partition(':')[2]}")
    return "|".join(dict.fromkeys(edges)) or None


def node_name(node: Node) -> str:
    return f"{node[0]}.{node[1]}" if node[1] else str(node[0])


def _source(edge: str) -> Node | None:
    return (int(parts[1]), int(parts[2] or 0)) if (parts := _EDGE.fullmatch(edge)) else None
