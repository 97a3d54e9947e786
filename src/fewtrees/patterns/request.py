"""What a request is once it has been read, whether from Grew's syntax or from a short query."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import compress
from typing import NamedTuple

from fewtrees.errors import InputError
from fewtrees.patterns.graph import ANCHOR, Graph
from fewtrees.utils.terminal import display_width, printable

MAX_REQUEST_CHARACTERS = 100_000
_SHOWN_AROUND_A_FAULT = 50

# A test of one value, which is None where a word has none.
ValueTest = Callable[[str | None], bool]
# A condition on one node gives the nodes of a sentence that meet it.
Condition = Callable[[Graph], set[int]]
SentenceTest = Callable[[Graph], bool]


class RequestError(InputError):
    """A request, rule or key that cannot be understood. `cause` is about the character of `text` at `position`."""

    def __init__(self, cause: str, text: str, position: int, source: str | None = None):
        self.cause, self.text, self.position = cause, text, position
        before = text[:position].rpartition("\n")[2][-_SHOWN_AROUND_A_FAULT:]
        after = text[position:].partition("\n")[0][:_SHOWN_AROUND_A_FAULT]
        before, after = (printable(part.replace("\t", " ")) for part in (before, after))
        line = text.count("\n", 0, position) + 1 if source or "\n" in text.strip() else None
        super().__init__(f"{cause}\n  {before}{after}\n  {' ' * display_width(before)}^", source, line)


class Relation(Enum):
    """How the first node of a link stands to the second."""

    HEAD = auto()
    ANCESTOR = auto()
    JUST_BEFORE = auto()
    BEFORE = auto()


class Link(NamedTuple):
    """An edge or an order between two named nodes."""

    first: str
    relation: Relation
    second: str


class Comparison(NamedTuple):
    """A test of two nodes. `holds` takes the sentence's graph and the two nodes' IDs."""

    first: str
    second: str
    holds: Callable[[Graph, int, int], bool]


@dataclass
class Block:
    """The clauses of a `pattern`, `with` or `without`. `nodes` has every node that they name, with its conditions."""

    nodes: dict[str, list[Condition]] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    sentence_tests: list[SentenceTest] = field(default_factory=list)
    named_edges: dict[str, Link] = field(default_factory=dict)


@dataclass
class Request:
    """A match fits the `pattern`, can be extended to each `required` block, and to no `forbidden` one.

    `value_names` are the features and other values that it asks about, so that a misspelt one can be reported.
    `pointer` gives the words to show in a sentence that a request without nodes has found.
    """

    pattern: Block = field(default_factory=Block)
    required: list[Block] = field(default_factory=list)
    forbidden: list[Block] = field(default_factory=list)
    value_names: set[str] = field(default_factory=set)
    pointer: Callable[[Graph], list[int]] | None = None

    def shown_words(self, graph: Graph, matched: Iterable[int]) -> list[int]:
        """Return the words to show in a sentence where these nodes were matched, in their order."""
        return sorted(set(self.pointer(graph) if self.pointer else matched) - {ANCHOR})


class _Verdicts(dict[str | None, bool]):
    """The results of a test. A treebank has far fewer values than words, so each value is tested once."""

    def __init__(self, test: ValueTest):
        self._test = test

    def __missing__(self, value: str | None) -> bool:
        self[value] = self._test(value)
        return self[value]


def has(name: str, test: ValueTest) -> Condition:
    """Return the condition that a node's value of this name passes the test."""
    passes = _Verdicts(test).__getitem__

    def nodes(graph: Graph) -> set[int]:
        if column := graph.column(name):
            return set(compress(graph.nodes, map(passes, column)))
        return set(graph.nodes) if passes(None) else set()

    return nodes


def has_any(names: Sequence[str], test: ValueTest) -> Condition:
    """Return the condition that a node has a value by one of these names, and that it passes the test."""
    passes = _Verdicts(test).__getitem__

    def nodes(graph: Graph) -> set[int]:
        found: set[int] = set()
        for name in names:
            found.update(compress(graph.nodes, map(passes, graph.column(name))))
        return found

    return nodes


def all_of(conditions: Sequence[Condition]) -> Condition:
    """Return the condition that a node meets each of these. Every node meets an empty list."""
    if len(conditions) == 1:
        return conditions[0]

    def nodes(graph: Graph) -> set[int]:
        found = conditions[0](graph) if conditions else set(graph.nodes)
        for condition in conditions[1:]:
            if not found:
                break
            found = found & condition(graph)
        return found

    return nodes


def any_of(conditions: Sequence[Condition]) -> Condition:
    """Return the condition that a node meets one of these."""
    if len(conditions) == 1:
        return conditions[0]
    return lambda graph: set().union(*[condition(graph) for condition in conditions])


def negated(condition: Condition) -> Condition:
    return lambda graph: set(graph.nodes) - condition(graph)


def head_meets(condition: Condition) -> Condition:
    """Return the condition that a word's head is a word that meets this one."""
    return lambda graph: {node for head in condition(graph) if head != ANCHOR for node in graph.dependents[head]}


def dependent_meets(condition: Condition) -> Condition:
    """Return the condition that one of a node's dependents meets this one."""
    return lambda graph: {head for node in condition(graph) if (head := graph.heads[node]) is not None}


def has_head(graph: Graph) -> set[int]:
    return {node for node, head in enumerate(graph.heads) if head is not None}


def one_of(values: Iterable[str]) -> ValueTest:
    """Return the test that a value is one of these."""
    return frozenset(values).__contains__
