"""Counting hits by keys, such as a node's lemma or the order of two nodes."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from fewtrees.corpus.spacing import nfc
from fewtrees.patterns.graph import LABEL_PARTS, stored_name
from fewtrees.patterns.matching import Hit
from fewtrees.patterns.request import Request, RequestError

# A hit's value for each key. It is None where the hit has none.
Values = tuple[str | None, ...]

_NAME = re.compile(r"[\w$]+")
_FORMS = "Write a key such as V.lemma, e.label, V#O (their order), length(V,O) or meta.speaker_id."


@dataclass(frozen=True)
class Key:
    """One way to sort hits into groups. `value_names` are as in `Request`."""

    name: str
    value: Callable[[Hit], str | None]
    value_names: tuple[str, ...] = ()


def parse_key(text: str, request: Request) -> Key:
    """Read a key, in Grew's syntax for clustering. It can name the nodes and edges of the request's `pattern`."""
    text = nfc(text.strip())
    if found := re.fullmatch(r"(?:meta|global)\.(.+)", text):
        comment = found[1]
        return Key(text, lambda hit: hit.graph.metadata.get(comment), (f"meta.{comment}",))
    if re.fullmatch(r"[\w$]+(\s*#\s*[\w$]+)+", text):
        nodes = [_node(name, request) for name in _NAME.finditer(text)]
        return Key(text, lambda hit: " << ".join(sorted(nodes, key=hit.nodes.__getitem__)))
    if found := re.fullmatch(r"(length|delta)\(\s*[\w$]+\s*,\s*[\w$]+\s*\)", text):
        first, second = (_node(name, request) for name in _NAME.finditer(text, found.end(1)))
        return _distance(text, found[1], first, second)
    if found := re.fullmatch(r"([\w$]+)(?=\.)\.([\w-]+(\[\w+\])?(/[\w-]+(\[\w+\])?)*)", text):
        if found[1] in request.pattern.named_edges:
            return _edge_key(found, request)
        return _value_key(text, _node(next(_NAME.finditer(text)), request), found[2].split("/"))
    if found := re.search(r"<?->|\[gap|\{", text):
        raise RequestError(f"Grew's keys with '{found[0]}' are not supported. {_FORMS}", text, found.start())
    raise RequestError(f"this key cannot be understood. {_FORMS}", text, 0)


def group(hits: Iterable[Hit], keys: Sequence[Key]) -> dict[Values, list[Hit]]:
    """Return the hits that have each combination of the keys' values, the largest group first."""
    groups: dict[Values, list[Hit]] = {}
    for hit in hits:
        groups.setdefault(values_of(hit, keys), []).append(hit)
    return dict(sorted(groups.items(), key=lambda item: -len(item[1])))


def count(hits: Iterable[Hit], keys: Sequence[Key]) -> dict[Values, int]:
    """Return how many hits have each combination of the keys' values, the commonest first."""
    return dict(Counter(values_of(hit, keys) for hit in hits).most_common())


def values_of(hit: Hit, keys: Sequence[Key]) -> Values:
    return tuple([key.value(hit) for key in keys])


def _node(name: re.Match[str], request: Request) -> str:
    if name[0] not in request.pattern.nodes:
        known = ", ".join([*request.pattern.nodes, *request.pattern.named_edges]) or "none"
        cause = f"the request's pattern has no node '{name[0]}'. Its names are: {known}."
        raise RequestError(cause, name.string, name.start())
    return name[0]


def _value_key(text: str, node: str, written: list[str]) -> Key:
    """Return the key for the first of these values that a node has, as in `N.ExtPos/upos`."""
    names = tuple(map(stored_name, written))

    def value(hit: Hit) -> str | None:
        for name in names:
            if found := hit.graph.value(hit.nodes[node], name):
                return found
        return None

    return Key(text, value, names)


def _edge_key(written: re.Match[str], request: Request) -> Key:
    text, name = written.string, written[2]
    edge = request.pattern.named_edges[written[1]]
    if name in ("length", "delta"):
        return _distance(text, name, edge.first, edge.second)
    if name not in ("label", *LABEL_PARTS):
        raise RequestError("an edge has a label, its parts 1 and 2, a length and a delta.", text, written.start(2))
    return _value_key(text, edge.second, ["deprel" if name == "label" else name])


def _distance(text: str, kind: str, first: str, second: str) -> Key:
    def value(hit: Hit) -> str:
        delta = hit.nodes[second] - hit.nodes[first]
        return str(abs(delta) if kind == "length" else delta)

    return Key(text, value)
