"""Finding every match of a request in a sentence.

The nodes are bound one at a time, each among the words that meet its own conditions and stand in the right relations to
the nodes before it. Links that leave few choices are followed first.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from fewtrees.corpus.sentence import Sentence, about
from fewtrees.errors import InputError
from fewtrees.patterns.graph import Graph
from fewtrees.patterns.request import Block, Condition, Relation, Request, all_of

# Each limit is a number to start with, and so many more for each word that has been searched. A request that explodes
# is therefore stopped within a few sentences, while a sound one can go through a treebank of any size.
TRIES, TRIES_A_WORD = 500_000, 100
MATCHES, MATCHES_A_WORD = 100_000, 10

# The IDs of the words that some nodes are bound to.
Match = tuple[int, ...]
_Neighbours = Callable[[Graph, int], Iterable[int | None]]

# For each relation: where the second node can be, given the first, and where the first can be, given the second.
_NEIGHBOURS: dict[Relation, tuple[_Neighbours, _Neighbours]] = {
    Relation.HEAD: (lambda graph, node: graph.dependents[node], lambda graph, node: (graph.heads[node],)),
    Relation.JUST_BEFORE: (lambda _, node: (node + 1,), lambda _, node: (node - 1,)),
    Relation.ANCESTOR: (Graph.descendants, Graph.ancestors),
    Relation.BEFORE: (lambda graph, node: graph.nodes[node + 1 :], lambda _, node: range(node)),
}
_NARROWNESS = {Relation.HEAD: 3, Relation.JUST_BEFORE: 3, Relation.ANCESTOR: 2, Relation.BEFORE: 1}


@dataclass(slots=True)
class Hit:
    """One match. `index` is its sentence's place among those searched, and `nodes` gives each node's word ID."""

    index: int
    graph: Graph = field(repr=False)
    nodes: dict[str, int]
    request: Request = field(repr=False, compare=False)

    @property
    def sentence(self) -> Sentence:
        return self.graph.sentence

    @property
    def word_ids(self) -> list[int]:
        """The words to show for this match, in their order."""
        return self.request.shown_words(self.graph, self.nodes.values())


def find(request: Request, graphs: Iterable[Graph]) -> list[Hit]:
    """Return every match in these sentences, in their order."""
    matcher = Matcher(request)
    return [hit for index, graph in enumerate(graphs) for hit in matcher.hits(index, graph)]


@dataclass
class _Step:
    """How one node is bound. The numbers are places in the match so far, which this node's word will end."""

    condition: Condition
    links: list[tuple[int, _Neighbours]]
    comparisons: list[tuple[int, int, Callable[[Graph, int, int], bool]]]
    distinct_from: list[int]
    # For a node that the pattern has bound already, its place there.
    same_as: int | None


class _Plan:
    """The steps that extend a match of the nodes `bound` to one of a block."""

    def __init__(self, block: Block, bound: Sequence[str] = ()):
        self.sentence_tests = block.sentence_tests
        self.order = _binding_order(block, bound)
        self.steps = [self._step(block, bound, number) for number in range(len(self.order))]

    def candidates(self, graph: Graph) -> list[set[int]] | None:
        """Return the words that meet each step's own conditions, or None if the block cannot match here."""
        for test in self.sentence_tests:
            if not test(graph):
                return None
        candidates = []
        for step in self.steps:
            words = step.condition(graph)
            if not words:
                return None
            candidates.append(words)
        return candidates

    def _step(self, block: Block, bound: Sequence[str], number: int) -> _Step:
        name = self.order[number]
        places = {node: len(bound) + place for place, node in enumerate(self.order[: number + 1])}
        conditions, links = list(block.nodes[name]), []
        for first, relation, second in block.links:
            forward, backward = _NEIGHBOURS[relation]
            if first == second == name:
                conditions.append(_linked_to_itself(forward))
            elif second == name and first in places:
                links.append((places[first], forward))
            elif first == name and second in places:
                links.append((places[second], backward))
        comparisons = [
            (places[first], places[second], holds)
            for first, second, holds in block.comparisons
            if name in (first, second) and first in places and second in places
        ]
        # As in Grew, a node whose name ends in $ may share its word with another.
        earlier = enumerate([*bound, *self.order[:number]])
        is_free = name in bound or name.endswith("$")
        distinct_from = [] if is_free else [place for place, node in earlier if not node.endswith("$")]
        same_as = bound.index(name) if name in bound else None
        return _Step(all_of(conditions), links, comparisons, distinct_from, same_as)


def _binding_order(block: Block, bound: Sequence[str]) -> list[str]:
    """Return the block's nodes, each time the one that those before it narrow down the most."""
    order = [name for name in block.nodes if name in bound]

    def narrowness(name: str) -> tuple[int, int]:
        relations = [
            relation
            for first, relation, second in block.links
            if (first == name and second in order) or (second == name and first in order)
        ]
        return max((_NARROWNESS[relation] for relation in relations), default=0), len(block.nodes[name])

    while len(order) < len(block.nodes):
        order.append(max((name for name in block.nodes if name not in order), key=narrowness))
    return order


def _linked_to_itself(neighbours: _Neighbours) -> Condition:
    return lambda graph: {node for node in graph.nodes if node in neighbours(graph, node)}


class Matcher:
    """One search for a request, sentence by sentence. It raises `InputError` once the search passes a limit."""

    def __init__(self, request: Request):
        self._request = request
        self._pattern = _Plan(request.pattern)
        # Where in a match each of the pattern's nodes stands.
        self._places = [self._pattern.order.index(name) for name in request.pattern.nodes]
        self._filters = [(_Plan(block, self._pattern.order), True) for block in request.required]
        self._filters += [(_Plan(block, self._pattern.order), False) for block in request.forbidden]
        self._tries_left, self._matches_left = TRIES, MATCHES

    def hits(self, index: int, graph: Graph) -> list[Hit]:
        """Return the matches in one sentence, ordered by their nodes' words, as the request names the nodes."""
        matches = self.matches(graph)
        if self._places != sorted(self._places):
            matches = [tuple(map(match.__getitem__, self._places)) for match in matches]
        names = self._request.pattern.nodes
        return [Hit(index, graph, dict(zip(names, match, strict=True)), self._request) for match in sorted(matches)]

    def matches(self, graph: Graph) -> list[Match]:
        """Return the words of each match in one sentence, in no set order. This is quicker than `hits`."""
        self._tries_left += TRIES_A_WORD * len(graph.nodes)
        self._matches_left += MATCHES_A_WORD * len(graph.nodes)
        candidates = self._pattern.candidates(graph)
        if candidates is None:
            return []
        matches = list(self._extensions((), self._pattern.steps, candidates, graph))
        for plan, is_wanted in self._filters:
            if matches:
                matches = self._filtered(matches, plan, is_wanted, graph)
        self._matches_left -= len(matches)
        if self._matches_left < 0:
            raise _explosion(graph, f"has over {MATCHES_A_WORD} matches for each word")
        return matches

    def _filtered(self, matches: list[Match], plan: _Plan, is_wanted: bool, graph: Graph) -> list[Match]:
        """Return the matches that can be extended to a block if it is wanted, and otherwise those that cannot."""
        candidates = plan.candidates(graph)
        if candidates is None:
            return [] if is_wanted else matches
        extensions = (next(self._extensions(match, plan.steps, candidates, graph), None) for match in matches)
        return [match for match, found in zip(matches, extensions, strict=True) if (found is not None) == is_wanted]

    def _extensions(
        self, match: Match, steps: list[_Step], candidates: list[set[int]], graph: Graph
    ) -> Iterator[Match]:
        """Yield each way to go on from this match through these steps."""
        if not steps:
            yield match
            return
        step, words = steps[0], candidates[0]
        if step.same_as is not None:
            words = words & {match[step.same_as]}
        for place, neighbours in step.links:
            words = words.intersection(neighbours(graph, match[place]))
        if step.distinct_from:
            words = words.difference([match[place] for place in step.distinct_from])
        self._tries_left -= 1 + len(words)
        if self._tries_left < 0:
            raise _explosion(graph, "tries too many combinations of words")
        longer = [(*match, word) for word in words]
        for first, second, holds in step.comparisons:
            longer = [extended for extended in longer if holds(graph, extended[first], extended[second])]
        if len(steps) == 1:
            yield from longer
            return
        for extended in longer:
            yield from self._extensions(extended, steps[1:], candidates[1:], graph)


def _explosion(graph: Graph, cause: str) -> InputError:
    remedy = "Join its nodes by edges, as in V -> N, or give them conditions, as in N [upos=NOUN]."
    return InputError(about(graph.sentence, f"the request {cause}, and was stopped here. {remedy}"))
