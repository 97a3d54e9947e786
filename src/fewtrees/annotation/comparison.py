"""Two annotators' files: where they agree, where they do not, and one draft from both."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from fewtrees.annotation.merging import Pair, confirmed_values, disputed_fields, merged, unconfirmed
from fewtrees.corpus.drafts import unchecked_values
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import Sentence, Word, copied
from fewtrees.corpus.spacing import nfc
from fewtrees.corpus.treebank import read_treebanks
from fewtrees.errors import InputError, warn
from fewtrees.metrics.agreement import Agreement, measure_agreement
from fewtrees.ud.inventory import universal
from fewtrees.utils.files import StrPath

# With the same sent_id, texts this alike are one sentence, in which somebody corrected a word.
_ALIKE = 0.8


def _direction(word: Word) -> int | None:
    """Return the distance to the word's head, or 0 for the root. Unlike an ID, it means the same in every sentence."""
    return word.head and word.head - word.id


# A word's value for each measure, which is None where it has none.
_MEASURES: dict[str, Callable[[Word], Hashable]] = {
    "head": _direction,
    "relation": lambda word: word.deprel and universal(word.deprel),
    "arc": lambda word: None if word.head is None or not word.deprel else (_direction(word), universal(word.deprel)),
    "upos": lambda word: word.upos,
    "xpos": lambda word: word.xpos,
    "feats": lambda word: word.feats,
    "lemma": lambda word: word.lemma,
}


@dataclass(frozen=True)
class Disagreement:
    """Two annotators' values for one `field` of a word, such as its head. Those of one `kind` are counted together."""

    sent_id: str | None
    word: int
    form: str
    field: str
    first: int | str
    second: int | str
    kind: str


@dataclass(frozen=True)
class Compared:
    """How two files agree. `shared` sentences have the same words in both, and `other_words` names the rest."""

    shared: int
    only_first: int
    only_second: int
    other_words: list[str | None]
    agreement: dict[str, Agreement]
    kinds: dict[str, int]
    disagreements: list[Disagreement]
    merged: list[Sentence]


def compare(
    first: StrPath | Iterable[Sentence], second: StrPath | Iterable[Sentence], *, encoding: str | None = None
) -> Compared:
    """Compare what two annotators confirmed in the sentences that both have. Each is a path or sentences.

    In the result's `merged`, which has the sentences of both, only the disagreements are newly unconfirmed.
    """
    ours, theirs = (_sentences(source, encoding) for source in (first, second))
    twins = _twins(ours, theirs)
    pairs = {
        row: Pair(ours[row], theirs[twin]) for row, twin in twins.items() if _forms(ours[row]) == _forms(theirs[twin])
    }
    pairs = dict(sorted(pairs.items()))
    words = [both for pair in pairs.values() for both in zip(*map(confirmed_values, pair), strict=True)]
    if not (agreement := dict(_agreements(words))):
        cause = "no value that both confirmed" if pairs else "no sentence with the same words"
        raise InputError(f"the two files have {cause}. Have both annotators correct and accept the same sentences.")
    if guesses := sum(sum(unchecked_values(sentence)) for pair in pairs.values() for sentence in pair):
        warn(f"{guesses:,} values in the shared sentences are a model's unchecked guesses, and are not compared.")
    disagreements = [disagreement for pair in pairs.values() for disagreement in _disagreements(pair)]
    both = list(ours)
    for row in twins:
        both[row] = merged(pairs[row]) if row in pairs else unconfirmed(ours[row])
    paired = set(twins.values())
    taken = [sentence.sent_id or "" for sentence in both]
    both += identified((sentence for row, sentence in enumerate(theirs) if row not in paired), taken=taken)
    return Compared(
        shared=len(pairs),
        only_first=len(ours) - len(twins),
        only_second=len(theirs) - len(twins),
        other_words=[ours[row].sent_id for row in sorted(twins.keys() - pairs.keys())],
        agreement=agreement,
        kinds=dict(Counter(disagreement.kind for disagreement in disagreements).most_common()),
        disagreements=disagreements,
        merged=both,
    )


def _sentences(source: StrPath | Iterable[Sentence], encoding: str | None) -> list[Sentence]:
    sentences = read_treebanks([source], encoding) if isinstance(source, str | os.PathLike) else map(copied, source)
    return list(identified(sentences))


def _forms(sentence: Sentence) -> tuple[str, ...]:
    return tuple(nfc(word.form) for word in sentence.words)


def _letters(sentence: Sentence) -> str:
    return nfc("".join(sentence.text.split()))


def _twins(ours: list[Sentence], theirs: list[Sentence]) -> dict[int, int]:
    """Map places in one list to those of the same sentences in the other, whose IDs may have been given afresh."""
    twins: dict[int, int] = {}
    keys: list[Callable[[Sentence], Hashable]] = [
        lambda s: (s.sent_id, _letters(s)),
        _forms,
        _letters,
        lambda s: s.sent_id,
    ]
    for key in keys:
        waiting = defaultdict(list)
        for row in sorted(set(range(len(theirs))) - set(twins.values())):
            waiting[key(theirs[row])].append(row)
        for row, sentence in enumerate(ours):
            rows = waiting[key(sentence)]
            if row not in twins and rows and _are_alike(sentence, theirs[rows[0]]):
                twins[row] = rows.pop(0)
    return twins


def _are_alike(first: Sentence, second: Sentence) -> bool:
    texts = _letters(first), _letters(second)
    return texts[0] == texts[1] or SequenceMatcher(None, *texts, autojunk=False).ratio() >= _ALIKE


def _agreements(words: list[tuple[Word, Word]]) -> Iterator[tuple[str, Agreement]]:
    for name, value in _MEASURES.items():
        pairs = [(value(first), value(second)) for first, second in words]
        pairs = [pair for pair in pairs if None not in pair]
        # An empty FEATS column is no agreement.
        if any(pair != ("", "") for pair in pairs):
            yield name, measure_agreement(pairs)


def _disagreements(pair: Pair) -> Iterator[Disagreement]:
    for first, second in zip(*map(confirmed_values, pair), strict=True):
        for field in disputed_fields(first, second):
            values = getattr(first, field), getattr(second, field)
            yield Disagreement(pair.first.sent_id, first.id, first.form, field, *values, _kind(field, first, second))


def _kind(field: str, first: Word, second: Word) -> str:
    if field == "head":
        return f"head of {' or '.join(sorted({first.deprel or '_', second.deprel or '_'}))}"
    if field == "feats":
        items = set((first.feats or "").split("|")) ^ set((second.feats or "").split("|"))
        return f"feature {', '.join(sorted({item.partition('=')[0] for item in items if item}))}"
    if field == "lemma":
        return field
    name = "relation" if field == "deprel" else field.upper()
    return f"{name} {' or '.join(sorted((getattr(first, field), getattr(second, field))))}"
