"""Choosing the words that are most worth annotating."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable

import regex

from fewtrees.corpus.drafts import confirmed_by_word, highlight
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.forms import fold
from fewtrees.model.model import Model

# Two sentences are near-duplicates if they share this much of their pairs of neighbouring words.
_NEAR_DUPLICATE = 0.6
# What a word's worth is multiplied by, for each like one that is chosen already.
_SAME_CASE, _SAME_FORM = 0.5, 0.97
# Only this many of the pool's most doubtful sentences are held in memory, or five for each word wanted.
_SHORTLIST = 2000
_PIECE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\w--\p{Han}]+|\S", regex.V1)


class NearDuplicates:
    def __init__(self, sentences: Iterable[Sentence] = ()):
        self._sizes: list[int] = []
        self._holders: dict[tuple[str, str], list[int]] = defaultdict(list)
        for sentence in sentences:
            self.add(sentence)

    def add(self, sentence: Sentence) -> None:
        for pair in (pairs := _pairs(sentence)):
            self._holders[pair].append(len(self._sizes))
        self._sizes.append(len(pairs))

    def __contains__(self, sentence: Sentence) -> bool:
        pairs = _pairs(sentence)
        shared = Counter(holder for pair in pairs for holder in self._holders.get(pair, ()))
        return any(count >= _NEAR_DUPLICATE * max(len(pairs), self._sizes[other]) for other, count in shared.items())


def suggest_words(
    model: Model,
    pool: Iterable[Sentence],
    count: int,
    annotated: list[Sentence],
    whole: bool = False,
    prefix: str = "",
) -> list[Sentence]:
    """Drafts with the chosen words highlighted, the most rewarding first. Their IDs differ from the annotated ones'.

    With `whole`, sentences are chosen whole, until they hold that many words still to annotate.
    """
    taken, size = NearDuplicates(annotated), max(_SHORTLIST, 5 * count)
    named = identified(pool, prefix, taken={sentence.sent_id or "" for sentence in annotated})
    drafts = model.parser.parse((s for s in named if _open_words(s) and s not in taken), ["checked"])
    if whole:
        return _whole_sentences(heapq.nlargest(size, drafts, _mean_doubt), count, taken)
    return _single_words(heapq.nlargest(size, drafts, lambda s: max(map(_doubt, _open_words(s)))), count, taken)


def _single_words(shortlist: list[Sentence], count: int, taken: NearDuplicates) -> list[Sentence]:
    """Greedy. A word's worth only falls, so it need be looked at again only when it comes to the top."""
    queue = sorted((-_doubt(word), n, word.id) for n, draft in enumerate(shortlist) for word in _open_words(draft))
    chosen: dict[int, list[int]] = {}
    likes: Counter[object] = Counter()
    while queue and count:
        cost, number, word_id = heapq.heappop(queue)
        sentence, word = shortlist[number], shortlist[number].words[word_id - 1]
        form = fold(word.form)
        case = form, word.deprel, sentence.words[word.head - 1].upos if word.head else None
        if (worth := _doubt(word) * _SAME_CASE ** likes[case] * _SAME_FORM ** likes[form]) < -cost:
            heapq.heappush(queue, (-worth, number, word_id))
        elif number in chosen or sentence not in taken:
            if number not in chosen:
                taken.add(sentence)
            chosen.setdefault(number, []).append(word_id)
            likes.update([case, form])
            count -= 1
    for number, word_ids in chosen.items():
        highlight(shortlist[number], word_ids)
    return [shortlist[number] for number in chosen]


def _whole_sentences(shortlist: list[Sentence], count: int, taken: NearDuplicates) -> list[Sentence]:
    chosen = []
    for sentence in shortlist:
        if count > 0 and sentence not in taken:
            taken.add(sentence)
            highlight(sentence, [word.id for word in _open_words(sentence)])
            chosen.append(sentence)
            count -= len(_open_words(sentence))
    return chosen


def _open_words(draft: Sentence) -> list[Word]:
    pairs = zip(draft.words, confirmed_by_word(draft), strict=True)
    return [word for word, confirmed in pairs if "head" not in confirmed]


def _doubt(word: Word) -> float:
    """Doubt about whether it is a word at all is left out: an arc for a wrong word teaches nothing."""
    return max(1 - (word.arc_prob or 0) / max(word.form_prob, 0.01), 0) * word.form_prob


def _mean_doubt(draft: Sentence) -> float:
    """As if with a few sure words more, since fragments are doubtful and teach little."""
    words = _open_words(draft)
    return sum(map(_doubt, words)) / (len(words) + 3)


def _pairs(sentence: Sentence) -> set[tuple[str, str]]:
    """Of the text, not of its words, so that another segmentation of the same text still matches."""
    pieces = _PIECE.findall(fold(sentence.text))
    return set(zip(["", *pieces], [*pieces, ""], strict=True))
