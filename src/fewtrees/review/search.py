"""The page's search, by a short query or by one of Grew's requests, and a word's precedents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.errors import InputError
from fewtrees.patterns.graph import Graph, folded
from fewtrees.patterns.grew import is_grew, parse_request
from fewtrees.patterns.matching import Matcher
from fewtrees.patterns.queries import QUERIED_COLUMNS, parse_query, quoted
from fewtrees.patterns.request import Request, RequestError

# A sentence's index, and the IDs of the words that were found in it. 0 stands for the whole sentence.
Found = tuple[int, list[int]]

_QUOTED_AT_A_FAULT = 24


@dataclass(frozen=True)
class Precedent:
    """One way in which something was annotated, how often, and the query that finds those places."""

    label: str
    times: int
    query: str


def prepare(graph: Graph) -> None:
    """Work out what short queries ask of a sentence, so that the first search need not wait for it."""
    for name in QUERIED_COLUMNS:
        graph.column(name)
    _ = graph.dependents, graph.guessed_arcs, graph.is_todo, graph.faulty_nodes
    _ = graph.folded_id, graph.bare_text, graph.bare_spellings


def request_of(query: str, graphs: Sequence[Graph]) -> Request:
    """Read what was typed into the search box. An error names its place in words, since the page shows one line."""
    try:
        return parse_request(query) if is_grew(query) else parse_query(query, graphs)
    except RequestError as error:
        rest = error.text[error.position :].strip()
        place = f"“{rest[:_QUOTED_AT_A_FAULT]}” (character {error.position + 1})" if rest else "the end"
        raise InputError(f"at {place}: {error.cause}") from None


def search(query: str, graphs: Sequence[Graph]) -> list[Found]:
    """Return the sentences that match, drafts among them. A query that is a sentence's whole ID finds only that one."""
    whole = folded(query.strip())
    if whole and (named := [(index, [0]) for index, graph in enumerate(graphs) if graph.folded_id == whole]):
        return named
    request = request_of(query, graphs)
    matcher = Matcher(request)
    found = []
    for index, graph in enumerate(graphs):
        if matches := matcher.matches(graph):
            found.append((index, request.shown_words(graph, chain.from_iterable(matches)) or [0]))
    return found


def precedents(index: int, word_id: int, graphs: Sequence[Graph]) -> dict[str, list[Precedent]]:
    """Return how a word was annotated in the other confirmed arcs, and how this pair of it and its head was."""
    selected = graphs[index].sentence
    word = selected.words[word_id - 1]
    form, head = quoted(word.form), _head_of(word, selected)
    ways: dict[str, Counter[tuple[str, str]]] = {"word": Counter(), "pair": Counter()}
    for place, word_ids in search(f"form:{form} arc:confirmed", graphs):
        sentence = graphs[place].sentence
        for other in (sentence.words[i - 1] for i in word_ids if (place, i) != (index, word_id)):
            # The query also finds the words of a multiword token that is spelled the same.
            if folded(other.form) != folded(word.form):
                continue
            tag, relation = other.upos or "_", other.deprel or "_"
            ways["word"][f"{tag} {relation}", f"upos:{quoted(tag)} deprel:{quoted(relation)}"] += 1
            other_head = _head_of(other, sentence)
            if head and other_head and folded(other_head.form) == folded(head.form):
                ways["pair"][relation, f"head:{quoted(head.form)} deprel:{quoted(relation)}"] += 1
    return {
        kind: [Precedent(label, n, f"form:{form} {rest} arc:confirmed") for (label, rest), n in counts.most_common()]
        for kind, counts in ways.items()
    }


def _head_of(word: Word, sentence: Sentence) -> Word | None:
    return sentence.words[word.head - 1] if word.head and word.head <= len(sentence.words) else None
