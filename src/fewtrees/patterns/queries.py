"""Short queries, such as `rel:obj|iobj -tag:PRON head.tag:VERB`, as requests.

All of a query's terms must hold, and those on a word for the same word, which is the request's one node.
"""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from fewtrees.patterns.graph import ANCHOR, TOKEN, Graph, bare, folded
from fewtrees.patterns.request import (
    Condition,
    Request,
    RequestError,
    SentenceTest,
    all_of,
    any_of,
    has,
    has_any,
    head_meets,
    negated,
)
from fewtrees.ud.inventory import universal

# The name by which keys and commands refer to the word that a short query finds.
WORD = "W"

_QUOTED = r'"(?:[^"]|"")+"(?![^\s|])'
_TERM = re.compile(
    rf"(?:(?P<minus>[-!])?(?P<field>[A-Za-z][A-Za-z.]*)[:=])(?P<values>(?:{_QUOTED}|\S)*)|(?:{_QUOTED}|\S)+"
)
_VALUE = re.compile(rf"(?:^|\|)(?:(?P<quoted>{_QUOTED})|(?P<plain>[^|]*))")
_GLOSS_PART = re.compile(r"[^-=.+:~<>\[\] ]+")
_ALIASES = {"word": "form", "tag": "upos", "pos": "upos", "feats": "feat", "relation": "rel", "status": "is"}


class _Field(NamedTuple):
    """Where a field of a query looks. `parts` gives the pieces of a value that may be asked for besides the whole."""

    columns: tuple[str, ...]
    parts: Callable[[str], list[str]] | None = None
    ignores_accents: bool = False


_FIELDS = {
    "form": _Field(("form", TOKEN), ignores_accents=True),
    "lemma": _Field(("lemma",), ignores_accents=True),
    "morph": _Field(("MSeg",), re.compile(r"[-=+~<> ]").split, ignores_accents=True),
    "gloss": _Field(("Gloss", "MGloss"), _GLOSS_PART.findall, ignores_accents=True),
    "upos": _Field(("upos",)),
    "xpos": _Field(("xpos",)),
    "feat": _Field(("feats",), lambda feats: [*feats.split("|"), *re.split("[|=]", feats)[::2]]),
    "rel": _Field(("deprel",), lambda relation: [universal(relation)]),
    "deprel": _Field(("deprel",)),
}
_ARCS: dict[str, Condition] = {
    "guessed": lambda graph: graph.guessed_arcs,
    "confirmed": negated(lambda graph: graph.guessed_arcs),
}
_STATUSES: dict[str, SentenceTest] = {
    "draft": lambda graph: graph.is_draft,
    "confirmed": lambda graph: not graph.is_draft,
    "todo": lambda graph: graph.is_todo,
    "faulty": lambda graph: bool(graph.faulty_nodes),
}
_SENTENCE_FIELDS = ("is", "id", "text")
_KNOWN = (*_FIELDS, "arc", *(f"head.{name}" for name in _FIELDS), *_SENTENCE_FIELDS)
# The columns that a query can ask about, for whoever prepares a treebank to be searched at once.
QUERIED_COLUMNS = tuple(dict.fromkeys(column for field in _FIELDS.values() for column in field.columns))


class _Value(NamedTuple):
    text: str
    is_quoted: bool
    position: int


class _Term(NamedTuple):
    """One of the values must fit, or none if the term is negative. A plain word has no field."""

    field: str
    values: list[_Value]
    is_negative: bool = False


def quoted(value: str) -> str:
    """Return a value as a query writes it to mean exactly that."""
    return '"' + value.replace('"', '""') + '"'


def parse_query(query: str, graphs: Sequence[Graph] = ()) -> Request:
    """Read a short query.

    Colons, bars and brackets also stand in people's words and glosses, so a term that cannot be understood is an error
    only if none of the `graphs` holds it as text.
    """
    return _request(_terms(query, graphs))


def gloss_renaming(query: str, graphs: Sequence[Graph], new: str) -> Callable[[str], str] | None:
    """Return a function that puts `new` in the place of what a short query asks for in a gloss, and keeps the rest.

    Return None if the query asks for no gloss.
    """
    terms = [term for term in _terms(query, graphs) if term.field == "gloss" and not term.is_negative]
    values = [value for term in terms for value in term.values if value.text != "_"]
    whole_only = _FIELDS["gloss"]._replace(parts=None)
    tests = [_value_test(whole_only, value) for value in values]

    def renamed_whole(text: str) -> str:
        return new if any(test(text) for test in tests) else text

    def renamed(gloss: str) -> str:
        by_parts = _GLOSS_PART.sub(lambda part: renamed_whole(part[0]), gloss)
        return by_parts if by_parts != gloss else renamed_whole(gloss)

    return renamed if tests else None


def _terms(query: str, graphs: Sequence[Graph]) -> list[_Term]:
    terms = []
    for written in _TERM.finditer(query):
        try:
            terms.append(_term(written))
        except RequestError:
            as_text = _Term("", [_Value(written[0], False, written.start())])
            if _field_named(written["field"] or "") in _KNOWN or not any(map(_sentence_test(as_text), graphs)):
                raise
            terms.append(as_text)
    return terms


def _field_named(written: str) -> str:
    name = written.lower()
    if name == "head":
        return "head.form"
    prefix, dot, last = name.rpartition(".")
    return prefix + dot + _ALIASES.get(last, last)


def _term(written: re.Match[str]) -> _Term:
    query = written.string
    if not written["field"]:
        if re.search(r"[{}]|->|\[\w+(=|<>)", re.sub(_QUOTED, "", written[0])):
            cause = "this looks like Grew's syntax. Put the clauses in a block: pattern { V -[obj]-> N }"
            raise RequestError(cause, query, written.start())
        return _Term("", _values(query, written.start(), written.end()))
    field = _field_named(written["field"])
    if field not in _KNOWN:
        raise RequestError(_unknown_field(written), query, written.start("field"))
    values = [_without_field(value, field, query) for value in _values(query, *written.span("values"))]
    choices = {"is": list(_STATUSES), "arc": list(_ARCS)}.get(field)
    for value in values:
        if choices and folded(value.text) not in choices:
            cause = f"there is no status '{value.text}'. Use one of {', '.join(choices)}."
            raise RequestError(cause, query, value.position)
    if field.endswith("feat"):
        values = _values_of_one_feature(values, query)
    return _Term(field, values, bool(written["minus"]))


def _unknown_field(written: re.Match[str]) -> str:
    name = written["field"]
    if re.fullmatch(r"[A-Z][a-z]\w*=[A-Z0-9]\S*", written[0]):
        return f"there is no field '{name}'. For a feature, write feat:{written[0]}"
    if close := get_close_matches(name.lower(), [*_KNOWN, *_ALIASES, "head", "head.tag"], 1):
        return f"there is no field '{name}'. Did you mean '{close[0]}'?"
    fields = ", ".join([*_FIELDS, "head", "arc", *_SENTENCE_FIELDS])
    return f"there is no field '{name}', and no sentence holds this text. The fields are {fields}."


def _values(query: str, start: int, end: int) -> list[_Value]:
    """Return the alternatives that bars divide in this stretch of the query."""
    values = []
    for found in _VALUE.finditer(query[start:end]):
        position = start + found.start("quoted" if found["quoted"] else "plain")
        if found["quoted"]:
            values.append(_Value(found["quoted"][1:-1].replace('""', '"'), True, position))
        elif not found["plain"]:
            raise RequestError("a value is missing here. Write it with no space, as in rel:obj|iobj.", query, position)
        elif found["plain"].startswith('"') and len(found["plain"]) > 1:
            raise RequestError("this quotation mark is never closed. Close it after the value.", query, position)
        else:
            values.append(_Value(found["plain"], False, position))
    return values


def _without_field(value: _Value, field: str, query: str) -> _Value:
    """Read `rel:obj|rel:iobj` as `rel:obj|iobj`."""
    name, colon, rest = value.text.partition(":")
    if value.is_quoted or not colon or query[value.position - 1] != "|" or _field_named(name) not in _KNOWN:
        return value
    if _field_named(name) != field:
        cause = "a bar joins values of one field. For either of two fields, write pattern { W [...] | [...] }"
        raise RequestError(cause, query, value.position)
    return value._replace(text=rest)


def _values_of_one_feature(values: list[_Value], query: str) -> list[_Value]:
    """Read `feat:Case=Nom|Acc` as `feat:Case=Nom|Case=Acc`."""
    feature, equals, _ = values[0].text.partition("=")
    if not equals:
        return values
    for value in values:
        if "=" in value.text and not folded(value.text).startswith(folded(feature) + "="):
            cause = f'a bar means "or" here. For both features, write feat:{values[0].text} feat:{value.text}'
            raise RequestError(cause, query, value.position)
    return [value if "=" in value.text else value._replace(text=f"{feature}={value.text}") for value in values]


def _request(terms: list[_Term]) -> Request:
    request = Request()
    sentence_terms = [term for term in terms if term.field in ("", *_SENTENCE_FIELDS)]
    request.pattern.sentence_tests = [_sentence_test(term) for term in sentence_terms]
    conditions = [_condition(term) for term in terms if term not in sentence_terms]
    statuses = [
        [folded(value.text) for value in term.values] for term in terms if term.field == "is" and not term.is_negative
    ]
    is_about_faults = ["faulty"] in statuses
    plain_words = [bare(value.text) for term in terms if not term.field for value in term.values]
    if conditions:
        if is_about_faults:
            conditions.append(lambda graph: set(graph.faulty_nodes))
        meets_all = all_of(conditions)
        request.pattern.nodes[WORD] = [lambda graph: meets_all(graph) - {ANCHOR}]
    elif is_about_faults:
        request.pointer = lambda graph: graph.faulty_nodes
    elif plain_words:
        request.pointer = lambda graph: _first_word_with(plain_words, graph)
    return request


def _first_word_with(texts: list[str], graph: Graph) -> list[int]:
    for text in texts:
        if (position := graph.bare_spellings.find(text)) >= 0:
            return [graph.bare_spellings.count("\n", 0, position) + 1]
    return []


def _sentence_test(term: _Term) -> SentenceTest:
    tests = [_sentence_has(term.field, value.text) for value in term.values]
    if len(tests) == 1 and not term.is_negative:
        return tests[0]
    return lambda graph: any(test(graph) for test in tests) != term.is_negative


def _sentence_has(field: str, value: str) -> SentenceTest:
    exact, loose = folded(value), bare(value)
    if field == "is":
        return _STATUSES[exact]
    if field == "id":
        return lambda graph: exact in graph.folded_id
    if field == "text":
        return lambda graph: loose in graph.bare_text
    return lambda graph: loose in graph.bare_text or loose in graph.bare_spellings or exact in graph.folded_id


def _condition(term: _Term) -> Condition:
    if term.field == "arc":
        condition = any_of([_ARCS[folded(value.text)] for value in term.values])
    else:
        field = _FIELDS[term.field.removeprefix("head.")]
        condition = any_of([_field_has(field, value) for value in term.values])
    if term.field.startswith("head."):
        condition = head_meets(condition)
    return negated(condition) if term.is_negative else condition


def _field_has(field: _Field, wanted: _Value) -> Condition:
    """Return the condition that a word has this value."""
    if wanted.text == "_":
        # As in CoNLL-U, this stands for no value.
        return all_of([has(column, lambda value: value in (None, "_")) for column in field.columns])
    return has_any(field.columns, _value_test(field, wanted))


def _value_test(field: _Field, wanted: _Value) -> Callable[[str | None], bool]:
    """Return a test for this value of a field. In quotes, accents count and * is no wildcard."""
    simplify = bare if field.ignores_accents and not wanted.is_quoted else folded
    fits = simplify(wanted.text).__eq__ if wanted.is_quoted else _wildcard(simplify(wanted.text))

    def test(value: str | None) -> bool:
        if value is None:
            return False
        whole = simplify(value)
        return bool(fits(whole) or (field.parts and any(map(fits, field.parts(whole)))))

    return test


def _wildcard(text: str) -> Callable[[str], object]:
    """Return a test for text in which * stands for any characters."""
    first, *others = map(re.escape, re.split(r"\*+", text))
    if not others:
        return text.__eq__
    # Each * takes as little as it can and gives nothing back, so no pattern is slow.
    middle = "".join(f"(?>.*?{piece})" for piece in others[:-1])
    return re.compile(f"{first}{middle}.*{others[-1]}").fullmatch
