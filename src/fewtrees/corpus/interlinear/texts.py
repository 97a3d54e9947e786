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
    # The word in the project's second script.
    translit: str = ""
    # The fields that a program guessed, and no person approved: "gloss", "pos", or "morphs" with all that they hold.
    guessed: frozenset[str] = frozenset()


@dataclass(slots=True)
class Phrase:
    """A sentence. `text` is the transcription, and `translations` pairs a language's code with the translation."""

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
    # The language that a paper names beside its example.
    language: str = ""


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
    language: str = ""

    @property
    def kind(self) -> str:
        """The name that this tier shares with other speakers' tiers."""
        return self.aliases[0] if self.aliases else self.name

    def is_in(self, writing_system: str | None) -> bool:
        """Tell whether the file or the tier's name says that it is in this writing system."""
        return bool(writing_system) and (self.language == writing_system or self.kind.endswith(f"-{writing_system}"))


@dataclass
class Interlinear:
    """One file of glossed text. `remarks` counts what the user should hear of. One that counts nothing has 0."""

    texts: list[Text]
    tiers: list[Tier]
    remarks: Counter[str] = field(default_factory=Counter)
    # The references are the user's keys, and need no text's name before them.
    has_keys: bool = False
