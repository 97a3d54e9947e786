"""Which of an ELAN file's tiers hold speech, words, morphemes and glosses: by their tree, names and content."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from fewtrees.corpus.formats.elan_tiers import ElanTier
from fewtrees.corpus.interlinear.roles import (
    SAMPLE,
    Choices,
    are_identifiers,
    are_tags,
    guess_line_roles,
    mostly,
    name_words,
    role_by_name,
)
from fewtrees.corpus.interlinear.spelling import are_alike
from fewtrees.corpus.interlinear.texts import Tier

_DETAILS = ("gloss", "pos", "lemma")
# How far apart, in milliseconds, two tiers may put the same stretch of speech.
_SAME_TIME = 100


@dataclass
class Speech:
    """One speaker's tiers. Each annotation of `unit` is a sentence, and `lines` has a value for all of it."""

    unit: ElanTier
    word: ElanTier | None
    morph: ElanTier | None = None
    lines: dict[str, ElanTier] = field(default_factory=dict)
    of_word: dict[str, ElanTier] = field(default_factory=dict)
    of_morph: dict[str, ElanTier] = field(default_factory=dict)
    translations: list[ElanTier] = field(default_factory=list)

    def roles(self) -> Iterator[tuple[str, ElanTier]]:
        for tiers in (self.lines, self.of_word, self.of_morph, {"word": self.word, "morph": self.morph}):
            yield from ((role, tier) for role, tier in tiers.items() if tier)
        yield from (("translation", tier) for tier in self.translations)


def find_speech(tiers: list[ElanTier], choices: Choices) -> tuple[list[Speech], list[ElanTier]]:
    """Each speaker's tiers, and the translations that depend on none. Only the tiers that are used keep a role."""
    for tier in tiers:
        tier.role = choices.role(tier, _suggested_role(tier))
    _adopt_words([tier for tier in tiers if not tier.parent])
    tops = [tier for tier in tiers if not tier.parent and any(own.values for own in tier.family())]
    sure = [top for top in tops if _word_tier(top, choices) or _first(top.family(), "text", choices)]
    # With no tier that is named as speech, any may be. Beside one, only another speaker's of the same type.
    likely = [
        top
        for top in tops
        if top not in sure
        and not {"text", "word"} & set(choices.roles)
        and (not sure or any(_is_other_speaker(top, other) for other in sure))
    ]
    found: list[Speech] = []
    for top in (*sorted(sure, key=lambda top: not _word_tier(top, choices)), *likely):
        speech = _speech(top, choices)
        if speech and not any(_is_same_speech(speech.unit, other.unit) for other in found):
            found.append(speech)
    loose = [top for top in tops if top.role == "translation" and not any(speech.translations for speech in found)]
    roles = {tier: role for speech in found for role, tier in speech.roles()} | dict.fromkeys(loose, "translation")
    for tier in tiers:
        tier.role = roles.get(tier)
    return found, loose


def _suggested_role(tier: ElanTier) -> str | None:
    by_name = None if tier.kind == tier.participant else role_by_name(tier.kind)
    role = by_name or role_by_name(re.sub("(?i)type", "", tier.type_name))
    if role in (None, "reference", "text") and are_identifiers(tier.values) and not (by_name == "text" or tier.parent):
        return "reference"
    if role == "reference" and not by_name:
        return None
    # Many files give one type, `text` or `utterance`, to a transcription and its translation alike.
    shares_type = tier.parent and tier.parent.type_name == tier.type_name
    return None if shares_type and not by_name else role


def _adopt_words(tops: list[ElanTier]) -> None:
    """A forced aligner puts words on a tier of their own, beside the same speaker's sentences."""
    for words in (top for top in tops if top.role == "word"):
        hosts = [top for top in tops if top.role == "text" and top.participant == words.participant]
        if len(hosts) == 1:
            words.depend_on(hosts[0])


def _speech(top: ElanTier, choices: Choices) -> Speech | None:
    word = _word_tier(top, choices)
    if word and word.parent:
        unit = word.parent.unit
    else:
        texts = [tier for tier in top.family() if tier.values and tier.role in ("text", "word")]
        free = (tier for tier in top.family() if tier.role is None and tier.values and not are_identifiers(tier.values))
        if not (text := texts[-1] if texts else next(free, None)) or top.role == "translation":
            return None
        unit = text.unit
    speech = Speech(unit, word)
    within = set(word.family()) if word else set()
    speech.morph = _morph_tier(word or unit, word, choices)
    if speech.morph:
        speech.of_morph = _details(speech.morph, speech.morph.family(), choices)
        within -= set(speech.morph.family())
    if word:
        speech.of_word = _details(word, (tier for tier in word.family() if tier in within), choices)
    finer = {tier for part in (word, speech.morph) if part for tier in part.family()}
    _find_lines(speech, [tier for tier in unit.family() if tier not in finer and tier.values], choices)
    return speech


def _word_tier(top: ElanTier, choices: Choices) -> ElanTier | None:
    """The highest tier that divides its parent into single words."""

    def divides(tier: ElanTier) -> bool:
        return bool(tier.parent and tier.values) and not tier.is_association

    def holds_words(tier: ElanTier) -> bool:
        is_finer = tier.parent is not None and len(tier.annotations) > len(tier.parent.annotations)
        is_sentences = "phrase" in name_words(tier.kind) or are_identifiers(tier.values)
        return is_finer and not is_sentences and _holds_pieces(tier)

    tiers = list(filter(divides, top.family()))
    if (named := _first(tiers, "word", choices)) or "word" in choices.roles:
        return named
    # Toolbox's \tx becomes a tier of words.
    return next((tier for tier in tiers if tier.role in (None, "text") and holds_words(tier)), None)


def _morph_tier(host: ElanTier, word: ElanTier | None, choices: Choices) -> ElanTier | None:
    """Under a lemma or a part of speech, a tier called `morph` holds tags. Beside the sentence, it is a line."""
    tiers = [
        tier
        for tier in host.family()
        if tier.parent and tier is not host and tier.values and tier.parent.unit is host.unit
        if tier.parent.role not in _DETAILS and (word or not tier.is_association)
    ]
    if (named := _first(tiers, "morph", choices)) or "morph" in choices.roles or not word:
        return named
    free = (tier for tier in tiers if tier.role in (None, "word") and not tier.is_association and _holds_pieces(tier))
    return next((tier for tier in free if are_alike(_pairs(tier, host))), None)


def _details(host: ElanTier, family: Iterable[ElanTier], choices: Choices) -> dict[str, ElanTier]:
    tiers = [tier for tier in family if tier is not host and tier.values]
    found = {role: own for role in _DETAILS if (own := _first(tiers, role, choices))}
    for tier in tiers:
        if tier.role is None and tier.is_association and not are_alike(_pairs(tier, host)):
            role = "pos" if are_tags(tier.values, choices.tags) else "gloss"
            if role not in choices.roles and not are_identifiers(tier.values):
                found.setdefault(role, tier)
    return found


def _find_lines(speech: Speech, tiers: list[ElanTier], choices: Choices) -> None:
    unit, word = speech.unit, speech.word
    text = _first(tiers, "text", choices)
    if word and "text" not in choices.roles:
        candidates = [*filter(None, [text]), *(tier for tier in tiers if tier.role in (None, "text"))]
        text = next((tier for tier in candidates if are_alike(_pairs(word, unit, tier))), text)
    # A rival of the text may yet turn out to be its translation.
    for tier in tiers:
        tier.role = "text" if tier is text else None if tier.role == "text" else tier.role
    # Where words or morphemes have their own tiers, no line is guessed to be theirs.
    settled = dict.fromkeys(("morph", *_DETAILS) if word or speech.morph else (), ())
    known = [*tiers, *filter(None, [word])]
    if word:
        word.role = "word"
    rows: list[dict[Tier, str]] = [{tier: tier.text_under(unit, own) for tier in known} for own in unit.annotations]
    guess_line_roles(known, rows, Choices({**settled, **choices.roles}, choices.tags))
    has_glosses = "gloss" in speech.of_word or "gloss" in speech.of_morph
    roles = ("text", "reference", "speaker", *(() if has_glosses or speech.morph else ("word", "morph", *_DETAILS)))
    speech.lines = {role: own for role in roles if (own := _first(tiers, role, choices))}
    speech.translations = [tier for tier in tiers if tier.role == "translation"]


def _first(tiers: Iterable[ElanTier], role: str, choices: Choices) -> ElanTier | None:
    """Of rivals, the one in the writing system that was asked for, or else the fullest."""

    def rank(tier: ElanTier) -> tuple[bool, int]:
        code = choices.writing_system
        return bool(code) and (tier.language == code or tier.kind.endswith(f"-{code}")), len(tier.values)

    return max((tier for tier in tiers if tier.role == role and tier.values), key=rank, default=None)


def _holds_pieces(tier: ElanTier) -> bool:
    """Words or morphemes: neither phrases nor single sounds."""
    return mostly(tier.values, lambda value: " " not in value) and not mostly(tier.values, lambda v: len(v) < 2, 0.6)


def _pairs(tier: ElanTier, host: ElanTier, other: ElanTier | None = None) -> list[tuple[str, str]]:
    """What two tiers have under the same annotations of the host, which is the second of them by default."""
    pairs = ((tier.text_under(host, own), (other or host).text_under(host, own)) for own in host.annotations)
    return [pair for pair in pairs if all(pair)][:SAMPLE]


def _is_other_speaker(top: ElanTier, other: ElanTier) -> bool:
    is_like = top.type_name == other.type_name and top.role in (None, other.role) and not are_identifiers(top.values)
    return is_like and top.participant not in ("", other.participant) and other.role in ("text", None)


def _is_same_speech(tier: ElanTier, other: ElanTier) -> bool:
    """A second transcription, or a translation, divides the time as the first does."""
    if tier.participant and other.participant and tier.participant != other.participant:
        return False
    starts = {own.start[0] // _SAME_TIME + shift for own in other.annotations for shift in (-1, 0, 1)}
    same = sum(own.start[0] // _SAME_TIME in starts for own in tier.annotations)
    return same > 0.8 * len(tier.annotations)
