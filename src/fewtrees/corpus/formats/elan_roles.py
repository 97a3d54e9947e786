"""Which of an ELAN file's tiers hold sentences, words and morphemes. `interlinear.roles` chooses among the rest."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from fewtrees.corpus.formats.elan_links import are_different_people, has_times_of, lies_within, link_tiers
from fewtrees.corpus.formats.elan_tiers import ElanTier
from fewtrees.corpus.interlinear.evidence import (
    SAMPLE,
    are_identifiers,
    are_in_gloss_language,
    have_labels,
    have_same_boundaries,
    mostly,
)
from fewtrees.corpus.interlinear.lines import DETAILS
from fewtrees.corpus.interlinear.names import OTHER, name_words, role_by_name
from fewtrees.corpus.interlinear.roles import (
    FORMS,
    Choices,
    Row,
    assign_detail_roles,
    assign_line_roles,
    could_be_speech,
)
from fewtrees.corpus.interlinear.spelling import are_alike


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
    # No tier holds morphemes, but the words are split as their glosses are, as in `takal-ek`.
    has_segmented_words: bool = False

    @property
    def spoken(self) -> ElanTier | None:
        """The tier that holds what was said, in its largest pieces."""
        tiers = (self.lines.get("text"), self.lines.get("word"), self.word, self.lines.get("morph"), self.morph)
        return next(filter(None, tiers), None)

    def roles(self) -> Iterator[tuple[str, ElanTier]]:
        for tiers in (self.lines, self.of_word, self.of_morph, {"word": self.word, "morph": self.morph}):
            yield from ((role, tier) for role, tier in tiers.items() if tier)
        yield from (("translation", tier) for tier in self.translations)


def find_speech(tiers: list[ElanTier], choices: Choices) -> tuple[list[Speech], list[ElanTier]]:
    """Return each speaker's tiers, and the translations that depend on none. Only the tiers in use keep a role."""
    for tier in tiers:
        tier.role = choices.role(tier, _suggested_role(tier))
    link_tiers(tiers)
    tops = [tier for tier in tiers if not tier.parent and any(member.values for member in tier.family())]
    loose = [top for top in tops if top.role == "translation" and not _first(top.family(), "text", choices)]
    named = [top for top in tops if _word_tier(top, choices) or any(_first(top.family(), r, choices) for r in FORMS)]
    unnamed = [top for top in tops if top not in named and top.role in (None, "reference")]
    found: list[Speech] = []
    for top in sorted(named, key=lambda top: not _word_tier(top, choices)):
        speech = _speech(top, choices)
        if speech and not any(_is_said_already(speech, other) for other in found):
            found.append(speech)
    if choices.roles.keys().isdisjoint(("text", "word")):
        candidates = [speech for top in unnamed if (speech := _speech(top, choices))]
        if not found and not candidates:
            # The speech may hang on its translation, or be named after its language.
            candidates = [speech for top in loose if (speech := _speech(top, choices))]
        for speech in sorted(candidates, key=_likelihood, reverse=True):
            if not found or _is_another_speaker(speech, found):
                found.append(speech)
    units = [speech.unit for speech in found]
    unused = [top for top in tops if not any(unit in top.family() for unit in units)]
    loose = [top for top in loose if top in unused]
    if any(speech.translations for speech in found):
        loose = [top for top in loose if top.participant and not _is_translated(top.participant, found)]
    elif not loose and "translation" not in choices.roles:
        # One tier with no telling name may translate all the speakers.
        timed_alike = (top for top in unnamed if top in unused and has_times_of(top, units))
        loose = [top for top in timed_alike if are_in_gloss_language(top.values)][:1]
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
    if not by_name and (shares_type or (role == "text" and not could_be_speech(tier))):
        return None
    # Speech is not picked from a list.
    return OTHER if tier.has_vocabulary and not tier.parent and not by_name else role


def _likelihood(speech: Speech) -> tuple[bool, bool, bool, int]:
    """Rank tiers that no name marks as speech. Notes are in a language of wider use, and have no translation."""
    tier = speech.spoken or speech.unit
    is_annotated = bool(speech.translations) or "gloss" in speech.lines
    return could_be_speech(tier), is_annotated, not are_in_gloss_language(tier.values), len(" ".join(tier.values))


def _is_another_speaker(speech: Speech, found: list[Speech]) -> bool:
    """Tell whether a tier that no name marks as speech is someone else's, and not notes or codes."""
    tier, first = speech.spoken or speech.unit, found[0].spoken or found[0].unit
    if speech.unit.type_name != found[0].unit.type_name or any(_is_said_already(speech, other) for other in found):
        return False
    if all(are_different_people(speech.unit, other.unit) for other in found):
        return not (have_labels(tier.values) or tier.has_vocabulary or all(map(str.isupper, tier.values)))
    if first.role == "text" and role_by_name(first.kind) in FORMS and not speech.translations:
        return False
    is_same_language = are_in_gloss_language(tier.values) == are_in_gloss_language(first.values)
    has_phrases = mostly(tier.values, lambda value: " " in value or not value[-1].isalnum(), 0.1)
    is_same_person = any(speech.unit.participant == other.unit.participant != "" for other in found)
    return could_be_speech(tier) and is_same_language and has_phrases and not is_same_person


def _is_said_already(speech: Speech, other: Speech) -> bool:
    """Tell whether a tier only repeats or annotates other speech, since nobody says two things at once."""
    if are_different_people(speech.unit, other.unit) or not lies_within(speech.unit, other.unit):
        return False
    first, second = ((one.spoken or one.unit).values for one in (speech, other))
    return bool(speech.unit.participant) or are_alike([(" ".join(first[:SAMPLE]), " ".join(second[:SAMPLE]))])


def _is_translated(participant: str, found: list[Speech]) -> bool:
    return all(speech.translations for speech in found if speech.unit.participant == participant)


def _speech(top: ElanTier, choices: Choices) -> Speech | None:
    word = _word_tier(top, choices)
    if word and word.parent:
        unit = word.parent.unit
    else:
        texts = [tier for tier in top.family() if tier.values and tier.role in ("text", "word")]
        free = (tier for tier in top.family() if tier.role is None and tier.values and not are_identifiers(tier.values))
        text = texts[-1] if texts else next(free, top)
        unit = top if _holds_pieces(text) and not texts else text.unit
    speech = Speech(unit, word)
    speech.morph = _morph_tier(word or unit, word, choices) or _morph_tier(unit, None, choices)
    of_morph = set(speech.morph.family()) if speech.morph else set()
    of_word = set(word.family()) - of_morph if word else set()
    _find_lines(speech, [tier for tier in unit.family() if tier not in of_word | of_morph and tier.values], choices)
    meanings = [value for tier in speech.translations for value in tier.values[:SAMPLE]]
    if speech.morph:
        speech.of_morph = _details(speech.morph, of_morph, meanings, choices)
    if word:
        speech.of_word = _details(word, of_word, meanings, choices)
        if not speech.morph and "gloss" in speech.of_word and "morph" not in choices.roles:
            speech.has_segmented_words = have_same_boundaries(_pairs(speech.of_word["gloss"], word))
    if "gloss" in speech.of_word or "gloss" in speech.of_morph:
        speech.lines = {role: tier for role, tier in speech.lines.items() if role not in ("word", "morph", *DETAILS)}
    return speech if speech.spoken else None


def _word_tier(top: ElanTier, choices: Choices) -> ElanTier | None:
    """Return the highest tier that divides its parent into single words."""

    def holds_words(tier: ElanTier) -> bool:
        is_finer = tier.parent is not None and len(tier.annotations) > len(tier.parent.annotations)
        is_sentences = "phrase" in name_words(tier.kind) or are_identifiers(tier.values)
        return is_finer and not is_sentences and _holds_pieces(tier) and not have_labels(tier.values)

    def has_affixes(tier: ElanTier) -> bool:
        return mostly(tier.values, lambda value: len(value) > 1 and value != value.strip("-"), 0.1)

    tiers = [tier for tier in top.family() if tier.parent and tier.values and not tier.is_association]
    if (named := _first(tiers, "word", choices)) or "word" in choices.roles:
        return named
    # Toolbox's \tx becomes a tier of words.
    return next(
        (tier for tier in tiers if tier.role in (None, "text") and holds_words(tier) and not has_affixes(tier)), None
    )


def _morph_tier(host: ElanTier, word: ElanTier | None, choices: Choices) -> ElanTier | None:
    """Return the tier that divides the host into morphemes. Under a lemma or a tag, one called `morph` holds tags."""
    tiers = [
        tier
        for tier in host.family()
        if tier.parent and tier is not host and tier.values and tier.parent.unit is host.unit
        if tier.parent.role not in DETAILS and (word or not tier.is_association)
    ]
    named = _first(tiers, "morph", choices)
    if "morph" in choices.roles or (named and (not have_labels(named.values) or are_alike(_pairs(named, host)))):
        return named
    if named:
        named.role = None

    def holds_morphemes(tier: ElanTier) -> bool:
        has_boundaries = mostly(tier.values, lambda value: "-" in value or "=" in value, 0.1)
        is_finer = not tier.is_association and tier.role in (None, "word") if word else False
        return (is_finer or (has_boundaries and tier.role is None)) and _holds_pieces(tier)

    spelling = (tier for tier in tiers if holds_morphemes(tier) and not have_labels(tier.values))
    return next((tier for tier in spelling if not word or are_alike(_pairs(tier, host))), None)


def _details(host: ElanTier, family: set[ElanTier], meanings: list[str], choices: Choices) -> dict[str, ElanTier]:
    """Return the tiers of glosses, tags and lemmas that belong to a tier of words or morphemes."""
    tiers = [tier for tier in host.family() if tier in family and tier is not host and tier.values]
    # An analyser's rival readings hang on one another, and are used only where a name says what they are.
    tiers = [tier for tier in tiers if tier.role or (tier.parent and tier.parent.unit is host.unit)]
    assign_detail_roles(host, tiers, _rows(host, [host, *tiers]), meanings, choices)
    return {role: tier for tier in tiers for role in DETAILS if tier.role == role}


def _find_lines(speech: Speech, tiers: list[ElanTier], choices: Choices) -> None:
    """Assign roles to the tiers that have one value for a whole sentence."""
    unit, parts = speech.unit, speech.word or speech.morph
    if parts and "text" not in choices.roles:
        # The text is the line that the words spell, whatever it is called.
        candidates = sorted((tier for tier in tiers if tier.role in (None, "text")), key=lambda t: t.role is None)
        if text := next((tier for tier in candidates if are_alike(_pairs(parts, unit, tier))), None):
            for tier in candidates:
                tier.role = "text" if tier is text else None
    finer = {"word": speech.word, "morph": speech.morph}
    for role, part in finer.items():
        if part:
            part.role = role
    known = [*filter(None, finer.values()), *tiers]
    assign_line_roles(known, _rows(unit, known), choices)
    roles = [role for role in ("reference", "speaker", *FORMS, *DETAILS) if not finer.get(role)]
    speech.lines = {role: tier for tier in tiers for role in roles if tier.role == role}
    speech.translations = [tier for tier in tiers if tier.role == "translation"]


def _rows(host: ElanTier, tiers: list[ElanTier]) -> list[Row]:
    return [{tier: tier.text_under(host, annotation) for tier in tiers} for annotation in host.annotations]


def _first(tiers: Iterable[ElanTier], role: str, choices: Choices) -> ElanTier | None:
    """Return the tier of this role. Of rivals, it is the one in the writing system asked for, or else the fullest."""
    rivals = (tier for tier in tiers if tier.role == role and tier.values)
    return max(rivals, key=lambda tier: (tier.is_in(choices.writing_system), len(tier.values)), default=None)


def _holds_pieces(tier: ElanTier) -> bool:
    """Tell whether a tier holds words or morphemes, and neither phrases nor single sounds."""
    return mostly(tier.values, lambda value: " " not in value) and not mostly(tier.values, lambda v: len(v) < 2, 0.6)


def _pairs(tier: ElanTier, host: ElanTier, other: ElanTier | None = None) -> list[tuple[str, str]]:
    """Return what two tiers have under the same annotations of the host, which is the second of them by default."""
    pairs = ((tier.text_under(host, whole), (other or host).text_under(host, whole)) for whole in host.annotations)
    return [pair for pair in pairs if all(pair)][:SAMPLE]
