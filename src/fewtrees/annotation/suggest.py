"""Choosing the words that are most worth annotating."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import regex

from fewtrees.corpus.drafts import confirmed_by_word, highlight
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.corpus.source_base import forget_neighbours
from fewtrees.features.forms import fold
from fewtrees.model.decoding.posterior import Posterior
from fewtrees.model.parser import Parser

# Two sentences are near-duplicates if they share this much of their pairs of neighbouring words.
_NEAR_DUPLICATE = 0.6
# What a word's worth is multiplied by, for each like one that is chosen already.
_SAME_CASE = 0.5
_SAME_FORM = 0.97
# Only this many of the pool's most doubtful sentences are held in memory, or five for each word wanted.
_SHORTLIST = 2000
_PIECE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\w--\p{Han}]+|\S", regex.V1)


class _Candidate(NamedTuple):
    """A draft, with the model's doubt about each of its open words, keyed by the word's ID."""

    draft: Sentence
    doubts: dict[int, float]

    @classmethod
    def of(cls, posterior: Posterior) -> "_Candidate":
        draft = posterior.sentence
        chances = posterior.arc_probabilities.tolist()
        # Doubt about whether it is a word at all is left out: an arc for a wrong word teaches nothing.
        return cls(draft, {word.id: word.form_prob - chances[word.id - 1] for word in _open_words(draft)})

    def greatest_doubt(self) -> float:
        return max(self.doubts.values())

    def mean_doubt(self) -> float:
        """Return the mean as if with a few sure words more, since fragments are doubtful and teach little."""
        return sum(self.doubts.values()) / (len(self.doubts) + 3)


class NearDuplicates:
    """A set of sentences, which also contains any sentence that is nearly one of them."""

    def __init__(self, sentences: Iterable[Sentence] = ()):
        self._sizes: list[int] = []
        self._holders: dict[tuple[str, str], list[int]] = defaultdict(list)
        for sentence in sentences:
            self.add(sentence)

    def add(self, sentence: Sentence) -> None:
        pairs = _pairs(sentence)
        for pair in pairs:
            self._holders[pair].append(len(self._sizes))
        self._sizes.append(len(pairs))

    def __contains__(self, sentence: Sentence) -> bool:
        pairs = _pairs(sentence)
        shared = Counter(holder for pair in pairs for holder in self._holders.get(pair, ()))
        return any(count >= _NEAR_DUPLICATE * max(len(pairs), self._sizes[other]) for other, count in shared.items())


def suggest_words(
    parser: Parser,
    pool: Iterable[Sentence],
    count: int,
    annotated: list[Sentence],
    whole: bool = False,
    prefix: str = "",
) -> list[Sentence]:
    """Return drafts with `count` words highlighted, the most rewarding first, and with IDs that `annotated` lacks.

    With `whole`, sentences are chosen whole, until they hold that many words still to annotate.
    """
    taken = NearDuplicates(annotated)
    size = max(_SHORTLIST, 5 * count)
    named = identified(pool, prefix, taken={sentence.sent_id or "" for sentence in annotated})
    wanted = (sentence for sentence in named if _open_words(sentence) and sentence not in taken)
    candidates = map(_Candidate.of, parser.posteriors(wanted, ["checked"]))
    if whole:
        chosen = _whole_sentences(heapq.nlargest(size, candidates, _Candidate.mean_doubt), count, taken)
    else:
        chosen = _single_words(heapq.nlargest(size, candidates, _Candidate.greatest_doubt), count, taken)
    for sentence in chosen:
        forget_neighbours(sentence)
    return chosen


def _single_words(shortlist: list[_Candidate], count: int, taken: NearDuplicates) -> list[Sentence]:
    """Choose words greedily. A word's worth only falls, so it need be looked at again only when it comes to the top."""
    queue = sorted(
        (-doubt, number, word_id)
        for number, candidate in enumerate(shortlist)
        for word_id, doubt in candidate.doubts.items()
    )
    chosen: dict[int, list[int]] = {}
    likes: Counter[object] = Counter()
    while queue and count:
        cost, number, word_id = heapq.heappop(queue)
        sentence, doubts = shortlist[number]
        word = sentence.words[word_id - 1]
        form = fold(word.form)
        case = form, word.deprel, sentence.words[word.head - 1].upos if word.head else None
        worth = doubts[word_id] * _SAME_CASE ** likes[case] * _SAME_FORM ** likes[form]
        if worth < -cost:
            heapq.heappush(queue, (-worth, number, word_id))
        elif number in chosen or sentence not in taken:
            if number not in chosen:
                taken.add(sentence)
            chosen.setdefault(number, []).append(word_id)
            likes.update([case, form])
            count -= 1
    for number, word_ids in chosen.items():
        highlight(shortlist[number].draft, word_ids)
    return [shortlist[number].draft for number in chosen]


def _whole_sentences(shortlist: list[_Candidate], count: int, taken: NearDuplicates) -> list[Sentence]:
    """Choose sentences in the shortlist's order, until they hold `count` open words."""
    chosen = []
    for sentence, doubts in shortlist:
        if count > 0 and sentence not in taken:
            taken.add(sentence)
            highlight(sentence, doubts)
            chosen.append(sentence)
            count -= len(doubts)
    return chosen


def _open_words(draft: Sentence) -> list[Word]:
    """Return the words whose head nobody has confirmed."""
    pairs = zip(draft.words, confirmed_by_word(draft), strict=True)
    return [word for word, confirmed in pairs if "head" not in confirmed]


def _pairs(sentence: Sentence) -> set[tuple[str, str]]:
    """Return the pairs of neighbouring pieces of the text, which do not depend on how it was split into words."""
    pieces = _PIECE.findall(fold(sentence.text))
    return set(zip(["", *pieces], [*pieces, ""], strict=True))
