"""Searching a treebank: `fewtrees.search`, and the result that it gives."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING

from fewtrees.corpus.collection import Sentences
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.treebank import is_treebank_file, read_treebanks
from fewtrees.errors import InputError, warn
from fewtrees.patterns.counting import Key, Values, count, parse_key, values_of
from fewtrees.patterns.graph import COLUMNS, LABEL_PARTS, Graph, features_of
from fewtrees.patterns.grew import is_grew, parse_request
from fewtrees.patterns.matching import Hit, Matcher
from fewtrees.patterns.queries import parse_query
from fewtrees.patterns.request import MAX_REQUEST_CHARACTERS, Request
from fewtrees.utils.files import StrPath, read_chunks

if TYPE_CHECKING:
    import pandas  # type: ignore[import-untyped,unused-ignore]

_REQUEST_SUFFIXES = (".req", ".pat", ".grs", ".grew")
_EXAMPLE = "pattern { V -[obj]-> O }"


@dataclass(repr=False)
class SearchResult:
    """What a search found. Drafts are kept apart from confirmed trees, because a parser's errors are systematic.

    `draft_hits` is None unless drafts were asked for. `trees` and `drafts` say how many of each the treebank has.
    """

    request: Request
    keys: list[Key]
    hits: list[Hit]
    draft_hits: list[Hit] | None
    trees: int
    drafts: int

    def __repr__(self) -> str:
        in_drafts = "" if self.draft_hits is None else f", and {len(self.draft_hits):,} in drafts"
        return f"<SearchResult: {len(self.hits):,} hits in confirmed trees{in_drafts}>"

    @property
    def counts(self) -> dict[Values, int]:
        """How many hits in confirmed trees have each combination of the keys' values, the commonest first."""
        return count(self.hits, self.keys)

    @property
    def draft_counts(self) -> dict[Values, int]:
        """As `counts`, for the hits in drafts."""
        return count(self.draft_hits or [], self.keys)

    @property
    def all_hits(self) -> list[Hit]:
        """The hits in confirmed trees, and after them those in drafts."""
        return self.hits + (self.draft_hits or [])

    @property
    def sentences(self) -> Sentences:
        """Each sentence that has a hit, once, in the order of `all_hits`."""
        return Sentences({hit.index: hit.sentence for hit in self.all_hits}.values())

    def count_rows(self) -> tuple[list[str], list[list[str | int | None]]]:
        """Return the header and the rows of the counts: the keys' values, `count`, and `drafts` if asked for."""
        columns = {"count": self.counts}
        if self.draft_hits is not None:
            columns["drafts"] = self.draft_counts
        groups = dict.fromkeys(values for counts in columns.values() for values in counts)
        if not self.keys:
            groups = {(): None}
        rows: list[list[str | int | None]] = [
            [*values, *(counts.get(values, 0) for counts in columns.values())] for values in groups
        ]
        return [*(key.name for key in self.keys), *columns], rows

    def to_dataframe(self) -> "pandas.DataFrame":
        """Return the counts, with a column for each key, `count`, and `drafts` if asked for. It needs pandas."""
        try:
            import pandas
        except ImportError:
            raise ImportError("to_dataframe needs pandas. Run: pip install pandas") from None
        header, rows = self.count_rows()
        return pandas.DataFrame(rows, columns=header).astype({key.name: "string" for key in self.keys})

    def values(self, hit: Hit) -> dict[str, str | None]:
        """Return a hit's value for each key."""
        return dict(zip((key.name for key in self.keys), values_of(hit, self.keys), strict=True))


def search(
    treebank: StrPath | Iterable[StrPath] | Iterable[Sentence],
    request: StrPath,
    *,
    by: str | Sequence[str] = (),
    drafts: bool = False,
    encoding: str | None = None,
) -> SearchResult:
    """Find a request in the confirmed trees of files, folders or sentences, and count its hits by some keys.

    The request is a short query, or is in Grew's syntax, as text or in a file.
    """
    text, file = _text_and_file(request)
    # A slip in one of Grew's requests is reported before a long treebank is read.
    parsed = parse_request(text, file) if file or is_grew(text) else None
    graphs = list(map(Graph, sentences_of(treebank, encoding)))
    parsed = parsed or parse_query(text, graphs)
    keys = [parse_key(key, parsed) for key in dict.fromkeys([by] if isinstance(by, str) else by)]
    warn_of_unknown_names(parsed.value_names.union(*(key.value_names for key in keys)), graphs)
    matcher = Matcher(parsed)
    searched = [(index, graph) for index, graph in enumerate(graphs) if drafts or not graph.is_draft]
    found = [hit for index, graph in searched for hit in matcher.hits(index, graph)]
    hits = [hit for hit in found if not hit.graph.is_draft]
    draft_hits = [hit for hit in found if hit.graph.is_draft] if drafts else None
    draft_count = sum(graph.is_draft for graph in graphs)
    return SearchResult(parsed, keys, hits, draft_hits, len(graphs) - draft_count, draft_count)


def _text_and_file(request: StrPath) -> tuple[str, str | None]:
    """Return the text of a request, and the file that it was read from, if any."""
    name = str(request)
    # A plain word is searched for, even if some file has that name. Path's own test raises if a name is too long.
    is_file = ("." in name and os.path.isfile(name)) or name.lower().endswith(_REQUEST_SUFFIXES)  # noqa: PTH113
    file = name if not isinstance(request, str) or (is_file and not is_grew(name)) else None
    if file and is_treebank_file(file):
        raise InputError(f"is a treebank. After it, give a request, such as: '{_EXAMPLE}'", file)
    text = read_text(file) if file else name
    if not text.strip():
        raise InputError(f"the request is empty. Write one, such as: {_EXAMPLE}", file)
    return text, file


def read_text(path: StrPath) -> str:
    """Return the text of a request or of rules. Of a file that is too long, only enough is read to refuse it."""
    text = ""
    for chunk in read_chunks(path):
        text += chunk
        if len(text) > MAX_REQUEST_CHARACTERS:
            cause = f"has more than {MAX_REQUEST_CHARACTERS:,} characters, the limit for a request or for rules"
            raise InputError(f"{cause}. Check that it is the right file.", path)
    return text


def sentences_of(treebank: StrPath | Iterable[StrPath] | Iterable[Sentence], encoding: str | None) -> list[Sentence]:
    """Return the sentences of a file or folder, of several, or those that were given."""
    items = [treebank] if isinstance(treebank, str | os.PathLike | Sentence) else treebank
    sentences: list[Sentence] = []
    for item in items:
        sentences += [item] if isinstance(item, Sentence) else read_treebanks([item], encoding)
    return sentences


def warn_of_unknown_names(names: Iterable[str], graphs: Sequence[Graph]) -> None:
    """Warn of each feature or comment that the whole treebank lacks, since a slip there silently changes a count."""
    for name in sorted(set(names) - {*COLUMNS, *LABEL_PARTS}) if graphs else ():
        if name.startswith("meta."):
            kind, name = "sentence has the comment", name.removeprefix("meta.")
            known = {key for graph in graphs for key in graph.metadata}
        elif any(graph.column(name) for graph in graphs):
            continue
        else:
            kind = "word has"
            words = (word for graph in graphs for word in graph.sentence.words)
            known = {*COLUMNS, *(item.partition("=")[0] for word in words for item in (*features_of(word), *word.misc))}
        if name not in known:
            spellings = {other.lower(): other for other in sorted(known)}
            close = get_close_matches(name.lower(), spellings, 1, 0.7)
            warn(f"no {kind} '{name}'." + (f" Did you mean '{spellings[close[0]]}'?" if close else ""))
