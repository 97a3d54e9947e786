"""Rules in Grew's syntax: a request, and the commands to apply to each of its matches."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lark import Token, Tree

from fewtrees.corpus.drafts import CONFIDENCE_ITEMS
from fewtrees.errors import InputError
from fewtrees.patterns.commands import Command, Parts, Reference
from fewtrees.patterns.graph import IN_MISC, LABEL_PARTS, stored_name
from fewtrees.patterns.grew import label_test, read_request, text_of
from fewtrees.patterns.request import Request
from fewtrees.patterns.syntax import Node, Source

_OUR_ITEMS = ("Checked", "Drafted", "Kept", *CONFIDENCE_ITEMS)
# Why each of these values of a word cannot be set.
_FIXED = {
    "head": "To give a word another head, use del_edge and add_edge.",
    "deps": "It follows the arcs by itself.",
    **dict.fromkeys(("id", "__id__", "textform", *LABEL_PARTS), "Set a column, a feature or a MISC item."),
    **dict.fromkeys(_OUR_ITEMS, "fewtrees keeps it itself."),
}


@dataclass
class Rule:
    """A request and its commands. A rule that was given no name has its number in the file."""

    name: str
    request: Request
    commands: list[Command]


def parse_rules(text: str, file: str | None = None) -> list[Rule]:
    """Read rules, each with `rule NAME { ... }` around it or without. `file` is named in errors."""
    source = Source(text, file)
    if not re.sub(r"%.*", "", source.text).strip():
        raise InputError("holds no rule. Write one, such as: pattern { N [lemma=x] } commands { N.upos = AUX }", file)
    trees: list[Any] = source.tree("rules").children
    rules: list[Rule] = []
    for number, tree in enumerate(trees, 1):
        *items, commands = tree.children
        name = str(items.pop(0)) if tree.data == "named_rule" else str(number)
        if any(rule.name == name for rule in rules):
            raise source.fault(f"there are two rules named '{name}'. Rename one.", tree.children[0])
        request = read_request(items, source)
        rules.append(Rule(name, request, _CommandReader(source, request).read(commands.children[0])))
    return rules


def parse_commands(text: str, request: Request) -> Rule:
    """Return the rule that applies commands, such as `W.upos = AUX; W.deprel = aux`, to a request's matches."""
    source = Source(text)
    return Rule("1", request, _CommandReader(source, request).read(source.tree("command_list")))


def literal(value: str) -> str:
    """Return a value as a request or a command writes it to mean exactly that."""
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


class _CommandReader:
    """Reads commands, and refuses at once those that name a node or an edge that the pattern lacks."""

    def __init__(self, source: Source, request: Request):
        self._source = source
        self._nodes = request.pattern.nodes
        self._edges = set(request.pattern.named_edges)

    def read(self, command_list: Any) -> list[Command]:
        readers: dict[str, Callable[..., Command]] = {
            "set_value": self._set_value,
            "del_feat": self._del_feat,
            "del_edge": self._del_edge,
            "add_edge": self._add_edge,
            "shift": self._shift,
        }
        return [readers[command.data](*command.children) for command in command_list.children]

    def _node(self, name: Token) -> str:
        if name not in self._nodes:
            raise self._source.fault(f"the pattern has no node '{name}'. Commands can name only its nodes.", name)
        return str(name)

    def _field(self, token: Token) -> tuple[str, str]:
        owner, _, name = token.partition(".")
        if owner in self._edges and name not in ("label", *LABEL_PARTS):
            raise self._source.fault(f"'{token}' is not supported. An edge has a label, and its parts 1 and 2.", token)
        if owner not in self._edges and owner not in self._nodes:
            cause = f"the pattern has no node or edge '{owner}'. A value with a full stop needs quotation marks."
            raise self._source.fault(cause, token)
        return owner, stored_name(name)

    def _target(self, token: Token) -> tuple[str, str]:
        owner, name = self._field(token)
        if owner in self._nodes and (reason := _FIXED.get(name.removeprefix(IN_MISC))):
            raise self._source.fault(f"a rule cannot change '{name}'. {reason}", token)
        return owner, name

    def _part(self, token: Token, characters: Token | None = None) -> str | Reference:
        start, _, stop = (characters or "[:]")[1:-1].partition(":")
        wanted = slice(int(start) if start else None, int(stop) if stop else None)
        if token.type == "BARE" and re.match(r"[^\W\d][\w$]*\.\w", token):
            return Reference(*self._field(token), wanted)
        if token.type not in ("BARE", "STRING"):
            raise self._source.fault("a new edge needs one definite label.", token)
        return text_of(token)[wanted]

    def _set_value(self, field: Token, *terms: Any) -> Command:
        owner, name = self._target(field)
        parts = [self._part(*term.children) for term in terms]
        return lambda effect: effect.set_value(owner, name, parts)

    def _del_feat(self, field: Token) -> Command:
        owner, name = self._target(field)
        if name in ("form", "deprel") or (owner in self._edges and name in ("label", "1")):
            raise self._source.fault(f"'{field}' cannot be left empty. Give it another value.", field)
        return lambda effect: effect.set_value(owner, name, None)

    def _del_edge(self, name: Token, label: Token | None, dependent: Token | None) -> Command:
        if label and dependent:
            ends = self._node(name), self._node(dependent)
            return lambda effect: effect.delete_edge(ends[0], str(label), ends[1])
        if name not in self._edges:
            raise self._source.fault(f"the pattern has no edge '{name}'. Name one there, as in e: V -> N.", name)
        return lambda effect: effect.delete_named_edge(name)

    def _add_edge(self, name: Token | None, head: Token, arrow: Node, dependent: Token) -> Command:
        ends = self._node(head), self._node(dependent)
        label = self._new_label(arrow, head)
        if name and (name in self._edges or name in self._nodes):
            cause = f"the name '{name}' is taken. To copy a label, write: add_edge f: A -> B; f.label = {name}.label"
            raise self._source.fault(cause, name)
        if name:
            self._edges.add(name)
        elif not label:
            raise self._source.fault("a new edge needs a label, as in add_edge V -[obj]-> N.", head)
        return lambda effect: effect.add_edge(name, *ends, label)

    def _new_label(self, arrow: Any, head: Token) -> dict[str, Parts]:
        """Return the whole label of a new edge, or its parts."""
        if not arrow.children:
            return {}
        if isinstance(arrow.children[0], Tree):
            parts = [part.children for part in arrow.children]
            if all(len(part) == 3 and part[0] in LABEL_PARTS and part[1] == "=" for part in parts):
                return {str(name): [self._part(value)] for name, _, value in parts}
        elif len(arrow.children) == 2 and arrow.children[0] is None:
            return {"label": [self._part(arrow.children[1])]}
        raise self._source.fault("a new edge needs one definite label, as in add_edge V -[obj]-> N.", head)

    def _shift(self, kind: Token, source: Token, arrow: Node, target: Token) -> Command:
        ends = self._node(source), self._node(target)
        test = label_test(arrow, self._source)
        return lambda effect: effect.shift(*ends, kind != "shift_out", kind != "shift_in", test)
