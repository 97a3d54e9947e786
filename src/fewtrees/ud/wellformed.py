"""UD's levels 1 and 2 for one sentence: its labels, its comments, its text and its enhanced graph.

A rule has the name that UD's validator gives it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from fewtrees.corpus.sentence import Sentence, Word, has_space_after
from fewtrees.corpus.validity import tree_fault
from fewtrees.ud.inventory import RELATIONS, UPOS_TAGS, universal

_RELATION = re.compile("[a-z]+(:[a-z]+)?")
_FEATURE = re.compile(r"[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?=[A-Z0-9][A-Za-z0-9]*(,[A-Z0-9][A-Za-z0-9]*)*")
_EDGE = re.compile(r"([0-9]{1,9}(?:\.[1-9][0-9]{0,8})?):(.+)")
_PARALLEL_ID = "[a-z]+/[-0-9a-z]+(/(alt[1-9][0-9]*|(alt[1-9][0-9]*)?part[1-9][0-9]*))?"
# The comments that may stand only once. The validator does not count a `newdoc` or `newpar` that has `id =`.
_COMMENTS = {
    "newdoc": re.compile(r"#\s*newdoc(\s+\S+)?"),
    "newpar": re.compile(r"#\s*newpar(\s+\S+)?"),
    "parallel_id": re.compile(rf"#\s*parallel_id\s*=\s*{_PARALLEL_ID}"),
    "sent_id": re.compile(r"#\s*sent_id\s*=\s*\S+"),
    "text": re.compile(r"#\s*text\s*=.*"),
}
_SINGLE_MISC = frozenset({"Gloss", "LDeriv", "LId", "LTranslit", "Lang", "Ref", "SpaceAfter", "Translit"})


@dataclass(frozen=True)
class Finding:
    """A broken rule. `word` is an ID, or None where the whole sentence is concerned."""

    rule: str
    word: int | None
    message: str
    remedy: str
    sent_id: str | None = None
    file: str | None = None
    line: int | None = None


def malformations(sentence: Sentence) -> Iterator[Finding]:
    """Yield what is missing or malformed in a sentence."""
    yield from _comments(sentence)
    yield from _text(sentence)
    for word in sentence.words:
        yield from _tag(word.id, word.upos)
        yield from _features(word.id, word.feats)
        yield from _arc(word)
        yield from _misc(word.id, word.misc)
    if fault := tree_fault([word.head for word in sentence.words]):
        yield Finding(fault.rule, fault.word, fault.cause, fault.remedy)
    yield from _multiword_tokens(sentence)
    yield from _empty_nodes(sentence)
    yield from _enhanced_graph(sentence)


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 40 else f"'{text[:40]}...'"


def opens_paragraph(sentence: Sentence) -> bool:
    """Tell whether a comment starts a document or a paragraph here, in a form that the validator knows."""
    return any(_COMMENTS[key].fullmatch(comment) for key in ("newdoc", "newpar") for comment in sentence.comments)


def _comments(sentence: Sentence) -> Iterator[Finding]:
    for key, pattern in _COMMENTS.items():
        if sum(bool(pattern.fullmatch(comment)) for comment in sentence.comments) > 1:
            yield Finding(f"multiple-{key.replace('_', '-')}", None, f"'# {key}' stands twice", "Keep one.")
    if not sentence.sent_id:
        yield Finding("missing-sent-id", None, "the sentence has no ID", "Add a comment '# sent_id = ...'.")
    elif "/" in sentence.sent_id:
        yield Finding("slash-in-sent-id", None, "the ID holds a slash", "Write _ or - in its place.")
    for comment in sentence.comments:
        if comment.startswith(("# sent_id", "#sent_id")) and not _COMMENTS["sent_id"].fullmatch(comment):
            remedy = "Write '# sent_id = ...' with no space in or after the ID, or give the comment another name."
            yield Finding("invalid-sent-id", None, f"{quoted(comment)} is no well-formed ID", remedy)
        if comment.startswith(("# parallel_id", "#parallel_id")) and not _COMMENTS["parallel_id"].fullmatch(comment):
            remedy = "Write it as in '# parallel_id = cairo/3', or cairo/3/alt1, with no space after it."
            yield Finding("invalid-parallel-id", None, "the parallel_id is not well formed", remedy)
        if _COMMENTS["text"].fullmatch(comment) and comment[-1].isspace() and sentence.comment("text"):
            yield Finding("text-trailing-whitespace", None, "'# text' ends in white space", "Remove it.")


def _text(sentence: Sentence) -> Iterator[Finding]:
    if not (text := sentence.comment("text")):
        rule = "missing-text" if text is None else "empty-text"
        yield Finding(rule, None, "the sentence has no text", f"Add '# text = ...', with {quoted(sentence.text)}.")
        return
    for token in sentence.tokens():
        word = token.id if isinstance(token, Word) else token.first
        if not text.startswith(token.form):
            message = f"'# text' goes on with {quoted(text)} where the token is {quoted(token.form)}"
            yield Finding("text-form-mismatch", word, message, "Correct the text, the form, or a SpaceAfter=No.")
            return
        text = text.removeprefix(token.form)
        if has_space_after(token):
            if text and not text[0].isspace():
                message = f"no space follows {quoted(token.form)} in '# text'"
                yield Finding("missing-spaceafter", word, message, "Add SpaceAfter=No to its MISC.")
            text = text.lstrip()
    if text:
        yield Finding("text-extra-chars", None, f"'# text' has {quoted(text)} after the last token", "Add it as words.")


def _tag(word: int | None, upos: str | None) -> Iterator[Finding]:
    if upos is None:
        yield Finding("unknown-upos", word, "the word has no UPOS", "Give it one of UD's 17 tags.")
    elif upos not in UPOS_TAGS:
        remedy = _nearest(upos.upper(), UPOS_TAGS, "Give it one of UD's 17 tags. Your own belong in XPOS.")
        yield Finding("unknown-upos", word, f"{quoted(upos)} is not one of UD's tags", remedy)


def _arc(word: Word) -> Iterator[Finding]:
    if word.head is None:
        yield Finding("invalid-head", word.id, "the word has no head", "Attach it to a word, or make it the root.")
    if word.deprel is None:
        yield Finding("invalid-deprel", word.id, "the word has no relation", "Give it one of UD's 37 relations.")
    elif not _RELATION.fullmatch(word.deprel):
        remedy = "Write it in small letters from a to z, with at most one subtype, as in obl:tmod."
        yield Finding("invalid-deprel", word.id, f"the relation {quoted(word.deprel)} is not well formed", remedy)
    elif universal(word.deprel) not in RELATIONS:
        remedy = _nearest(universal(word.deprel), RELATIONS, "Give it one of UD's 37 relations, or a subtype of one.")
        yield Finding("unknown-udeprel", word.id, f"{quoted(word.deprel)} is not one of UD's relations", remedy)


def _nearest(label: str, labels: frozenset[str], otherwise: str) -> str:
    close = get_close_matches(label[:20], sorted(labels), 1, 0.7)
    return f"If you meant {close[0]}, write that." if close else otherwise


def _features(word: int | None, feats: str | None) -> Iterator[Finding]:
    items = feats.split("|") if feats else []
    if items != sorted(items, key=str.lower):
        yield Finding("unsorted-features", word, "the features are out of order", "Put them in alphabetical order.")
    for item in items:
        values = item.partition("=")[2].split(",")
        if not _FEATURE.fullmatch(item):
            remedy = "Write Name=Value, each with a capital and only letters or digits, and | between features."
            yield Finding("invalid-feature", word, f"the feature {quoted(item)} is not well formed", remedy)
        elif len(set(values)) < len(values):
            yield Finding("repeated-feature-value", word, f"{quoted(item)} has a value twice", "Keep one.")
        elif values != sorted(values, key=str.lower):
            message = f"the values of {quoted(item)} are out of order"
            yield Finding("unsorted-feature-values", word, message, "Put them in alphabetical order.")
    for name in _repeated_names(items):
        remedy = "Write it once, with a comma between its values."
        yield Finding("repeated-feature", word, f"the feature {quoted(name)} stands twice", remedy)


def _misc(word: int | None, misc: list[str]) -> Iterator[Finding]:
    for item in misc:
        if (item.startswith("SpaceAfter=") and item != "SpaceAfter=No") or item == "NoSpaceAfter=Yes":
            rule = "nospaceafter-yes" if item == "NoSpaceAfter=Yes" else "spaceafter-value"
            yield Finding(rule, word, f"MISC has {quoted(item)}", "Write SpaceAfter=No, or leave it out.")
    for name in _SINGLE_MISC.intersection(_repeated_names(misc)):
        yield Finding("repeated-misc", word, f"{name} stands twice in MISC", "Keep one.")


def _repeated_names(items: list[str]) -> list[str]:
    if len(items) < 2:
        return []
    return [name for name, count in Counter(item.partition("=")[0] for item in items).items() if count > 1]


def _multiword_tokens(sentence: Sentence) -> Iterator[Finding]:
    for token in sentence.multiwords:
        yield from _misc(token.first, token.misc)
        if any(cell != "_" and (column, cell) != (3, "Typo=Yes") for column, cell in enumerate(token.cells)):
            message = f"the multiword token {quoted(token.form)} has annotation of its own"
            yield Finding("mwt-nonempty-field", token.first, message, "Move it to the token's words, and write _.")
        for word in sentence.words[token.first - 1 : token.last]:
            if not has_space_after(word):
                message = "a word inside a multiword token has SpaceAfter=No"
                yield Finding("spaceafter-mwt-node", word.id, message, "Move it to the token's own line.")


def _empty_nodes(sentence: Sentence) -> Iterator[Finding]:
    for word, rows in sentence.empty_nodes.items():
        for number, row in enumerate(rows, 1):
            name, _, _, upos, _, feats, head, relation, _, misc = row.split("\t")
            place = word or None
            if name != f"{word}.{number}":
                yield Finding("misplaced-empty-node", place, f"{name} is out of order", f"Number it {word}.{number}.")
            if (head, relation) != ("_", "_"):
                message = f"the empty node {name} has a HEAD or a DEPREL"
                yield Finding("empty-node-nonempty-field", place, message, "Move its arc to DEPS, and write _.")
            if "SpaceAfter=No" in misc.split("|"):
                yield Finding("spaceafter-empty-node", place, f"the empty node {name} has SpaceAfter=No", "Remove it.")
            if upos != "_":
                yield from _tag(place, upos)
            yield from _misc(place, misc.split("|"))
            yield from _features(place, feats.strip("_"))


def _enhanced_graph(sentence: Sentence) -> Iterator[Finding]:
    if not is_enhanced(sentence):
        return
    nodes = {str(word.id): word.deps for word in sentence.words}
    for cells in (row.split("\t") for rows in sentence.empty_nodes.values() for row in rows):
        nodes[cells[0]] = None if cells[8] == "_" else cells[8]
    dependents: dict[str, list[str]] = {name: [] for name in ("0", *nodes)}
    for name, deps in nodes.items():
        word = _node(name)[0] or None
        items = deps.split("|") if deps else []
        edges = [(edge[1], edge[2]) for edge in map(_EDGE.fullmatch, items) if edge]
        if len(edges) < len(items):
            yield Finding("invalid-deps", word, "DEPS is not well formed", "Write it as in 2:nsubj|4:nsubj.")
            return
        if len(set(edges)) < len(edges):
            yield Finding("repeated-deps", word, "DEPS has an edge twice", "Keep one.")
        if [head for head, _ in edges] != sorted((head for head, _ in edges), key=_node):
            yield Finding("unsorted-deps", word, "DEPS is out of order", "Order it by head.")
        elif edges != sorted(edges, key=lambda edge: (_node(edge[0]), edge[1])):
            yield Finding("unsorted-deps-2", word, "DEPS is out of order", "Order it by head, and then by relation.")
        for head, relation in edges:
            yield from _edge(word, name, head, relation, head in dependents)
            dependents.get(head, []).append(name)
    reached = ["0"]
    for name in reached:
        reached += dependents.pop(name, [])
    if dependents:
        message = f"in DEPS, no path leads from the root to {next(iter(dependents))}"
        yield Finding("unconnected-egraph", None, message, "Fill in DEPS for every word, or write _ for all.")


def _edge(word: int | None, name: str, head: str, relation: str, head_exists: bool) -> Iterator[Finding]:
    if not head_exists:
        yield Finding("unknown-ehead", word, f"DEPS names {head}, which the sentence lacks", "Correct the number.")
    if head == name:
        yield Finding("deps-self-loop", word, f"in DEPS, {name} depends on itself", "Remove that edge.")
    if relation != relation.lower() or not re.fullmatch(r"[a-z]+(:[^\s\d:]+){0,3}", relation):
        yield Finding("invalid-edeprel", word, f"DEPS has {quoted(relation)}", "Write it in small letters.")
    elif universal(relation) not in RELATIONS | {"ref"}:
        yield Finding("unknown-eudeprel", word, f"DEPS has {quoted(relation)}", "Use one of UD's relations.")


def _node(name: str) -> tuple[int, ...]:
    return tuple(map(int, name.split(".")))


def is_enhanced(sentence: Sentence) -> bool:
    return bool(sentence.empty_nodes) or any(word.deps for word in sentence.words)
