"""A search's hits taken together: their counts, a change to all of them, and the places like a correction."""

from collections.abc import Collection, Sequence
from typing import Any

from fewtrees.corpus.interlinear.labels import is_grammatical
from fewtrees.corpus.sentence import misc_value
from fewtrees.errors import InputError
from fewtrees.patterns.changes import Outcome, Proposal, apply_rule
from fewtrees.patterns.commands import Command, Effect
from fewtrees.patterns.counting import group, parse_key, values_of
from fewtrees.patterns.graph import IN_FEATS, IN_MISC, Graph, value_of
from fewtrees.patterns.grew import is_grew
from fewtrees.patterns.matching import Hit, find
from fewtrees.patterns.queries import gloss_renaming, quoted
from fewtrees.patterns.request import Request, RequestError
from fewtrees.patterns.rules import Rule, literal, parse_commands
from fewtrees.review.catalogue import Catalogue, fingerprint
from fewtrees.review.editing.corrections import typed
from fewtrees.review.editor import Editor
from fewtrees.review.search import Found, request_of, search
from fewtrees.utils.settings import Settings

Json = dict[str, Any]
# The field of a short query that asks for each value that like places can share.
_QUERY_FIELDS = {
    "deprel": "deprel",
    "upos": "upos",
    "xpos": "xpos",
    "lemma": "lemma",
    "feats": "feat",
    "Gloss": "gloss",
}


class Count(Settings, frozen=True):
    """One cell of a table of counts: the hits whose keys `by` have these `values`, in drafts or in confirmed trees."""

    by: list[str]
    values: list[str | None]
    in_drafts: bool


class Selection(Settings, frozen=True):
    """A search's hits, or only those of one of its counts."""

    query: str
    count: Count | None = None


class Revision(Settings, frozen=True):
    """A change to each hit: a `field` of its `node` gets this `value`.

    The field "feature" takes `Name=Value`, and the field "commands" takes Grew's commands.
    """

    selection: Selection
    node: str
    field: str
    value: str


def selected_hits(selection: Selection, graphs: Sequence[Graph]) -> tuple[Request, list[Hit]]:
    """Return the request of a selection, and its hits."""
    request = request_of(selection.query, graphs)
    hits = find(request, graphs)
    if count := selection.count:
        keys = [parse_key(key, request) for key in count.by]
        counted = (hit for hit in hits if hit.graph.is_draft == count.in_drafts)
        hits = [hit for hit in counted if list(values_of(hit, keys)) == count.values]
    return request, hits


def places(selection: Selection, graphs: Sequence[Graph]) -> list[Found]:
    """Return the places for the queue. Each hit has one: the last word that its request names."""
    if not selection.count and not is_grew(selection.query):
        return search(selection.query, graphs)
    found: dict[int, set[int]] = {}
    for hit in selected_hits(selection, graphs)[1]:
        word_ids = [word_id for word_id in hit.nodes.values() if word_id] or hit.word_ids or [0]
        found.setdefault(hit.index, set()).add(word_ids[-1])
    return [(index, sorted(word_ids)) for index, word_ids in found.items()]


def counts_view(query: str, by: list[str], graphs: Sequence[Graph]) -> Json:
    """Count the hits by these keys, with drafts apart, and name what else they could be counted by."""
    request, hits = selected_hits(Selection(query), graphs)
    groups = group(hits, [parse_key(key, request) for key in by])
    counts = []
    for values, members in groups.items():
        drafts = sum(hit.graph.is_draft for hit in members)
        counts.append({"values": values, "confirmed": len(members) - drafts, "drafts": drafts})
    words = [hit.sentence.words[word_id - 1] for hit in hits for word_id in hit.nodes.values() if word_id]
    bundles = {word.feats for word in words if word.feats}
    features = {item.partition("=")[0] for feats in bundles for item in feats.split("|") if "=" in item}
    return {"counts": counts, "nodes": list(request.pattern.nodes), "features": sorted(features)}


def preview(revision: Revision, catalogue: Catalogue) -> Json:
    """Describe what the revision would do at each hit that it would change or must skip."""
    _, outcome = _outcome(revision, catalogue)
    rows = [_row(proposal, catalogue) for proposal in outcome.proposals if proposal.changes or proposal.obstacle]
    return {"rows": rows, "settled": len(outcome.proposals) - len(rows)}


def apply(revision: Revision, ticked: Collection[str], editor: Editor, tab: str) -> str:
    """Make the changes that have these marks in a preview, as one step to undo. Return what to tell the user."""
    rule, whole = _outcome(revision, editor.catalogue)
    hits = [proposal.hit for proposal in whole.proposals if _mark(proposal, editor.catalogue) in ticked]
    outcome = apply_rule(rule, hits, editor.file.sentences)
    editor.history.add(tab, *editor.replace_each(outcome.sentences))
    made = sum(bool(proposal.changes) for proposal in outcome.proposals)
    notice = f"Changed {made:,} of the hits. Undo takes all of that back."
    if made < len(ticked):
        notice += f" Left alone, because they had changed since the preview: {len(ticked) - made:,}."
    return notice


def like_places(index: int, word_id: int, field: str, old: str, graphs: Sequence[Graph]) -> Json | None:
    """Return the words like this one that still have the value which it had before a correction, if there are any."""
    word = graphs[index].sentence.words[word_id - 1]
    # A root comes and goes with its head, which differs from place to place.
    if field not in _QUERY_FIELDS or (field == "deprel" and (word.head == 0 or old == "root")):
        return None
    likenesses = [("form", word.form)]
    if field in ("deprel", "upos") and (gloss := misc_value(word.misc, "Gloss")):
        likenesses = [("gloss", gloss)]
        # An inflected word's whole gloss is rare, while its last label, such as a case, often decides its relation.
        ending = gloss.replace("=", "-").rpartition("-")[2]
        if field == "deprel" and ending != gloss and is_grammatical(ending):
            likenesses.insert(0, ("gloss", ending))
    for kind, shared in likenesses:
        query = f"{kind}:{quoted(shared)} {_QUERY_FIELDS[field]}:{quoted(old or '_')}"
        if field == "deprel":
            query += " arc:guessed"
        _, hits = selected_hits(Selection(query), graphs)
        new = value_of(word, field)
        count = sum(value_of(hit.sentence.words[hit.word_ids[0] - 1], field) != new for hit in hits)
        if count:
            return {"count": count, "kind": kind, "shared": shared, "query": query}
    return None


def _outcome(revision: Revision, catalogue: Catalogue) -> tuple[Rule, Outcome]:
    graphs = [card.graph for card in catalogue.cards]
    request, hits = selected_hits(revision.selection, graphs)
    try:
        rule = parse_commands(_commands(revision), request)
    except RequestError as error:
        raise InputError(error.cause) from None
    if renaming := _renaming(revision, graphs):
        rule = Rule(rule.name, request, [renaming])
    return rule, apply_rule(rule, hits, [graph.sentence for graph in graphs])


def _renaming(revision: Revision, graphs: Sequence[Graph]) -> Command | None:
    """Return the command for a revision that renames one morpheme's gloss, which must spare those of the others."""
    query, new = revision.selection.query, typed(revision.value)
    is_one_morpheme = new not in ("", "_") and "-" not in new and "=" not in new
    if revision.field != "Gloss" or is_grew(query) or not is_one_morpheme:
        return None
    renamed = gloss_renaming(query, graphs, new)
    if not renamed:
        return None

    def rename(effect: Effect) -> None:
        for name in ("Gloss", "MGloss"):
            effect.edit_value(revision.node, IN_MISC + name, renamed)

    return rename


def _commands(revision: Revision) -> str:
    """Return the revision as Grew's commands. A value that is empty or _ deletes the old one."""
    name, value = revision.field, typed(revision.value)
    if name == "commands":
        return value
    if name == "feature":
        feature, _, value = map(str.strip, value.partition("="))
        name = IN_FEATS + feature.replace("[", "__").removesuffix("]")
    elif name == "Gloss":
        name = IN_MISC + name
    return (
        f"{revision.node}.{name} = {literal(value)}" if value not in ("", "_") else f"del_feat {revision.node}.{name}"
    )


def _mark(proposal: Proposal, catalogue: Catalogue) -> str:
    """Return a hash of a hit and its changes, so that nothing is applied but what a preview showed."""
    hit = proposal.hit
    forms = [word.form for word in hit.sentence.words]
    return fingerprint(catalogue.keys[hit.index], forms, hit.nodes, proposal.changes)


def _row(proposal: Proposal, catalogue: Catalogue) -> Json:
    hit = proposal.hit
    return {
        "mark": _mark(proposal, catalogue),
        "id": hit.sentence.sent_id,
        "text": _pieces([word.form for word in hit.sentence.words], hit.word_ids),
        "gloss": _pieces([misc_value(word.misc, "Gloss") for word in hit.sentence.words], hit.word_ids),
        "changes": proposal.changes,
        "obstacle": proposal.obstacle,
    }


def _pieces(values: Sequence[str | None], found: list[int]) -> list[str]:
    """Return a line of the words' values, cut so that every second piece belongs to a word that was found."""
    pieces = [""]
    for word_id, value in enumerate(values, 1):
        if value and word_id in found:
            pieces += [value, " "]
        elif value:
            pieces[-1] += f"{value} "
    return pieces
