"""`fewtrees.convert`."""

from collections.abc import Mapping, Sequence

from fewtrees.corpus.collection import Sentences
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.interlinear.roles import Choices
from fewtrees.corpus.interlinear.tags import TagTable, read_tags
from fewtrees.corpus.sentence import Sentence
from fewtrees.reading.reader import Reader
from fewtrees.utils.files import StrPath


def convert(
    *paths: StrPath,
    input_format: str | None = None,
    encoding: str | None = None,
    roles: Mapping[str, str | Sequence[str]] | None = None,
    tags: Mapping[str, str] | StrPath | None = None,
    writing_system: str | None = None,
    progress: bool = True,
) -> list[Sentence]:
    """The sentences of FLEx, Toolbox, ELAN, CLDF, CoNLL-U or plain text files, or of folders of them.

    `roles` names tiers, as in {"gloss": "ge"}, and `tags` gives your own parts of speech their UPOS.
    """
    named = {role: [names] * bool(names) if isinstance(names, str) else names for role, names in (roles or {}).items()}
    table = TagTable(tags) if tags is None or isinstance(tags, Mapping) else read_tags(tags)
    reader = Reader(is_conversion=True, progress=progress)
    return Sentences(identified(reader.files(paths, input_format, encoding, Choices(named, table, writing_system))))
