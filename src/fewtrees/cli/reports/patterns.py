"""What `search` and `rewrite` print: hits, tables of counts, and changes."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from fewtrees.patterns.changes import Change, Proposal
from fewtrees.patterns.counting import Key, Values, count
from fewtrees.patterns.matching import Hit
from fewtrees.patterns.rewriting import RewriteResult
from fewtrees.patterns.searching import SearchResult
from fewtrees.render.hits import NO_VALUE, marked_text
from fewtrees.utils.terminal import counted, printable, table

# Two keys are crossed only if one of them has so few values. Otherwise the table would not fit a screen.
_MAX_COLUMNS = 12


def search_text(result: SearchResult, lists_hits: bool) -> Iterator[str]:
    """Yield the hits or their counts: those in confirmed trees, and then, under a heading, those in drafts."""
    yield from _hit_lines(result.hits, result) if lists_hits else _count_lines(result.hits, result.keys)
    if result.draft_hits:
        yield "\nIn drafts, which may be wrong:\n" if result.hits else "In drafts, which may be wrong:\n"
        yield from _hit_lines(result.draft_hits, result) if lists_hits else _count_lines(result.draft_hits, result.keys)


def search_summary(result: SearchResult) -> str:
    """Return how much was found, in how much, and what was left out."""
    lines = [_found(result.hits, result.trees, "confirmed tree")]
    if result.draft_hits is not None:
        lines.append(_found(result.draft_hits, result.drafts, "draft"))
    elif result.drafts:
        lines.append(f"Not searched: {counted(result.drafts, 'draft')}. To see their hits apart, add --drafts.")
    return "\n".join(lines)


def _found(hits: list[Hit], sentences: int, noun: str) -> str:
    if not sentences:
        return f"There are no {noun}s."
    return f"{counted(len(hits), 'hit')} in {len({hit.index for hit in hits}):,} of {counted(sentences, noun)}."


def _name(hit: Hit) -> str:
    return hit.sentence.sent_id or f"sentence {hit.index + 1}"


def _hit_lines(hits: list[Hit], result: SearchResult) -> Iterator[str]:
    rows = [[_name(hit), *(value or NO_VALUE for value in result.values(hit).values())] for hit in hits]
    # The last column only makes the others line up, since padding each sentence to the longest would be waste.
    lines = table([[*row, "|"] for row in rows], "<" * (len(result.keys) + 2)).splitlines()
    for line, hit in zip(lines, hits, strict=True):
        yield f"{line.removesuffix('|')}{printable(marked_text(hit))}\n"


def _count_lines(hits: list[Hit], keys: list[Key]) -> Iterator[str]:
    if not hits:
        return
    counts = count(hits, keys)
    if len(keys) == 2 and len(_totals(counts, 1)) <= _MAX_COLUMNS:
        yield _cross_table(counts, keys, 0, 1)
    elif len(keys) == 2 and len(_totals(counts, 0)) <= _MAX_COLUMNS:
        yield _cross_table(counts, keys, 1, 0)
    else:
        rows = [[*(v or NO_VALUE for v in values), f"{n:,}", f"{n / len(hits):.1%}"] for values, n in counts.items()]
        yield table([[*(key.name for key in keys), "Count", "Share"], *rows], "<" * len(keys) + ">>")


def _totals(counts: dict[Values, int], place: int) -> dict[str | None, int]:
    """Return how many hits have each value of one of the keys, the commonest first."""
    totals: Counter[str | None] = Counter()
    for values, number in counts.items():
        totals[values[place]] += number
    return dict(totals.most_common())


def _cross_table(counts: dict[Values, int], keys: list[Key], down: int, across: int) -> str:
    cells = {(values[down], values[across]): number for values, number in counts.items()}
    columns = _totals(counts, across)
    rows = [[f"{keys[down].name} \\ {keys[across].name}", *(value or NO_VALUE for value in columns), "Total"]]
    for value, total in _totals(counts, down).items():
        rows.append([value or NO_VALUE, *(f"{cells.get((value, column), 0):,}" for column in columns), f"{total:,}"])
    rows.append(["Total", *(f"{total:,}" for total in columns.values()), f"{sum(columns.values()):,}"])
    return table(rows, "<" + ">" * (len(columns) + 1))


def rewrite_text(result: RewriteResult) -> Iterator[str]:
    """Yield every change and every skipped match under its sentence, and a count for each rule."""
    for rule in result.rules:
        proposals = [proposal for proposal in result.proposals if proposal.rule == rule]
        for proposal in proposals:
            if proposal.changes or proposal.obstacle:
                lines = [f"{_name(proposal.hit)}  {marked_text(proposal.hit)}", *_change_lines(proposal)]
                yield "\n    ".join(map(printable, lines)) + "\n"
        yield f"Rule {rule}: {_rule_summary(proposals)}\n"


def _rule_summary(proposals: list[Proposal]) -> str:
    if not proposals:
        return "no hits."
    changed = sum(bool(proposal.changes) for proposal in proposals)
    skipped = sum(bool(proposal.obstacle) for proposal in proposals)
    parts = {"changed": changed, "skipped": skipped, "so already": len(proposals) - changed - skipped}
    return f"{counted(len(proposals), 'hit')}: {', '.join(f'{n:,} {name}' for name, n in parts.items() if n)}."


def _change_lines(proposal: Proposal) -> Iterator[str]:
    if proposal.obstacle:
        yield f"Skipped: {proposal.obstacle}"
    hit = proposal.hit
    for word_id, changes in groupby(proposal.changes, lambda change: change.word):
        described = "; ".join(_change_text(change, hit) for change in changes)
        yield f"{word_id} {hit.sentence.words[word_id - 1].form}: {described}"


def _change_text(change: Change, hit: Hit) -> str:
    def shown(value: str | None) -> str:
        if change.name == "head" and value and 0 < int(value) <= len(hit.sentence.words):
            return f"{value} {hit.sentence.words[int(value) - 1].form}"
        return value or NO_VALUE

    if change.old == change.new:
        return f"{change.name} {shown(change.new)} is confirmed"
    old = shown(change.old) + (" (a guess)" if change.was_guess else "")
    new = shown(change.new) + (" (a guess)" if change.is_guess else "")
    return f"{change.name} {old} -> {new}"
