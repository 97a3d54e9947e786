"""`fewtrees.convert`: reading any input into sentences, from Python."""

from collections.abc import Mapping, Sequence

from fewtrees.corpus.collection import Sentences
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.interlinear.roles import Choices
from fewtrees.corpus.interlinear.tags import TagTable, read_tags
from fewtrees.corpus.sentence import Sentence
from fewtrees.language.file import read_language
from fewtrees.reading.reader import Reader
from fewtrees.utils.files import StrPath


def convert(
    *paths: StrPath,
    input_format: str | None = None,
    encoding: str | None = None,
    roles: Mapping[str, str | Sequence[str]] | None = None,
    tags: Mapping[str, str] | StrPath | None = None,
    writing_system: str | None = None,
    language: StrPath | None = None,
    progress: bool = True,
) -> list[Sentence]:
    """Return the sentences of files or folders of glossed text, CoNLL-U or plain text, with no model.

    `roles` names tiers, as in {"gloss": "ge"}, and `tags` gives your own parts of speech their UPOS. `language` is
    a language file.
    """
    reader = Reader(is_conversion=True, progress=progress, language=read_language(language))
    return Sentences(identified(reader.files(paths, input_format, encoding, choices_from(roles, tags, writing_system))))


def choices_from(
    roles: Mapping[str, str | Sequence[str]] | None,
    tags: Mapping[str, str] | StrPath | None,
    writing_system: str | None,
) -> Choices:
    """Return the reader's choices for these arguments of `convert`. An empty name leaves its role unused."""
    named: dict[str, Sequence[str]] = {}
    for role, names in (roles or {}).items():
        named[role] = [name for name in ([names] if isinstance(names, str) else names) if name]
    table = TagTable(tags) if tags is None or isinstance(tags, Mapping) else read_tags(tags)
    return Choices(named, table, writing_system)
