"""Choosing what each tier is for, in every format.

What the user chose is final. A name only suggests a role, which the tier loses if its content speaks against it.
A role that is then still free goes to a tier whose content speaks for it, or to none.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from fewtrees.corpus.interlinear import evidence
from fewtrees.corpus.interlinear.evidence import SAMPLE, Pairs, mostly
from fewtrees.corpus.interlinear.lines import DETAILS
from fewtrees.corpus.interlinear.names import OTHER
from fewtrees.corpus.interlinear.spelling import are_alike
from fewtrees.corpus.interlinear.tags import TagTable
from fewtrees.corpus.interlinear.texts import Tier
from fewtrees.corpus.spacing import nfc
from fewtrees.errors import InputError

ROLES = ("text", "word", "morph", "gloss", "pos", "lemma", "translation", "speaker", "reference")
# The roles of the lines that are in the language itself.
FORMS = ("text", "word", "morph")

# What each tier holds for one sentence, word or morpheme.
Row = Mapping[Tier, str]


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
        """Return the tier's chosen role, or else its usual one, unless the user gave that to other tiers."""
        return self.chosen_role(tier) or (OTHER if usual in self.roles else usual)

    def missing(self, tiers: Sequence[Tier]) -> list[str]:
        """Return the names that the user gave and no tier has."""
        return [n for names in self.roles.values() for n in names if not any(_is_named(tier, n) for tier in tiers)]


def assign_line_roles(tiers: Sequence[Tier], rows: Sequence[Row], choices: Choices) -> None:
    """Settle the roles of tiers that hold a line for each sentence. They come with the roles that names suggest."""
    casting = _Casting(tiers, rows, choices)
    casting.clear_misnamed_references()
    if text := casting.find_text():
        casting.clear_misnamed_lines(text)
        casting.find_lines(text)


def assign_detail_roles(
    host: Tier, tiers: Sequence[Tier], rows: Sequence[Row], translations: Sequence[str], choices: Choices
) -> None:
    """Settle the roles of tiers that hold a value for each word or morpheme of the host."""
    casting = _Casting(tiers, rows, choices)
    # The translation of a single word is its gloss.
    translating = casting.suggested("translation")
    for tier in translating:
        tier.role = None
    for tier in casting.suggested("gloss"):
        if casting.spells(tier, host) and len(tier.values) > 2:
            tier.role = None

    def is_gloss(tier: Tier) -> bool:
        is_meaningful = evidence.have_labels(tier.values) or evidence.are_in_gloss_language(tier.values, translations)
        return (tier in translating or is_meaningful) and not casting.spells(tier, host)

    casting.give("pos", lambda tier: evidence.are_tags(tier.values, choices.tags))
    casting.give("gloss", is_gloss)
    casting.keep_one(DETAILS)


def could_be_speech(tier: Tier) -> bool:
    """Tell whether a tier could hold what was said: many different words, which are no numbers, codes or glosses."""
    values = tier.values
    if not values or evidence.are_identifiers(values) or evidence.are_codes(values):
        return False
    return mostly(values, lambda value: any(map(str.isalpha, value)), 0.3) and not evidence.have_labels(values)


class _Casting:
    """The tiers of one set of rows, while they are given their roles."""

    def __init__(self, tiers: Sequence[Tier], rows: Sequence[Row], choices: Choices):
        self.tiers = [tier for tier in tiers if tier.values]
        self.rows = rows
        self.choices = choices

    def holder(self, *roles: str) -> Tier | None:
        """Return the tier of the first of these roles that has one. Of rivals, it is the fullest."""
        for role in roles:
            if rivals := [tier for tier in self.tiers if tier.role == role]:
                return max(rivals, key=self._rank)
        return None

    def suggested(self, *roles: str) -> list[Tier]:
        """Return the tiers that have one of these roles by their name alone."""
        return [tier for tier in self.tiers if tier.role in roles and not self.choices.chosen_role(tier)]

    def give(self, role: str, fits: Callable[[Tier], bool]) -> Tier | None:
        """Return the role's tier. If it has none, give it to the first free tier that fits."""
        if (
            not self.holder(role)
            and role not in self.choices.roles
            and (tier := next(filter(fits, self._free()), None))
        ):
            tier.role = role
        return self.holder(role)

    def keep_one(self, roles: Sequence[str]) -> None:
        for role in roles:
            holder = self.holder(role)
            for tier in self.tiers:
                if tier.role == role and tier is not holder:
                    tier.role = OTHER

    def pairs(self, tier: Tier, other: Tier) -> Pairs:
        pairs = [(row[tier], row[other]) for row in self.rows if row.get(tier) and row.get(other)]
        return pairs[:: len(pairs) // SAMPLE + 1]

    def spells(self, tier: Tier, other: Tier) -> bool:
        return are_alike(self.pairs(tier, other))

    def clear_misnamed_references(self) -> None:
        """Clear the role of each tier that is called a reference, but holds sentences."""
        for tier in self.suggested("reference"):
            if mostly(tier.values, lambda value: " " in value and not any(map(str.isdecimal, value)), 0.3):
                tier.role = None

    def find_text(self) -> Tier | None:
        """Find the line that the others are tested against: the words, the text, or else the morphemes."""
        if any(could_be_speech(tier) for tier in [*self._free(), *self.suggested(*FORMS)]):
            for tier in self.suggested(*FORMS):
                if evidence.are_identifiers(tier.values) or self._is_gloss_of_another(tier):
                    tier.role = None
        if named := self.holder("word", "text"):
            return named
        if morph := self.holder("morph"):
            return self.give("text", lambda tier: self.spells(tier, morph)) or morph
        glosses = [tier for tier in self.tiers if tier.role == "gloss" or evidence.have_labels(tier.values)]

        def likelihood(tier: Tier) -> tuple[bool, ...]:
            is_glossed = any(evidence.aligned_share(self.pairs(tier, gloss)) > 0.6 for gloss in glosses)
            has_phrases = mostly(tier.values, lambda value: " " in value, 0.2)
            return could_be_speech(tier), not evidence.are_in_gloss_language(tier.values), is_glossed, has_phrases

        candidates = [tier for tier in self._free() if not evidence.are_identifiers(tier.values)]
        # A tier that is named after a language may be in the one that is studied.
        translations = self.suggested("translation")
        if len(translations) > 1 or not candidates:
            candidates += [tier for tier in translations if not evidence.are_in_gloss_language(tier.values)]
        if best := max(candidates, key=likelihood, default=None):
            best.role = None
        # Its morphemes may fit the glosses better than the text above them does.
        return self.give("text", lambda tier: best is not None and (tier is best or self.spells(tier, best)))

    def clear_misnamed_lines(self, text: Tier) -> None:
        """Clear the role of each tier whose content does not fit the role that its name suggests."""
        for tier in self.suggested("text"):
            if tier is not self.holder("text"):
                tier.role = None
        for tier in self.suggested("morph"):
            is_unrelated = not self.spells(tier, text) and not self._is_aligned(tier, text, 0.4)
            has_affixes = mostly(tier.values, lambda value: "-" in value or "=" in value, 0.3)
            if len(self.pairs(tier, text)) > 2 and is_unrelated and not has_affixes:
                tier.role = None
        for tier in self.suggested("lemma"):
            # Some projects call their morphemes lexemes.
            if not self.holder("morph") and mostly(tier.values, lambda value: " -" in value, 0.2):
                tier.role = None
        for tier in self.suggested(*DETAILS):
            # And some call their translation a gloss. A few rows prove nothing.
            is_loose = not self._is_aligned(tier, text, 0.3) and not evidence.have_labels(tier.values)
            is_respelling = tier.role == "gloss" and self.spells(tier, text) and not evidence.have_labels(tier.values)
            if len(self.pairs(tier, text)) > 2 and (is_respelling or (is_loose and not self._has_tags(tier))):
                tier.role = None
        for tier in self.suggested("translation"):
            if not self.holder("gloss") and evidence.have_labels(tier.values) and self._is_aligned(tier, text, 0.7):
                tier.role = None

    def find_lines(self, text: Tier) -> None:
        """Give the roles that no name suggested."""

        def is_foreign(tier: Tier) -> bool:
            return (
                bool(self.pairs(tier, text))
                and not self.spells(tier, text)
                and not evidence.are_identifiers(tier.values)
            )

        def is_aligned(tier: Tier) -> bool:
            return is_foreign(tier) and self._is_aligned(tier, text, 0.6)

        def is_translation(tier: Tier) -> bool:
            # A second spelling has as many words as the first.
            is_free = evidence.are_in_gloss_language(tier.values) or not self._is_aligned(tier, text, 0.9)
            has_phrases = mostly(tier.values, lambda value: " " in value, 0.5) and could_be_speech(tier)
            is_full = 2 * len(tier.values) >= sum(bool(row.get(text)) for row in self.rows)
            return is_foreign(tier) and is_free and has_phrases and is_full

        self.give(
            "morph", lambda tier: self.spells(tier, text) and evidence.have_more_boundaries(self.pairs(tier, text))
        )
        self.give("pos", lambda tier: is_aligned(tier) and self._has_tags(tier))
        self.give("gloss", lambda tier: is_aligned(tier) and evidence.have_labels(tier.values))
        # A word-for-word line may precede the free translation, so the loosest line is tried first.
        self.give("translation", lambda tier: is_translation(tier) and not self._is_aligned(tier, text, 0.9))
        translation = self.give("translation", is_translation)
        meanings = translation.values if translation else []
        gloss = self.give(
            "gloss", lambda tier: is_aligned(tier) and evidence.are_in_gloss_language(tier.values, meanings)
        )
        if gloss and not self.holder("morph"):
            self._find_segmented_line(text, gloss)
        self.keep_one((*FORMS, *DETAILS, "reference", "speaker"))

    def _find_segmented_line(self, text: Tier, gloss: Tier) -> None:
        """Take the line that has the glosses' boundaries for the morphemes, though it be the text itself."""
        if "morph" in self.choices.roles:
            return
        if not evidence.have_same_boundaries(self.pairs(text, gloss)):
            self.give(
                "morph", lambda tier: could_be_speech(tier) and evidence.have_same_boundaries(self.pairs(tier, gloss))
            )
        elif not self.choices.chosen_role(text):
            text.role = "morph"
            self.give(
                "text", lambda tier: self.spells(tier, text) and evidence.have_more_boundaries(self.pairs(text, tier))
            )

    def _free(self) -> list[Tier]:
        """Return the tiers that have no role, and values in a fair share of the rows."""
        return [tier for tier in self.tiers if tier.role is None and len(tier.values) > len(self.rows) / 5]

    def _is_aligned(self, tier: Tier, text: Tier, share: float) -> bool:
        """Tell whether more than this share of a tier's lines have a cell for each word or morpheme."""
        hosts = {text, self.holder("morph") or text} - {tier}
        return any(evidence.aligned_share(self.pairs(tier, host)) > share for host in hosts)

    def _is_gloss_of_another(self, tier: Tier) -> bool:
        others = [other for other in self.tiers if other.role in FORMS and could_be_speech(other)]
        return evidence.have_labels(tier.values) and any(not self.spells(tier, other) for other in others)

    def _has_tags(self, tier: Tier) -> bool:
        return evidence.are_tags(tier.values, self.choices.tags)

    def _rank(self, tier: Tier) -> tuple[bool, int]:
        return tier.is_in(self.choices.writing_system), len(tier.values)


def _is_named(tier: Tier, name: str) -> bool:
    return _plain(name) in map(_plain, (tier.name, *tier.aliases))


def _plain(name: str) -> str:
    return nfc(name).lstrip("\\").casefold()
