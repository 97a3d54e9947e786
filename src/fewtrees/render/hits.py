"""What a search found, for other programs and for the eye: as rows of a table, as JSON, and as a page of drawings."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from fewtrees.corpus.sentence import has_space_after, words_of
from fewtrees.corpus.translations import translations
from fewtrees.patterns.counting import count
from fewtrees.patterns.matching import Hit
from fewtrees.patterns.searching import SearchResult
from fewtrees.render.pages import page, section
from fewtrees.render.svg import escape

# Stands in a table of counts for a key that has no value.
NO_VALUE = "_"
_NODE_COLUMNS = ("id", "form", "lemma", "upos", "feats", "deprel", "Gloss")
_MARKED = "fill: #b3261e; font-weight: bold; text-decoration: underline"


def marked_text(hit: Hit) -> str:
    """Return the sentence with each word that was found in brackets, and named if the request has several nodes.

    A multiword token that its words do not spell is followed by them, as in "du (de [le])".
    """
    names = {word_id: f"{name} " for name, word_id in hit.nodes.items()} if len(hit.nodes) > 1 else {}
    found = hit.word_ids
    pieces = []
    for token in hit.sentence.tokens():
        words = words_of(token, hit.sentence)
        if any(word.id in found for word in words):
            marked = [f"[{names.get(w.id, '')}{w.form}]" if w.id in found else w.form for w in words]
            spells_token = "".join(word.form for word in words) == token.form
            pieces.append("".join(marked) if spells_token else f"{token.form} ({' '.join(marked)})")
        else:
            pieces.append(token.form)
        if has_space_after(token):
            pieces.append(" ")
    return "".join(pieces).rstrip()


def hit_rows(result: SearchResult) -> Iterator[list[str]]:
    """Yield a header, and a row for each hit with its keys, its nodes' words, and its sentence."""
    cells = [(node, name) for node in result.request.pattern.nodes for name in _NODE_COLUMNS]
    keys = [key.name for key in result.keys]
    cells = [(node, name) for node, name in cells if f"{node}.{name}" not in keys]
    yield ["sent_id", "status", *keys, *(f"{node}.{name}" for node, name in cells), "text", "translation", "file"]
    for hit in result.all_hits:
        sentence = hit.sentence
        yield [
            sentence.sent_id or "",
            "draft" if hit.graph.is_draft else "confirmed",
            *(value or "" for value in result.values(hit).values()),
            *(hit.graph.value(hit.nodes[node], name) or "" for node, name in cells),
            marked_text(hit),
            next(iter(translations(sentence).values()), ""),
            sentence.source or "",
        ]


def count_rows(result: SearchResult) -> list[list[str]]:
    """Return a header, and a row for each combination of the keys' values."""
    header, rows = result.count_rows()
    return [header, *([NO_VALUE if cell is None else str(cell) for cell in row] for row in rows)]


def search_record(result: SearchResult) -> dict[str, object]:
    """Return the result as JSON holds it. Drafts, if they were asked for, have `matches` and `counts` of their own."""

    def part(hits: list[Hit], sentences: int) -> dict[str, object]:
        names = [key.name for key in result.keys]
        counts = count(hits, result.keys) if names else {(): len(hits)}
        return {
            "sentences": sentences,
            "matches": [
                {
                    "sent_id": hit.sentence.sent_id,
                    "file": hit.sentence.source,
                    "line": hit.sentence.line,
                    "nodes": hit.nodes,
                }
                for hit in hits
            ],
            "counts": [{"values": dict(zip(names, values, strict=True)), "count": n} for values, n in counts.items()],
        }

    record = part(result.hits, result.trees)
    if result.draft_hits is not None:
        record["drafts"] = part(result.draft_hits, result.drafts)
    return record


def format_hits_html(result: SearchResult) -> Iterator[str]:
    """Yield a page with the counts, and with each tree that has hits drawn once, their words marked."""
    return page("Search results", _body(result))


def _body(result: SearchResult) -> Iterator[str]:
    if result.keys:
        header, *rows = count_rows(result)
        yield f"<table>{_table_row(header, 'th')}{''.join(_table_row(row, 'td') for row in rows)}</table>\n"
    yield f"<h2>Hits in confirmed trees: {len(result.hits):,}</h2>\n"
    yield from _drawings(result.hits, result)
    if result.draft_hits is not None:
        yield f"<h2>Hits in drafts, which may be wrong: {len(result.draft_hits):,}</h2>\n"
        yield from _drawings(result.draft_hits, result)


def _table_row(cells: Iterable[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _drawings(hits: list[Hit], result: SearchResult) -> Iterator[str]:
    for index, group in groupby(hits, lambda hit: hit.index):
        in_sentence = list(group)
        word_ids = sorted({word_id for hit in in_sentence for word_id in hit.word_ids})
        selectors = ", ".join(f'#tree-{index} .word[data-id="{word_id}"] .form' for word_id in word_ids)
        style = f"<style>{selectors} {{ {_MARKED} }}</style>" if word_ids else ""
        captions = "".join(f'<p class="note">{_caption(hit, result)}</p>' for hit in in_sentence)
        yield f'<div id="tree-{index}">{style}{section(in_sentence[0].sentence)}{captions}</div>\n'


def _caption(hit: Hit, result: SearchResult) -> str:
    facts = [(node, hit.graph.value(word_id, "form")) for node, word_id in hit.nodes.items()]
    facts += result.values(hit).items()
    return " · ".join(f"{escape(name)}: <bdi>{escape(value or NO_VALUE)}</bdi>" for name, value in facts)
