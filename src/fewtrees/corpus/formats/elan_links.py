"""Links between an ELAN file's tiers that the file does not declare, but that its annotations show."""

from bisect import bisect_left
from collections.abc import Callable

from fewtrees.corpus.formats.elan_tiers import Annotation, ElanTier
from fewtrees.corpus.interlinear.cells import cells_of
from fewtrees.corpus.interlinear.evidence import are_in_gloss_language
from fewtrees.corpus.interlinear.lines import DETAILS
from fewtrees.corpus.interlinear.matching import match_values
from fewtrees.corpus.interlinear.roles import FORMS, could_be_speech

_NEIGHBOURS = 4


def link_tiers(tiers: list[ElanTier]) -> None:
    """Make each tier depend on the one that it annotates. The tiers have the roles that their names suggest."""
    _link_by_time([tier for tier in tiers if not tier.parent and any(member.values for member in tier.family())])
    for unit in tiers:
        parts = [tier for tier in unit.family() if tier.parent and tier.parent.unit is unit and tier.unit is tier]
        _link_sisters(unit, [tier for tier in parts if tier.values])


def are_different_people(tier: ElanTier, other: ElanTier) -> bool:
    return bool(tier.participant and other.participant) and tier.participant != other.participant


def lies_within(tier: ElanTier, other: ElanTier) -> bool:
    """Tell whether most of a tier's annotations lie mostly within the other's."""
    return _mostly_meets(tier, [other], lambda annotation, host: overlap(annotation, host) > _length(annotation) / 2)


def has_times_of(tier: ElanTier, others: list[ElanTier]) -> bool:
    """Tell whether most of a tier's annotations have the times of one in the other tiers."""
    return _mostly_meets(tier, others, _coincide)


def overlap(first: Annotation, second: Annotation) -> int:
    return min(first.end[0], second.end[0]) - max(first.start[0], second.start[0])


def _link_by_time(tops: list[ElanTier]) -> None:
    """Link independent tiers that divide the time alike, and put words and morphemes under their sentences."""
    hosts: list[ElanTier] = []
    for top in sorted(tops, key=_unfitness_as_host):
        same_person = (host for host in hosts if not are_different_people(top, host))
        if host := next((host for host in same_person if has_times_of(top, [host])), None):
            top.depend_on(host)
            top.is_association = True
        elif top.role in (None, "reference", *FORMS):
            hosts.append(top)
    # A forced aligner puts words on a tier of their own, beside the same speaker's sentences.
    for finer, coarser in (("morph", "word"), ("morph", "text"), ("word", "text")):
        for top in (top for top in hosts if top.role == finer and not top.parent):
            wholes = [host for host in hosts if host.role == coarser and host.participant == top.participant]
            if whole := next((host for host in wholes if len(wholes) == 1 or lies_within(top, host)), None):
                top.depend_on(whole)


def _unfitness_as_host(top: ElanTier) -> tuple[bool, bool, bool, int]:
    """Rank a tier that is named as speech first, and one that reads like a translation late."""
    is_named = top.role in (*FORMS, "reference")
    return not is_named, not top.children, are_in_gloss_language(top.values), -len(top.values)


def _link_sisters(unit: ElanTier, sisters: list[ElanTier]) -> None:
    """Link tiers that divide one parent into as many parts, as morphemes and their glosses may."""

    def agreement(tier: ElanTier, host: ElanTier) -> float:
        counts = [(len(tier.under(unit, whole)), len(host.under(unit, whole))) for whole in unit.annotations]
        agreeing = [count == host_count for count, host_count in counts if count]
        return sum(agreeing) / max(len(agreeing), 1)

    hosts: list[ElanTier] = []
    for tier in sorted(sisters, key=lambda t: (t.role not in FORMS, t.role == "morph", not could_be_speech(t))):
        # Where words and morphemes fit equally, the later host wins, and that is the morphemes.
        host = max(reversed(hosts), key=lambda host: agreement(tier, host), default=None)
        needed = 0.2 if tier.role in DETAILS else 0.99 if tier.role in FORMS else 0.7
        if host and agreement(tier, host) > needed:
            _pair_off(tier, host, unit)
        elif tier.role in (None, *FORMS):
            hosts.append(tier)


def _pair_off(tier: ElanTier, host: ElanTier, unit: ElanTier) -> None:
    parents: dict[Annotation, str] = {}
    for whole in unit.annotations:
        forms, values = host.under(unit, whole), tier.under(unit, whole)
        form_cells, value_cells = (cells_of([annotation.value for annotation in line]) for line in (forms, values))
        for upper, lower in match_values(form_cells, value_cells, are_glosses=True)[0]:
            parents |= {values[place]: forms[upper.start].id for place in lower}
    for annotation in tier.annotations:
        annotation.parent_id, annotation.slots = parents.get(annotation), None
    tier.is_association = True
    tier.depend_on(host)


def _mostly_meets(tier: ElanTier, others: list[ElanTier], test: Callable[[Annotation, Annotation], bool]) -> bool:
    hosts = sorted((host for other in others for host in other.annotations), key=lambda host: host.start)
    starts = [host.start for host in hosts]
    met = 0
    for annotation in tier.annotations:
        place = bisect_left(starts, annotation.start)
        met += any(test(annotation, host) for host in hosts[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS])
    return met > 0.8 * len(tier.annotations)


def _coincide(first: Annotation, second: Annotation) -> bool:
    return overlap(first, second) > 0.8 * max(_length(first), _length(second))


def _length(annotation: Annotation) -> int:
    return annotation.end[0] - annotation.start[0]
