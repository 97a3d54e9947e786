"""UD's universal rules on trees. `check` reports where they are broken, and decoding keeps to them.

A rule has the name that UD's validator gives it. An unknown value, or a label that is not UD's, breaks none.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from fewtrees.corpus.sentence import Sentence, Word, misc_value
from fewtrees.ud.inventory import RELATIONS, UPOS_TAGS, universal
from fewtrees.utils.settings import Settings


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


# The subject of a copular clause whose predicate is a clause stands beside that clause's own subject.
_OUTER_SUBJECTS = _set("nsubj:outer csubj:outer")
_KINDS = RELATIONS | _OUTER_SUBJECTS
_AT_MOST_ONE = {"nsubj": "too-many-subjects", "csubj": "too-many-subjects", "obj": "too-many-objects"}
_RIGHTWARD = _set("appos conj fixed flat goeswith")
_NOMINAL_TAGS = _set("NOUN PRON PROPN")
# A noun with one of these relations is no predicate.
_NOMINAL_RELATIONS = _set("dislocated expl iobj nmod nsubj nsubj:outer obj obl vocative")

_TAGS_OF = {
    "advmod": _set("ADV ADJ CCONJ DET PART SYM"),
    "aux": _set("AUX"),
    "case": UPOS_TAGS - _set("ADJ AUX DET NUM PRON PROPN"),
    "cc": UPOS_TAGS - _set("ADJ AUX DET INTJ NOUN NUM PRON PROPN VERB"),
    "cop": _set("AUX DET PRON SYM"),
    "det": _set("DET PRON"),
    "expl": _set("DET PART PRON"),
    "mark": UPOS_TAGS - _set("ADJ AUX DET INTJ NOUN NUM PRON PROPN"),
    "nummod": _set("NUM NOUN SYM"),
    "punct": _set("PUNCT"),
}

# A function word may be coordinated, be corrected, be written in pieces, or begin a fixed expression.
_UNDER_ANY = _set("conj fixed goeswith punct reparandum")
_UNDER_MODIFIABLE = _UNDER_ANY | _set("advmod cc obl")
# For each relation of a function word: its rule, and the relations that its own dependents may have.
_LEAVES = {
    "aux": ("leaf-aux-cop", _UNDER_ANY | {"cc"}),
    "cop": ("leaf-aux-cop", _UNDER_ANY | {"cc"}),
    "case": ("leaf-mark-case", _UNDER_MODIFIABLE),
    "mark": ("leaf-mark-case", _UNDER_MODIFIABLE),
    "cc": ("leaf-cc", _UNDER_ANY),
    "clf": ("leaf-clf", _UNDER_MODIFIABLE),
    "det": ("leaf-det", _UNDER_MODIFIABLE | _set("case clf compound det discourse flat parataxis")),
    "fixed": ("leaf-fixed", _UNDER_ANY - {"fixed"}),
    "goeswith": ("leaf-goeswith", _set("")),
    "punct": ("leaf-punct", _set("punct")),
}
# A possessive determiner also refers to the possessor, which can be described further.
_UNDER_POSSESSIVE = _set("acl appos nmod")


class Rule(NamedTuple):
    """One of UD's rules: the relations that it is about, and what to tell someone whose tree breaks it.

    `message` and `remedy` are templates, to be filled with a violation's `word` and `other`.
    """

    relations: frozenset[str]
    message: str
    remedy: str


def _rules() -> Iterator[tuple[str, Rule]]:
    """Yield the rules that follow from the tables above, each with its name."""
    for kind in sorted(_RIGHTWARD):
        remedy = "Make the first word the head, and attach the later ones to it."
        message = "{word} is {word.deprel} of {other}, which comes after it"
        yield f"right-to-left-{kind}", Rule(_set(kind), message, remedy)
    for kind, tags in _TAGS_OF.items():
        remedy = f"Change the relation, or the tag to one of {', '.join(sorted(tags))}."
        yield f"rel-upos-{kind}", Rule(_set(kind), "{word} is {word.deprel}, but is tagged {word.upos}", remedy)
    for name in dict.fromkeys(name for name, _ in _LEAVES.values()):
        kinds = frozenset(kind for kind, (rule_name, _) in _LEAVES.items() if rule_name == name)
        message = "{word} is {word.deprel} of {other}, but a word that is {other.deprel} takes no such dependent"
        yield name, Rule(kinds, message, "Attach it to the head of {other}, or give that word another relation.")


RULES = dict(_rules()) | {
    "upos-rel-punct": Rule(
        _set("punct"), "{word} is tagged PUNCT, but is {word.deprel}", "Make it punct, or tag it SYM."
    ),
    "rel-upos-fixed": Rule(
        _set("fixed"), "{word} is {word.deprel}, but {other} is a proper noun", "Join the parts of a name by flat."
    ),
    "too-many-subjects": Rule(
        _set("nsubj csubj"),
        "{word} is a second subject of its head, after {other}",
        "Give one of them another head or relation: conj, dislocated or nsubj:outer, for example.",
    ),
    "too-many-objects": Rule(
        _set("obj"),
        "{word} is a second object of its head, after {other}",
        "Give one of them another head or relation: iobj, obl or xcomp, for example.",
    ),
    "obl-should-be-nmod": Rule(
        _set("obl"), "{word} is {word.deprel} of the nominal {other}", "Make it nmod, or attach it to the predicate."
    ),
    "punct-is-nonproj": Rule(
        _set("punct"),
        "the arc of the punctuation mark {word} crosses that of {other}",
        "Attach the mark to the head of a phrase next to it.",
    ),
    "punct-causes-nonproj": Rule(
        _set("punct"),
        "the punctuation mark {word} lies under the arc of {other}, but is attached outside it",
        "Attach the mark to a word under that arc, or at one of its ends.",
    ),
}


class Arcs(NamedTuple):
    """A cause of a violation: that a word has any of these heads, with a relation of any of these kinds."""

    word: int
    heads: slice | list[int]
    kinds: frozenset[str]


class Tags(NamedTuple):
    """A cause of a violation: that a word has any of these UPOS tags."""

    word: int
    tags: frozenset[str]


class Violation(NamedTuple):
    """A place where a tree breaks a rule.

    `word` and `other` are the IDs of the two words concerned. Avoiding any one of the `causes` would end it.
    """

    rule: str
    word: int
    other: int
    causes: tuple[Arcs | Tags, ...]


_ANY_WORD = slice(1, None)
# Sentences with fewer of UD's labels than this follow another scheme.
_UD_SHARE = 0.9
# A rule is off if it is broken in more than this share of its cases, beyond a slip that any treebank may have.
_OFTEN, _SLIPS = 0.1, 1
# With more violations than so many plus this share of its words, a treebank follows other guidelines.
_MANY, _MANY_A_WORD = 50, 0.01
# Its violations are then meant, so a rule is off if it is broken in more than this share of its cases.
_SELDOM = 0.005


class Constraints(Settings, frozen=True):
    """What a treebank keeps to: the names of rules, and for each UPOS the features that it has."""

    rules: list[str]
    features: dict[str, list[str]]

    def allows(self, upos: str | None, feats: str | None) -> bool:
        """Return whether the treebank has each of these features with this UPOS. Unknown values are allowed."""
        return not (upos and feats) or set(feats.split("|")).issubset(self.features.get(upos, ()))


def learn_constraints(sentences: list[Sentence], earlier: Constraints | None = None) -> Constraints | None:
    """Return the rules and the features that a treebank keeps to, or None if it does not follow UD.

    `earlier` are the constraints of a model that training goes on from, whose features can still be predicted.
    """
    words = [word for sentence in sentences for word in sentence.words]
    kinds = Counter(kind_of(word.deprel) for word in words if word.deprel)
    tags = Counter(word.upos in UPOS_TAGS for word in words if word.upos)
    if not kinds or kinds[""] > (1 - _UD_SHARE) * kinds.total() or tags[False] > (1 - _UD_SHARE) * tags.total():
        return None
    broken = Counter(rule for s in sentences for rule, _ in {(v.rule, v.word) for v in violations(s.words)})
    cases = {name: sum(kinds[kind] for kind in rule.relations) for name, rule in RULES.items()}
    tolerance = _SELDOM if broken.total() > _MANY + _MANY_A_WORD * kinds.total() else _OFTEN
    features = defaultdict(set, {tag: set(items) for tag, items in earlier.features.items()} if earlier else {})
    for word in words:
        if word.upos and word.feats:
            features[word.upos].update(word.feats.split("|"))
    return Constraints(
        [name for name in RULES if broken[name] <= _SLIPS + tolerance * cases[name]],
        {tag: sorted(features[tag]) for tag in sorted(features)},
    )


@lru_cache(maxsize=4096)
def kind_of(relation: str | None) -> str:
    """Return a relation without any subtype but `outer`, or "" if it is unknown or not UD's."""
    kind = relation if relation in _OUTER_SUBJECTS else universal(relation or "")
    return kind if kind in _KINDS else ""


def violations(words: Sequence[Word]) -> Iterator[Violation]:
    """Yield every place where a sentence's words break a rule. Their known heads must fit one tree."""
    kinds = [kind_of(word.deprel) for word in words]
    for rule in (_misfit_tags, _leftward_arcs, _misplaced_dependents, _repeated_arguments, _crossing_punctuation):
        yield from rule(words, kinds)


def _misfit_tags(words: Sequence[Word], kinds: list[str]) -> Iterator[Violation]:
    """Yield the violations in which a word's tag does not suit its relation."""
    for word, kind in zip(words, kinds, strict=True):
        tag = _tag(word) if word.feats and "ExtPos" in word.feats else word.upos
        if tag == "PUNCT" and kind not in ("punct", "root", ""):
            yield _misfit("upos-rel-punct", Arcs(word.id, _ANY_WORD, _KINDS - {"punct"}), word, _set("PUNCT"))
        elif kind == "advmod" and tag not in _TAGS_OF[kind] and "goeswith" in _kinds_under(word, words):
            continue
        if kind in _TAGS_OF and tag not in _TAGS_OF[kind] and tag in UPOS_TAGS:
            arcs = Arcs(word.id, _ANY_WORD, _misfit_kinds(tag))
            yield _misfit(f"rel-upos-{kind}", arcs, word, UPOS_TAGS - _TAGS_OF[kind])
        if kind == "fixed" and word.head:
            for name in (member for member in (words[word.head - 1], word) if _tag(member) == "PROPN"):
                yield _misfit("rel-upos-fixed", Arcs(word.id, [word.head], _set("fixed")), name, _set("PROPN"))


def _misfit(rule: str, arcs: Arcs, tagged: Word, misfits: frozenset[str]) -> Violation:
    """Make a violation that either the arcs or the tag may end. If ExtPos stands in for the tag, only the arcs can."""
    causes = (arcs,) if _feature(tagged, "ExtPos") else (arcs, Tags(tagged.id, misfits))
    return Violation(rule, arcs.word, tagged.id, causes)


def tags_for(relation: str) -> frozenset[str]:
    """Return the UPOS tags that a word with this relation may have."""
    return frozenset(_TAGS_OF.get(kind_of(relation), UPOS_TAGS))


@lru_cache
def _misfit_kinds(tag: str) -> frozenset[str]:
    """Return the relations that a word with this tag may not have."""
    return frozenset(kind for kind, tags in _TAGS_OF.items() if tag not in tags)


def _leftward_arcs(words: Sequence[Word], kinds: list[str]) -> Iterator[Violation]:
    """Yield the violations in which a relation that must point rightward, such as conj, points leftward."""
    for word, kind in zip(words, kinds, strict=True):
        if kind in _RIGHTWARD and word.head and word.head > word.id:
            cause = Arcs(word.id, slice(word.id, None), _set(kind))
            yield Violation(f"right-to-left-{kind}", word.id, word.head, (cause,))


def _misplaced_dependents(words: Sequence[Word], kinds: list[str]) -> Iterator[Violation]:
    """Yield the violations in which a function word has a dependent that it may not, or a nominal has an obl."""
    for word, kind in zip(words, kinds, strict=True):
        if not (word.head and kind):
            continue
        head_kind = kinds[word.head - 1]
        if head_kind not in _LEAVES and kind != "obl":
            continue
        head = words[word.head - 1]
        if head_kind in _LEAVES:
            rule, allowed = _LEAVES[head_kind]
            if head_kind != "punct" and word.upos in ("ADV", "PART") and _feature(word, "Polarity") == "Neg":
                allowed |= {"advmod"}
            if head_kind == "det" and _feature(head, "Poss") == "Yes":
                allowed |= _UNDER_POSSESSIVE
            if kind not in allowed:
                causes = Arcs(word.id, [head.id], _KINDS - allowed), Arcs(head.id, _ANY_WORD, RULES[rule].relations)
                yield Violation(rule, word.id, head.id, causes)
        elif head_kind in _NOMINAL_RELATIONS and _is_plain_nominal(head, words):
            causes = Arcs(word.id, [head.id], _set("obl")), Arcs(head.id, _ANY_WORD, _NOMINAL_RELATIONS)
            yield Violation("obl-should-be-nmod", word.id, head.id, (*causes, Tags(head.id, _NOMINAL_TAGS)))


def _repeated_arguments(words: Sequence[Word], kinds: list[str]) -> Iterator[Violation]:
    """Yield the violations in which a word has a second subject or a second object."""
    earlier: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
    for word, kind in zip(words, kinds, strict=True):
        is_outer_subject = kind != "obj" and "Subject=Outer" in word.misc
        if kind in _AT_MOST_ONE and word.head and not is_outer_subject:
            rule = _AT_MOST_ONE[kind]
            for other in earlier[rule, word.head]:
                causes = tuple(Arcs(argument, [word.head], RULES[rule].relations) for argument in (word.id, other))
                yield Violation(rule, word.id, other, causes)
            earlier[rule, word.head].append(word.id)


def _crossing_punctuation(words: Sequence[Word], kinds: list[str]) -> Iterator[Violation]:
    """Yield the violations in which a punctuation mark's arc crosses another."""
    arcs = [(word.id, word.head) for word in words if word.head is not None]
    for mark, mark_head in arcs:
        if kinds[mark - 1] != "punct" or not mark_head or abs(mark - mark_head) == 1:
            continue
        left, right = sorted((mark, mark_head))
        for word, head in arcs:
            if left < word < right:
                if left <= head <= right:
                    continue
                if _is_outside_subtree(words, word, mark_head):
                    yield _crossing("punct-is-nonproj", mark, word, head, len(words))
            elif not left < head < right or word in (left, right):
                continue
            if head and min(word, head) < mark < max(word, head) and _is_outside_subtree(words, mark, head):
                yield _crossing("punct-causes-nonproj", mark, word, head, len(words))


def _crossing(rule: str, mark: int, word: int, head: int, n: int) -> Violation:
    """Make the violation of a mark whose arc crosses this word's. Either of the two arcs may be changed to end it."""
    low, high = sorted((word, head))
    far_side = [*range(1, low), *range(high + 1, n + 1)] if low < mark < high else [*range(low + 1, high)]
    return Violation(rule, mark, word, (Arcs(mark, far_side, _KINDS), Arcs(word, [head], _KINDS)))


def _is_outside_subtree(words: Sequence[Word], word: int | None, top: int) -> bool:
    """Return whether a word is known not to lie under `top`. It is not known if a head on its way up is missing."""
    while word and word != top:
        word = words[word - 1].head
    return word == 0


def _is_plain_nominal(word: Word, words: Sequence[Word]) -> bool:
    """Return whether a word is a noun or pronoun with no copula or subject that would make it a predicate."""
    return word.upos in _NOMINAL_TAGS and not _kinds_under(word, words) & {"cop", "csubj", "nsubj", *_OUTER_SUBJECTS}


def _kinds_under(head: Word, words: Sequence[Word]) -> set[str]:
    return {kind_of(word.deprel) for word in words if word.head == head.id}


def _tag(word: Word) -> str | None:
    """Return the tag that the rules go by: ExtPos, for the expression that the word begins, or else UPOS."""
    return _feature(word, "ExtPos") or word.upos


def _feature(word: Word, name: str) -> str | None:
    if not word.feats or name not in word.feats:
        return None
    return misc_value(word.feats.split("|"), name)
