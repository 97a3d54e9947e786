"""Requests in Grew's syntax (grew.fr), with the meaning that Grew's manual gives them."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from lark import Token, Tree

from fewtrees.patterns.expressions import Expression, ExpressionError, from_ocaml
from fewtrees.patterns.graph import LABEL_PARTS, Graph, label_parts, stored_name
from fewtrees.patterns.request import (
    Block,
    Comparison,
    Condition,
    Link,
    Relation,
    Request,
    SentenceTest,
    ValueTest,
    all_of,
    any_of,
    dependent_meets,
    has,
    has_head,
    one_of,
)
from fewtrees.patterns.syntax import Node, Source

MAX_NODES = 40
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ORDERS = {
    "<": Relation.JUST_BEFORE,
    ">": Relation.JUST_BEFORE,
    "<<": Relation.BEFORE,
    ">>": Relation.BEFORE,
    "->>": Relation.ANCESTOR,
}


def is_grew(text: str) -> bool:
    """Return whether this text is meant as one of Grew's requests, and not as a short query."""
    return bool(re.match(r"(\s|%[^\n]*\n)*+(pattern|with|without|global|commands|rule\s+\w+)(\s|%[^\n]*\n)*+\{", text))


def parse_request(text: str, file: str | None = None) -> Request:
    """Read a request. `file` is named in errors."""
    source = Source(text, file)
    return read_request(source.tree("request").children, source)


def read_request(items: Sequence[Any], source: Source) -> Request:
    """Return the request that these `pattern`, `with`, `without` and `global` items of a syntax tree make."""
    request = Request()
    clauses = [clause for item in items if item.data in ("pattern", "global") for clause in item.children]
    request.pattern = _BlockReader(source, Block(), request.value_names).read(clauses)
    for item in items:
        if item.data in ("required", "forbidden"):
            block = _BlockReader(source, request.pattern, request.value_names).read(item.children)
            (request.required if item.data == "required" else request.forbidden).append(block)
    return request


def text_of(token: Token) -> str:
    """Return a value without its quotation marks."""
    if token.type in ("STRING", "OCAML_REGEX"):
        return re.sub(r'\\(["\\])', r"\1", token.removeprefix("re")[1:-1])
    return str(token)


def label_test(arrow: Node, source: Source) -> ValueTest:
    """Return the test of a relation that stands between the brackets of an arrow."""
    if not arrow.children:
        return lambda _: True
    first, *values = arrow.children
    if not isinstance(first, Tree):
        return _value_test("<>" if first else "=", values, source)
    tests = [_label_part_test(part, source) for part in arrow.children]
    return lambda label: label is not None and all(test(label) for test in tests)


def _label_part_test(part: Any, source: Source) -> Callable[[str], bool]:
    test: ValueTest = _is_absent
    if part.children[0].type == "NOT":
        name = part.children[1]
    else:
        name, sign, *values = part.children
        test = _value_test(sign, values, source)
    if name not in LABEL_PARTS:
        cause = f"'{name}' is not supported. A relation has the parts 1, 2 and deep, and DEPS is not searched."
        raise source.fault(cause, name)
    return lambda label: test(label_parts(label).get(name))


def _is_absent(value: str | None) -> bool:
    return value is None


def _value_test(sign: str, values: Sequence[Any], source: Source) -> ValueTest:
    """Return the test that a value is one of these, or with `<>` that there is a value and it is none of them."""
    tests = [one_of(text_of(value) for value in values if value.type in ("BARE", "STRING"))]
    tests += [_pattern_test(value, source) for value in values if value.type not in ("BARE", "STRING")]
    return lambda value: value is not None and any(test(value) for test in tests) == (sign == "=")


def _pattern_test(token: Token, source: Source) -> ValueTest:
    if token.type == "STAR":
        return lambda _: True
    try:
        if token.type == "OCAML_REGEX":
            return Expression(from_ocaml(text_of(token)), str(token))
        pattern, _, flags = token[1:].rpartition("/")
        return Expression(pattern, str(token), ignore_case=flags == "i")
    except ExpressionError as error:
        raise source.fault(str(error), token) from None


class _BlockReader:
    """Reads the clauses of one block. Those of a `with` or `without` may name the nodes and edges of `pattern`."""

    def __init__(self, source: Source, pattern: Block, value_names: set[str]):
        self._source, self._pattern, self._value_names = source, pattern, value_names
        self._block = Block()

    def read(self, clauses: Sequence[Any]) -> Block:
        # The order of clauses means nothing, so those that bring in nodes and edges are read first.
        readers: dict[str, Callable[..., None]] = {
            "node": self._node,
            "edge": self._edge,
            "order": self._order,
            "comparison": self._comparison,
            "distance": self._distance,
            "metadata": self._metadata,
        }
        for clause in sorted(clauses, key=lambda clause: clause.data not in ("node", "edge")):
            readers[clause.data](*clause.children)
        return self._block

    def _edge_named(self, name: str) -> Link | None:
        return self._block.named_edges.get(name) or self._pattern.named_edges.get(name)

    def _is_node(self, name: str) -> bool:
        return name in self._block.nodes or name in self._pattern.nodes

    def _declare(self, name: Token) -> list[Condition]:
        """Return the node's conditions in this block, to which more can be added."""
        if self._edge_named(name):
            raise self._source.fault(f"'{name}' is the name of an edge, and a node is needed here.", name)
        conditions = self._block.nodes.setdefault(str(name), [])
        if len(self._block.nodes) > MAX_NODES:
            raise self._source.fault(f"a block can have {MAX_NODES} nodes at most. Ask for less at once.", name)
        return conditions

    def _known(self, name: str, token: Token) -> str:
        """Return the name of a node that another clause has brought in, so that a slip is not taken for any word."""
        if not self._is_node(name):
            raise self._source.fault(
                f"there is no node '{name}'. Correct the name, or add the clause {name} [].", token
            )
        self._block.nodes.setdefault(str(name), [])
        return str(name)

    def _node(self, name: Token, *alternatives: Node) -> None:
        choices = [[self._feature(feature) for feature in features.children] for features in alternatives]
        self._declare(name).extend(choices[0] if len(choices) == 1 else [any_of(list(map(all_of, choices)))])

    def _feature(self, feature: Any) -> Condition:
        negation, key, sign, *values = feature.children
        self._value_names.add(stored_name(key))
        for value in values if sign else ():
            if value.type == "BARE" and "." in value and self._is_node(value.partition(".")[0]):
                cause = f"to compare two nodes, write a clause of its own, such as N.{key} = {value}."
                raise self._source.fault(cause, value)
        return has(stored_name(key), self._test(negation, sign, values))

    def _test(self, negation: Token | None, sign: Token | None, values: Sequence[Any]) -> ValueTest:
        if negation and sign:
            raise self._source.fault("! says that there is no value at all. For another value, write <>.", negation)
        if sign:
            return _value_test(sign, values, self._source)
        return _is_absent if negation else lambda value: value is not None

    def _edge(self, name: Token | None, head: Token, arrow: Node, dependent: Token) -> None:
        label = [has("deprel", label_test(arrow, self._source))] if arrow.children else []
        if "*" in (head, dependent) and (name or head == dependent):
            raise self._source.fault("only one end of an edge can be *, and such an edge has no name.", name or head)
        if head == "*":
            self._declare(dependent).extend([*label, has_head])
        elif dependent == "*":
            self._declare(head).append(dependent_meets(all_of(label)))
        else:
            self._declare(head)
            self._declare(dependent).extend(label)
            self._block.links.append(Link(str(head), Relation.HEAD, str(dependent)))
        if name:
            if self._is_node(name) or self._edge_named(name):
                raise self._source.fault(f"the name '{name}' is taken. Give this edge another.", name)
            self._block.named_edges[str(name)] = self._block.links[-1]

    def _order(self, first: Token, sign: Token, second: Token) -> None:
        if sign not in _ORDERS or self._edge_named(first) or self._edge_named(second):
            cause = f"Grew's '{sign}' on edges is not supported. Give the order of their nodes, as in A << B."
            raise self._source.fault(cause, sign)
        if _ORDERS[sign] != Relation.BEFORE:
            self._declare(first)
            self._declare(second)
        names = self._known(first, first), self._known(second, second)
        earlier, later = reversed(names) if sign.startswith(">") else names
        self._block.links.append(Link(earlier, _ORDERS[sign], later))

    def _field(self, token: Token) -> tuple[str, str]:
        """Return the node and the value's name for `N.lemma` or `e.label`. An edge's label is its dependent's."""
        owner, _, name = token.partition(".")
        if edge := self._edge_named(owner):
            if name not in ("label", *LABEL_PARTS):
                raise self._source.fault(
                    f"'{token}' is not supported. An edge has a label, and its parts 1 and 2.", token
                )
            return self._known(edge.second, token), "deprel" if name == "label" else name
        if name != "__id__":
            self._value_names.add(stored_name(name))
        return self._known(owner, token), stored_name(name)

    def _comparison(self, field: Token, sign: Token, *values: Token) -> None:
        node, name = self._field(field)
        compare = _OPERATORS[sign]
        is_other_field = len(values) == 1 and values[0].type == "BARE" and re.match(r"[^\W\d][\w$]*\.\w", values[0])
        other, other_name = self._field(values[0]) if is_other_field else (None, "")
        if other and name == other_name == "__id__":
            self._block.comparisons.append(Comparison(node, other, lambda _, first, second: compare(first, second)))
        elif sign.type == "BOUND" or "__id__" in (name, other_name):
            cause = "Grew's comparison of numbers is not supported. Use = or <>, or give an order, as in A << B."
            raise self._source.fault(cause, sign)
        elif other:

            def holds(graph: Graph, first: int, second: int) -> bool:
                pair = graph.value(first, name), graph.value(second, other_name)
                return None not in pair and compare(*pair)

            self._block.comparisons.append(Comparison(node, other, holds))
        else:
            self._block.nodes[node].append(has(name, _value_test(sign, values, self._source)))

    def _distance(self, kind: Token, first: Token, second: Token, sign: Token, number: Token) -> None:
        compare, limit, is_signed = _OPERATORS[sign], int(number), kind.startswith("delta")

        def holds(_: Graph, start: int, end: int) -> bool:
            return compare(end - start if is_signed else abs(end - start), limit)

        self._block.comparisons.append(Comparison(self._known(first, first), self._known(second, second), holds))

    def _metadata(self, negation: Token | None, key: Token, sign: Token | None, *values: Token) -> None:
        self._block.sentence_tests.append(self._sentence_test(negation, key, sign, values))

    def _sentence_test(
        self, negation: Token | None, key: Token, sign: Token | None, values: Sequence[Token]
    ) -> SentenceTest:
        if key in ("is_projective", "is_not_projective") and not (sign or negation):
            return lambda graph: graph.is_projective() == (key == "is_projective")
        if re.fullmatch("is_(not_)?(tree|forest|cyclic)", key):
            raise self._source.fault(f"Grew's '{key}' is not supported. 'fewtrees check' lists broken trees.", key)
        name = str(key)
        self._value_names.add(f"meta.{name}")
        test = self._test(negation, sign, values)
        return lambda graph: test(graph.metadata.get(name))
