"""Glossed texts as every interlinear format is read into them. An unknown value is the empty string."""

from collections import Counter
from dataclasses import dataclass, field

from fewtrees.corpus.interlinear.morphemes import Morph


@dataclass(slots=True)
class Token:
    """A word or a punctuation mark. Its gloss, part of speech and lemma are those given for the whole word."""

    form: str
    morphs: list[Morph] = field(default_factory=list)
    gloss: str = ""
    pos: str = ""
    lemma: str = ""
    times: tuple[int, int] | None = None
    # The file says that this is one word, so no mark at its edge is punctuation.
    is_whole: bool = False
    space_after: bool = True


@dataclass(slots=True)
class Phrase:
    """`text` is the transcription, and `translations` pairs a language's code with the translation."""

    tokens: list[Token]
    text: str = ""
    reference: str = ""
    translations: list[tuple[str, str]] = field(default_factory=list)
    speaker: str = ""
    sound: str = ""
    times: tuple[int, int] | None = None
    starts_paragraph: bool = False
    # The lines that could not be aligned with the words, by the name of their comment.
    unaligned: dict[str, str] = field(default_factory=dict)
    line: int | None = None
    # What the source itself calls this sentence, in every later export too. Never a number of ours.
    source_id: str = ""


@dataclass(slots=True)
class Text:
    phrases: list[Phrase]
    name: str = ""
    title: str = ""


@dataclass(eq=False)
class Tier:
    """A tier, marker or column. `--map` knows it by its name or an alias, of which the first is its kind."""

    name: str
    values: list[str] = field(default_factory=list)
    role: str | None = None
    aliases: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        """The name that it shares with other speakers' tiers."""
        return self.aliases[0] if self.aliases else self.name


@dataclass
class Interlinear:
    """One file. `remarks` counts what the user should hear of; a remark that counts nothing has the count 0."""

    texts: list[Text]
    tiers: list[Tier]
    remarks: Counter[str] = field(default_factory=Counter)
    # The references are the user's keys, and need no text's name before them.
    has_own_ids: bool = False
