"""What a rule's commands do to one match, worked out on the sentence as it stood and without changing it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fewtrees.corpus.drafts import ARC
from fewtrees.corpus.sentence import FIELDS, Sentence
from fewtrees.patterns.graph import ANCHOR, COLUMNS, IN_FEATS, IN_MISC, features_of, label_parts, value_of
from fewtrees.patterns.matching import Hit
from fewtrees.patterns.request import Request, ValueTest

# UD's universal features, and the commonest of those that single languages add.
_UD_FEATURES = frozenset(
    "Abbr AdjType AdpType AdvType Animacy Aspect Case Clitic Clusivity ConjType Connegative "  # noqa: SIM905
    "Definite Degree Deixis DeixisRef Derivation Echo Emph Evident ExtPos Focus Foreign Form Gender Hyph InflClass "
    "Mood NameType NounClass NounType Number NumForm NumType PartType Person Polarity Polite Poss PrepCase PronType "
    "PunctSide PunctType Reflex Style Subcat Tense Typo Variant VerbClass VerbForm VerbType Voice".split()
)


class Obstacle(Exception):
    """Why the commands cannot be applied to one match."""


class Reference(NamedTuple):
    """A value of a node or an edge, such as `N.lemma` or `e.label`, or some of its characters."""

    owner: str
    name: str
    characters: slice = slice(None)


# A new value is these parts, joined.
Parts = Sequence[str | Reference]


class Assignment(NamedTuple):
    """A new value. One that the rule states is confirmed, while a guess that it copies or moves stays a guess."""

    value: str | int | None
    is_confirmed: bool


class Placement:
    """Decides whether a new item belongs in FEATS or in MISC, from where the treebank and UD keep such items."""

    def __init__(self, sentences: Iterable[Sentence]):
        self._sentences = list(sentences)
        self._prefixes: dict[str, str] = {}

    def prefix(self, name: str) -> str:
        """Return `IN_FEATS` or `IN_MISC`."""
        if name not in self._prefixes:
            self._prefixes[name] = self._used_prefix(name) or (
                IN_FEATS if name.partition("[")[0] in _UD_FEATURES else IN_MISC
            )
        return self._prefixes[name]

    def _used_prefix(self, name: str) -> str | None:
        for prefix in (IN_FEATS, IN_MISC):
            if any(value_of(word, prefix + name) for sentence in self._sentences for word in sentence.words):
                return prefix
        return None


def field_of(name: str) -> str | None:
    """Return the field, of those that can be guessed, in which a value of this full name stands."""
    if name.startswith(IN_FEATS):
        return "feats"
    return name if name in FIELDS else None


@dataclass(eq=False)
class _Edge:
    """An arc while commands work on it. A name in the rule follows it wherever it is moved."""

    head: int
    dependent: int
    label: str | None
    # Of "head" and "deprel", those that a person has confirmed or the rule has stated.
    confirmed: set[str] = field(default_factory=set)


class Effect:
    """The state of a sentence while the commands run on one match. Between two commands it need not be a tree.

    `confirmed` has each word's confirmed fields.
    """

    def __init__(self, hit: Hit, request: Request, confirmed: list[set[str]], placement: Placement):
        self._nodes, self._words = hit.nodes, hit.sentence.words
        self._confirmed, self._placement = confirmed, placement
        self._values: dict[tuple[int, str], Assignment] = {}
        arcs = {
            word.id: _Edge(word.head, word.id, word.deprel, fields & ARC)
            for word, fields in zip(self._words, confirmed, strict=True)
            if word.head is not None
        }
        self._edges = list(arcs.values())
        self._named = {name: arcs[hit.nodes[link.second]] for name, link in request.pattern.named_edges.items()}

    def set_value(self, owner: str, name: str, parts: Parts | None) -> None:
        """Set a value of a node or an edge, or with no parts delete it."""
        text, is_confirmed = self._joined(parts) if parts is not None else (None, True)
        if owner in self._nodes:
            word_id = self._word_id(owner)
            if name != "deprel":
                self._set_word_value(word_id, self._full_name(word_id, name), Assignment(text, is_confirmed))
            elif edge := self._edge_to(word_id):
                _relabel(edge, "label", text, is_confirmed)
            else:
                self._values[word_id, name] = Assignment(text, is_confirmed)
        else:
            _relabel(self._edge(owner), name, text, is_confirmed)

    def edit_value(self, node: str, name: str, edited: Callable[[str], str]) -> None:
        """Give a node's value, if it has one, the text that `edited` makes of it. `name` is its full name."""
        word_id = self._word_id(node)
        if old := value_of(self._words[word_id - 1], name):
            self._values[word_id, name] = Assignment(edited(old), True)

    def delete_named_edge(self, name: str) -> None:
        self._edges = [edge for edge in self._edges if edge is not self._named[name]]

    def delete_edge(self, head: str, label: str, dependent: str) -> None:
        """Delete an edge. As in Grew, nothing happens if there is no such edge."""
        wanted = self._nodes[head], label, self._nodes[dependent]
        self._edges = [edge for edge in self._edges if (edge.head, edge.label, edge.dependent) != wanted]

    def add_edge(self, name: str | None, head: str, dependent: str, label: dict[str, Parts]) -> None:
        """Add an edge. `label` has the whole label, or its parts, or nothing if a later command gives it."""
        edge = _Edge(self._nodes[head], self._word_id(dependent), None, {"head"})
        for part, parts in label.items():
            _relabel(edge, part, *self._joined(parts))
        self._edges.append(edge)
        if name:
            self._named[name] = edge

    def shift(self, source: str, target: str, moves_in: bool, moves_out: bool, test: ValueTest) -> None:
        """Move edges from one node to another. As in Grew, an edge between two of the pattern's nodes stays."""
        old, new = self._nodes[source], self._nodes[target]
        matched = set(self._nodes.values())
        for edge in self._edges:
            if moves_out and edge.head == old and edge.dependent not in matched and test(edge.label):
                edge.head = new
            elif moves_in and edge.dependent == old and edge.head not in matched and test(edge.label):
                edge.dependent = self._word_id(target)

    def assignments(self) -> dict[tuple[int, str], Assignment]:
        """Return what the commands have set, keyed by a word's ID and the value's full name."""
        arcs: dict[int, _Edge] = {}
        for edge in self._edges:
            other = arcs.setdefault(edge.dependent, edge)
            if (other.head, other.label) != (edge.head, edge.label):
                raise Obstacle(f"word {edge.dependent} would have two arcs. Delete the old one with del_edge.")
            other.confirmed |= edge.confirmed
        assignments = dict(self._values)
        for word, confirmed in zip(self._words, self._confirmed, strict=True):
            if word.id in arcs:
                edge = arcs[word.id]
                if edge.label is None and (edge.head, None) != (word.head, word.deprel):
                    raise Obstacle(f"word {word.id} would have no relation. Give its edge a label.")
                for name, value in (("head", edge.head), ("deprel", edge.label)):
                    if value != getattr(word, name) or name in edge.confirmed - confirmed:
                        assignments[word.id, name] = Assignment(value, name in edge.confirmed)
            elif word.head is not None:
                raise Obstacle(f"word {word.id} would have no head. Give it one with add_edge.")
        return assignments

    def _word_id(self, node: str) -> int:
        if self._nodes[node] == ANCHOR:
            raise Obstacle(f"{node} is the anchor above the root, and no word. To leave it out, add {node} [upos].")
        return self._nodes[node]

    def _edge(self, name: str) -> _Edge:
        if self._named[name] not in self._edges:
            raise Obstacle(f"the edge {name} has been deleted. Use it before del_edge.")
        return self._named[name]

    def _edge_to(self, word_id: int) -> _Edge | None:
        return next((edge for edge in reversed(self._edges) if edge.dependent == word_id), None)

    def _full_name(self, word_id: int, name: str) -> str:
        """Return the name with the prefix that says in which column it stands, or is to stand."""
        if name in COLUMNS or name.startswith((IN_FEATS, IN_MISC)):
            return name
        word = self._words[word_id - 1]
        if any(item.partition("=")[0] == name for item in features_of(word)):
            return IN_FEATS + name
        return IN_MISC + name if value_of(word, name) else self._placement.prefix(name) + name

    def _set_word_value(self, word_id: int, name: str, assignment: Assignment) -> None:
        word = self._words[word_id - 1]
        self._values[word_id, name] = assignment
        # As on the review page, Gloss and MGloss change together where they said the same.
        glosses = [IN_MISC + "Gloss", IN_MISC + "MGloss"]
        if (
            name in glosses
            and assignment.value
            and value_of(word, glosses[0]) == value_of(word, glosses[1]) is not None
        ):
            for gloss in glosses:
                self._values.setdefault((word_id, gloss), assignment)

    def _joined(self, parts: Parts) -> tuple[str, bool]:
        """Return the text of a new value, and whether all that it is made from is confirmed."""
        pieces = [(part, True) if isinstance(part, str) else self._read(part) for part in parts]
        return "".join(text for text, _ in pieces), all(is_confirmed for _, is_confirmed in pieces)

    def _read(self, reference: Reference) -> tuple[str, bool]:
        owner, name, characters = reference
        if owner in self._nodes:
            word_id = self._word_id(owner)
            name = self._full_name(word_id, name)
            is_guess = field_of(name) is not None and field_of(name) not in self._confirmed[word_id - 1]
            stored = Assignment(value_of(self._words[word_id - 1], name), not is_guess)
            value, is_confirmed = self._values.get((word_id, name), stored)
        else:
            edge = self._named[owner]
            value = edge.label if name == "label" else label_parts(edge.label or "").get(name)
            is_confirmed = "deprel" in edge.confirmed
        if value is None:
            raise Obstacle(f"{owner} has no {reference.name} to copy.")
        return str(value)[characters], is_confirmed


Command = Callable[[Effect], None]


def _relabel(edge: _Edge, part: str, text: str | None, is_confirmed: bool) -> None:
    """Set an edge's label, or one part of it."""
    if part == "label":
        edge.label = text
    else:
        parts = label_parts(edge.label or "")
        parts[part] = text or ""
        signs = {"1": "", "2": ":", "deep": "@"}
        edge.label = "".join(sign + parts[name] for name, sign in signs.items() if parts.get(name)) or None
    edge.confirmed = edge.confirmed | {"deprel"} if is_confirmed else edge.confirmed - {"deprel"}
