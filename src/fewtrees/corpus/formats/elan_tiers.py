"""An ELAN file's tree of tiers, and which annotations lie under which."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from fewtrees.corpus.formats.xml_tree import milliseconds, text_of
from fewtrees.corpus.interlinear.spelling import cleaned
from fewtrees.corpus.interlinear.texts import Tier
from fewtrees.errors import InputError

_DEEPEST = 30
# A time, and how many slots without one have passed since.
_Position = tuple[int, int]


@dataclass(slots=True, eq=False)
class Annotation:
    """Only an annotation that is aligned has `slots`, and only one with both their times has `times`."""

    id: str
    value: str
    slots: tuple[str, str] | None
    parent_id: str | None
    previous_id: str | None
    times: tuple[int, int] | None = None
    start: _Position = (0, 0)
    end: _Position = (0, 0)


@dataclass(eq=False)
class ElanTier(Tier):
    participant: str = ""
    type_name: str = ""
    language: str = ""
    is_association: bool = False
    annotations: list[Annotation] = field(default_factory=list)
    parent: "ElanTier | None" = None
    children: list["ElanTier"] = field(default_factory=list)
    _by_parent: dict[str | None, list[Annotation]] = field(default_factory=dict)

    @property
    def unit(self) -> "ElanTier":
        """The tier that divides the speech as this one does: an association adds no division of its own."""
        return self.parent.unit if self.parent and self.is_association else self

    def family(self) -> Iterator["ElanTier"]:
        """This tier and all that depend on it, the nearest first."""
        tiers = [self]
        for tier in tiers:
            tiers += tier.children
            yield tier

    def under(self, ancestor: "ElanTier", annotation: Annotation) -> list[Annotation]:
        """This tier's annotations that belong to one of an ancestor's, in order."""
        if self is ancestor:
            return [annotation]
        parents = self.parent.under(ancestor, annotation) if self.parent else []
        return [child for parent in parents for child in self._by_parent.get(parent.id, ())]

    def text_under(self, ancestor: "ElanTier", annotation: Annotation) -> str:
        return " ".join(child.value for child in self.under(ancestor, annotation) if child.value)

    def depend_on(self, parent: "ElanTier") -> None:
        """An aligned annotation belongs to the one in which it starts, or on an independent tier has its middle."""
        is_independent, self.parent = self.parent is None, parent
        if is_independent:
            parent.children.append(self)
        hosts = sorted(parent.annotations, key=lambda host: host.start)
        starts, by_id = [host.start for host in hosts], {host.id: host for host in hosts}
        groups: dict[str | None, list[Annotation]] = defaultdict(list)
        for annotation in self.annotations:
            if host := by_id.get(annotation.parent_id or ""):
                annotation.start, annotation.end = host.start, host.end
                annotation.times = host.times if self.is_association else None
            elif annotation.slots:
                place = ((annotation.start[0] + annotation.end[0]) // 2, 0) if is_independent else annotation.start
                index = bisect_right(starts, place) - 1
                host = hosts[index] if index >= 0 and place < hosts[index].end else None
            groups[host.id if host else None].append(annotation)
        # Whatever its type, a tier that never divides its parent is an association.
        self.is_association |= all(
            len(group) == 1 and key in by_id and (group[0].start, group[0].end) == (by_id[key].start, by_id[key].end)
            for key, group in groups.items()
        )
        self._by_parent = {key: _ordered(group) for key, group in groups.items()}

    def strays(self) -> int:
        """How many annotations belong to none of the parent's."""
        return sum(bool(annotation.value) for annotation in self._by_parent.get(None, ()))


def read_tiers(root: Element, source: str | None) -> list[ElanTier]:
    """Parents come before their children."""
    constraints = {kind.get("LINGUISTIC_TYPE_ID"): kind.get("CONSTRAINTS") for kind in root.findall("LINGUISTIC_TYPE")}
    elements = root.findall("TIER")
    tiers = [_tier(element, constraints) for element in elements]
    by_name = {element.get("TIER_ID"): tier for element, tier in zip(elements, tiers, strict=True)}
    for element, tier in zip(elements, tiers, strict=True):
        if (name := element.get("PARENT_REF")) and (parent := by_name.get(name)):
            tier.parent = parent
            parent.children.append(tier)
    if looped := next((tier for tier in tiers if _depth(tier) > _DEEPEST), None):
        raise InputError(f"the tier '{looped.name[:40]}' depends on itself. Correct its parent in ELAN.", source)
    tiers = [tier for top in tiers if not top.parent for tier in top.family()]
    slots = {slot.get("TIME_SLOT_ID", ""): milliseconds(slot.get("TIME_VALUE")) for slot in root.iter("TIME_SLOT")}
    _place(tiers, slots)
    for tier in tiers:
        if tier.parent:
            tier.depend_on(tier.parent)
    return tiers


def _tier(element: Element, constraints: dict[str | None, str | None]) -> ElanTier:
    annotations = [
        Annotation(
            own.get("ANNOTATION_ID", ""),
            text_of(own.find("ANNOTATION_VALUE")),
            (own.get("TIME_SLOT_REF1", ""), own.get("TIME_SLOT_REF2", "")) if "TIME_SLOT_REF1" in own.attrib else None,
            own.get("ANNOTATION_REF"),
            own.get("PREVIOUS_ANNOTATION"),
        )
        for own in element.iterfind("ANNOTATION/*")
    ]
    name, participant, type_name, language = (
        cleaned(element.get(key, "")) for key in ("TIER_ID", "PARTICIPANT", "LINGUISTIC_TYPE_REF", "LANG_REF")
    )
    # A speaker's tiers are named as in `tx@Ana`, `Ana_tx` or, when they come from FLEx, `A_phrase-txt-en`.
    kind = re.sub(r"^[^_]+_(?=(phrase|word|morph)-)", "", name.partition("@")[0])
    if participant:
        kind = re.sub(rf"^{re.escape(participant)}[-_ .:]+|[-_ .:]+{re.escape(participant)}$", "", kind)
    return ElanTier(
        name,
        [annotation.value for annotation in annotations if annotation.value],
        aliases=(kind or name,),
        participant=participant or name.partition("@")[2],
        type_name=type_name,
        language=language,
        is_association=constraints.get(element.get("LINGUISTIC_TYPE_REF")) == "Symbolic_Association",
        annotations=annotations,
    )


def _depth(tier: ElanTier) -> int:
    depth = 0
    while tier.parent and depth <= _DEEPEST:
        tier, depth = tier.parent, depth + 1
    return depth


def _place(tiers: list[ElanTier], times: dict[str, int | None]) -> None:
    """A slot without a time comes just after the start of the annotation that ends at it."""
    aligned = [(annotation, annotation.slots) for tier in tiers for annotation in tier.annotations if annotation.slots]
    earlier = {end: start for _, (start, end) in aligned}
    positions = {slot: (time, 0) for slot, time in times.items() if time is not None}
    latest = (0, 0)
    for slot in times:
        chain: dict[str, None] = {}
        while slot not in positions and slot not in chain:
            chain[slot], slot = None, earlier.get(slot, slot)
        # One at which no annotation ends comes after the slot that is listed before it.
        latest = positions.get(slot, latest)
        for untimed in reversed(chain):
            latest = positions[untimed] = latest[0], latest[1] + 1
    for annotation, (start, end) in aligned:
        annotation.start, annotation.end = positions.get(start, (0, 0)), positions.get(end, (0, 0))
        if times.get(start) is not None and times.get(end) is not None:
            annotation.times = annotation.start[0], annotation.end[0]


def _ordered(siblings: list[Annotation]) -> list[Annotation]:
    """By time, or along the links from each to the one before it."""
    if len(siblings) < 2 or siblings[0].slots:
        return sorted(siblings, key=lambda annotation: annotation.start)
    following = {annotation.previous_id: annotation for annotation in siblings}
    chain: list[Annotation] = []
    while annotation := following.pop(chain[-1].id if chain else None, None):
        chain.append(annotation)
    return chain if len(chain) == len(siblings) else siblings
