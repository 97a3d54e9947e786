"""What each tier is for: as the user says, as its name suggests, or as its content does."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from fewtrees.corpus.interlinear.languages import language_in
from fewtrees.corpus.interlinear.morphemes import bare, pieces, tied
from fewtrees.corpus.interlinear.spelling import are_alike, letters
from fewtrees.corpus.interlinear.tags import TagTable
from fewtrees.corpus.interlinear.texts import Tier
from fewtrees.corpus.spacing import nfc
from fewtrees.errors import InputError

ROLES = ("text", "word", "morph", "gloss", "pos", "lemma", "translation", "speaker")
# A tier that is known to have none of the roles.
OTHER = "other"
SAMPLE = 200

# Of the words in a name, that of the earliest row decides: `word-gls` is a gloss, and `note(word)` a note.
_NAMES = {
    OTHER: "note notes nt comment comments cm cmt com remarks title lit literal type types hn date dt gesture "
    "gestures ph phone phones phoneme phonemes syllable syllables append prepend punct",
    "translation": "ft fte ftn fe fn xe free translation translations translated transl tl traduction trad traducción "
    "traduccion tradução traducao übersetzung перевод terjemahan",
    "reference": "ref reference segnum",
    "speaker": "speaker participant spkr locuteur hablante",
    "lemma": "lemma lemmas lem lemme lema cf lx lexeme citation лемма",
    "pos": "pos ps msa rx cat category upos xpos partofspeech wordclass",
    "gloss": "gloss glosses gl gls ge gn glose gloses glosa glosas glossing глоссы",
    "morph": "mb morph morphs morpheme morphemes mor mph mrph morphème morphèmes morfema morfemas морфемы",
    "word": "word words wd wrd mot mots token tokens palabra palabras palavra wort слова",
    "text": "tx txt text texte texto trs transcription transcript transcripción transcrição orth orthography "
    "orthographic utterance utterances utt sentence sentences phrase phrases speech vernacular baseline xv текст",
}
_ROLE_WORDS = {role: frozenset(names.split()) for role, names in _NAMES.items()}


@dataclass(frozen=True)
class Choices:
    """What the user chose. `roles` gives a role's tiers by name, and a role with none is left unused."""

    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)
    tags: TagTable = field(default_factory=TagTable)
    writing_system: str | None = None

    def __post_init__(self) -> None:
        if unknown := set(self.roles) - set(ROLES):
            raise InputError(f"there is no role '{min(unknown)}'. The roles are {', '.join(ROLES)}.")

    def chosen_role(self, tier: Tier) -> str | None:
        return next((role for role, names in self.roles.items() if any(_is_named(tier, n) for n in names)), None)

    def role(self, tier: Tier, usual: str | None) -> str | None:
        """A role that the user gave to some tiers goes to no others."""
        return self.chosen_role(tier) or (OTHER if usual in self.roles else usual)

    def missing(self, tiers: Sequence[Tier]) -> list[str]:
        return [n for names in self.roles.values() for n in names if not any(_is_named(tier, n) for tier in tiers)]


def role_by_name(name: str) -> str | None:
    # In FLEx's `word-txt-cat`, the end is a language's code.
    words = name_words(re.sub(r"(-(?:txt|gls|pos|msa|cf))-.*", r"\1", name))
    words.append("".join(words))
    role = next((role for role, usual in _ROLE_WORDS.items() if usual & set(words)), None)
    # FLEx calls the free translation the phrase's gloss.
    if role == "gloss" and {"phrase", "utterance", "sentence", "transcription"} & set(words):
        return "translation"
    if role == "text" and {"id", "number", "no", "nr"} & set(words):
        return "reference"
    return role or ("translation" if language_in(words) else None)


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", nfc(name)).lower())


def are_identifiers(values: Sequence[str]) -> bool:
    """Reference numbers, times and the like."""
    return mostly(values, lambda value: bool(re.fullmatch(r"\S*\d\w?|\S*( \S+)? [\d.:]+", value)))


def are_tags(values: Sequence[str], tags: TagTable) -> bool:
    stems = [value for value in values[:SAMPLE] if letters(value) and bare(value) == value]
    return mostly(stems, lambda value: any(map(tags.upos, pieces(value))), 0.5)


def mostly(values: Sequence[str], test: Callable[[str], bool], share: float = 0.8) -> bool:
    sample = values[:: len(values) // SAMPLE + 1]
    return sum(map(test, sample)) > share * len(sample)


def guess_line_roles(tiers: Sequence[Tier], rows: Sequence[Mapping[Tier, str]], choices: Choices) -> None:
    """Give the roles that no name suggested. A row holds one sentence's lines."""

    def pairs(tier: Tier, other: Tier) -> list[tuple[str, str]]:
        return [(row[tier], row[other]) for row in rows if row.get(tier) and row.get(other)][:SAMPLE]

    def give(role: str, fits: Callable[[Tier], bool]) -> Tier | None:
        if own := next((tier for tier in tiers if tier.role == role), None):
            return own
        free = (tier for tier in tiers if tier.role is None and len(tier.values) > len(rows) / 5)
        if role not in choices.roles and (own := next(filter(fits, free), None)):
            own.role = role
        return own

    named = next((tier for role in ("word", "text", "morph") for tier in tiers if tier.role == role), None)
    if not (text := named or give("text", lambda tier: not are_identifiers(tier.values))):
        return
    for tier in tiers:
        # Some projects call their morphemes lexemes.
        is_free = tier.role == "lemma" and not choices.chosen_role(tier) and all(t.role != "morph" for t in tiers)
        if is_free and "morph" not in choices.roles and mostly(tier.values, lambda value: " -" in value, 0.2):
            tier.role = "morph"
    morph = give("morph", lambda tier: are_alike(own := pairs(tier, text)) and _has_more_boundaries(own))

    def is_other_language(tier: Tier) -> bool:
        return bool(own := pairs(tier, text)) and not are_alike(own) and not are_identifiers(tier.values)

    def is_aligned(tier: Tier, share: float = 0.7) -> bool:
        counts = [_count_words(first) == _count_words(second) for first, second in pairs(tier, morph or text)]
        return is_other_language(tier) and sum(counts) > share * len(counts)

    for tier in tiers:
        # And some call their translation a gloss.
        is_free = tier.role == "gloss" and not choices.chosen_role(tier) and not morph and len(rows) > 2
        if is_free and is_other_language(tier) and not is_aligned(tier, 0.4):
            tier.role = None
    give("pos", lambda tier: is_aligned(tier) and are_tags(" ".join(tier.values[:SAMPLE]).split(), choices.tags))
    give("gloss", is_aligned)
    give("translation", lambda tier: is_other_language(tier) and mostly(tier.values, lambda value: " " in value, 0.5))


def _count_words(line: str) -> int:
    return sum(bool(letters(word)) for word in tied(line).split())


def _has_more_boundaries(pairs: Iterable[tuple[str, str]]) -> bool:
    return sum(first.count(mark) - second.count(mark) for first, second in pairs for mark in "-=") > 0


def _is_named(tier: Tier, name: str) -> bool:
    return nfc(name).lstrip("\\").casefold() in (nfc(own).lstrip("\\").casefold() for own in (tier.name, *tier.aliases))
