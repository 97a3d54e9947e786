"""DEPS, the enhanced graph, which fewtrees does not predict but must not leave pointing at the wrong words."""

import re
from collections.abc import Callable, Iterable

from fewtrees.corpus.sentence import Word

_EDGE = re.compile(r"([0-9]{1,9})(?:\.([0-9]{1,9}))?:(.*)")

# A word is (ID, 0), and an empty node (the ID of the word before it, its number there).
Node = tuple[int, int]


def joined_edges(edges: Iterable[str]) -> str | None:
    """Return the DEPS cell with these edges, each once and in UD's order, or None if there are none."""
    return "|".join(sorted(dict.fromkeys(edges), key=lambda edge: (_source(edge) or (0, 0), edge))) or None


def other_edges(word: Word) -> list[str]:
    """Return the word's edges in DEPS, apart from the copy of its arc."""
    return [edge for edge in (word.deps.split("|") if word.deps else ()) if edge != f"{word.head}:{word.deprel}"]


def follow_arcs(before: list[Word], after: list[Word], is_enhanced: bool) -> None:
    """Give `after` the DEPS of `before`, in which each copy of an arc has become the word's new arc."""
    for old, new in zip(before, after, strict=True):
        new.deps = old.deps
        is_copied = f"{old.head}:{old.deprel}" in (old.deps or "").split("|") or None in (old.head, old.deprel)
        if is_enhanced and is_copied and (old.head, old.deprel) != (new.head, new.deprel):
            edges = other_edges(old)
            if new.head is not None and new.deprel is not None:
                edges.append(f"{new.head}:{new.deprel}")
            new.deps = joined_edges(edges)


def moved_edges(deps: str | None, move: Callable[[Node], Node | None]) -> str | None:
    """Return DEPS with each edge's head where `move` puts it. An edge from a node that moves to None is dropped."""
    edges = []
    for edge in deps.split("|") if deps else ():
        if not (source := _source(edge)):
            edges.append(edge)
        elif target := move(source):
            edges.append(f"{node_name(target)}:{edge.partition(':')[2]}")
    return "|".join(dict.fromkeys(edges)) or None


def node_name(node: Node) -> str:
    """Return the node's ID as CoNLL-U writes it, such as 4 or 4.1."""
    return f"{node[0]}.{node[1]}" if node[1] else str(node[0])


def _source(edge: str) -> Node | None:
    return (int(parts[1]), int(parts[2] or 0)) if (parts := _EDGE.fullmatch(edge)) else None
