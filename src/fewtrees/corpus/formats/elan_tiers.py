"""An ELAN file's tree of tiers, and which annotations lie under which."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from xml.etree.ElementTree import Element

from fewtrees.corpus.formats.xml_tree import milliseconds
from fewtrees.corpus.interlinear.spelling import cleaned
from fewtrees.corpus.interlinear.texts import Tier
from fewtrees.errors import InputError

_DEEPEST = 30
# A time, and how many slots without one have passed since.
_Position = tuple[int, int]


@dataclass(slots=True, eq=False)
class Annotation:
    """An annotation. Only an aligned one has `slots`, and only one with both their times has `times`."""

    id: str
    value: str
    # With its tabs and padding, which may set it in columns.
    as_typed: str
    slots: tuple[str, str] | None
    parent_id: str | None
    previous_id: str | None
    times: tuple[int, int] | None = None
    start: _Position = (0, 0)
    end: _Position = (0, 0)


@dataclass(eq=False)
class ElanTier(Tier):
    """A tier, in its place in the file's tree."""

    participant: str = ""
    type_name: str = ""
    has_vocabulary: bool = False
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
        """Yield this tier and all that depend on it, the nearest first."""
        tiers = [self]
        for tier in tiers:
            tiers += tier.children
            yield tier

    def under(self, ancestor: "ElanTier", annotation: Annotation) -> list[Annotation]:
        """Return this tier's annotations that belong to one of an ancestor's, in order."""
        if self is ancestor:
            return [annotation]
        parents = self.parent.under(ancestor, annotation) if self.parent else []
        return [child for parent in parents for child in self._by_parent.get(parent.id, ())]

    def text_under(self, ancestor: "ElanTier", annotation: Annotation) -> str:
        return " ".join(child.value for child in self.under(ancestor, annotation) if child.value)

    def line_under(self, ancestor: "ElanTier", annotation: Annotation) -> str:
        return " ".join(child.as_typed for child in self.under(ancestor, annotation) if child.value)

    def depend_on(self, parent: "ElanTier") -> None:
        """Make this tier a child of the parent, and find the host of each of its annotations.

        An aligned annotation belongs to the one in which it starts, or on an independent tier has its middle.
        """
        is_independent = self.parent is None
        if self.parent is not parent:
            if self.parent:
                self.parent.children.remove(self)
            parent.children.append(self)
            self.parent = parent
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
        """Count the annotations that belong to none of the parent's."""
        return sum(bool(annotation.value) for annotation in self._by_parent.get(None, ()))


def read_tiers(root: Element, source: str | None) -> list[ElanTier]:
    """Return the file's tiers, with parents before their children."""
    types = {kind.get("LINGUISTIC_TYPE_ID"): kind.attrib for kind in root.findall("LINGUISTIC_TYPE")}
    elements = root.findall("TIER")
    tiers = [_tier(element, types.get(element.get("LINGUISTIC_TYPE_REF"), {})) for element in elements]
    by_name = {element.get("TIER_ID"): tier for element, tier in zip(elements, tiers, strict=True)}
    owners = {annotation.id: tier for tier in tiers for annotation in tier.annotations}
    for element, tier in zip(elements, tiers, strict=True):
        if (name := element.get("PARENT_REF")) and (declared := by_name.get(name)):
            tier.parent = _true_parent(tier, declared, owners)
            tier.parent.children.append(tier)
    if looped := next((tier for tier in tiers if _depth(tier) > _DEEPEST), None):
        raise InputError(f"the tier '{looped.name[:40]}' depends on itself. Correct its parent in ELAN.", source)
    tiers = [tier for top in tiers if not top.parent for tier in top.family()]
    slots = {slot.get("TIME_SLOT_ID", ""): milliseconds(slot.get("TIME_VALUE")) for slot in root.iter("TIME_SLOT")}
    _place(tiers, slots)
    for tier in tiers:
        if tier.parent:
            tier.depend_on(tier.parent)
    return tiers


def _true_parent(tier: ElanTier, declared: ElanTier, owners: dict[str, ElanTier]) -> ElanTier:
    """Return the tier that a tier's annotations all refer to. A file that a script wrote may declare another."""
    referred = {owners.get(annotation.parent_id or "") for annotation in tier.annotations}
    found = referred.pop() if len(referred) == 1 else None
    return found if found and found is not tier else declared


def _annotation(element: Element) -> Annotation:
    as_typed = element.findtext("ANNOTATION_VALUE", "")
    is_aligned = "TIME_SLOT_REF1" in element.attrib
    slots = (element.get("TIME_SLOT_REF1", ""), element.get("TIME_SLOT_REF2", "")) if is_aligned else None
    links = element.get("ANNOTATION_REF"), element.get("PREVIOUS_ANNOTATION")
    return Annotation(element.get("ANNOTATION_ID", ""), cleaned(as_typed), as_typed, slots, *links)


def _tier(element: Element, type_attributes: dict[str, str]) -> ElanTier:
    annotations = list(map(_annotation, element.iterfind("ANNOTATION/*")))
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
        is_association=type_attributes.get("CONSTRAINTS") == "Symbolic_Association",
        has_vocabulary="CONTROLLED_VOCABULARY_REF" in type_attributes,
        annotations=annotations,
    )


def _depth(tier: ElanTier) -> int:
    depth = 0
    while tier.parent and depth <= _DEEPEST:
        tier, depth = tier.parent, depth + 1
    return depth


def _place(tiers: list[ElanTier], times: dict[str, int | None]) -> None:
    """Give each aligned annotation its position. A slot without a time follows every annotation that ends at it."""
    aligned = [(annotation, annotation.slots) for tier in tiers for annotation in tier.annotations if annotation.slots]
    earlier: dict[str, list[str]] = {slot: [] for slot, time in times.items() if time is None}
    for _, (start, end) in aligned:
        if end in earlier and start != end:
            earlier[end].append(start)
    # One at which no annotation ends comes after the slot that is listed before it.
    for before, slot in pairwise(times):
        if earlier.get(slot) == []:
            earlier[slot] = [before]
    try:
        order = list(TopologicalSorter(earlier).static_order())
    except CycleError:
        order = list(earlier)
    positions = {slot: (time, 0) for slot, time in times.items() if time is not None}
    for slot in order:
        if slot in earlier:
            time, passed = max((positions.get(start, (0, 0)) for start in earlier[slot]), default=(0, 0))
            positions[slot] = time, passed + 1
    for annotation, (start, end) in aligned:
        annotation.start, annotation.end = positions.get(start, (0, 0)), positions.get(end, (0, 0))
        if times.get(start) is not None and times.get(end) is not None:
            annotation.times = annotation.start[0], annotation.end[0]


def _ordered(siblings: list[Annotation]) -> list[Annotation]:
    """Order annotations by time, or along the links from each to the one before it."""
    if len(siblings) < 2 or siblings[0].slots:
        return sorted(siblings, key=lambda annotation: annotation.start)
    following = {annotation.previous_id: annotation for annotation in siblings}
    chain: list[Annotation] = []
    while annotation := following.pop(chain[-1].id if chain else None, None):
        chain.append(annotation)
    return chain if len(chain) == len(siblings) else siblings
