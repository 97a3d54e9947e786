"""Taking another parser's trees as advice. They are matched by their words, whatever their IDs and their order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fewtrees.annotation.advising.examples import has_confirmed_tree
from fewtrees.annotation.advising.showing import tag
from fewtrees.corpus.advice import Advice
from fewtrees.corpus.sentence import Sentence, Word, has_arcs, words_of
from fewtrees.corpus.spacing import nfc

# A parser that has this share of the arcs of so many confirmed trees has learned them.
_LEARNED_SHARE = 0.95
_LEAST_TREES = 5
_LEAST_ARCS = 40


class _Span(NamedTuple):
    """Where a word's token stands in a text without spaces, and the word's place and form in a multiword token."""

    start: int
    end: int
    place: int
    form: str


def advice_from(drafts: Sequence[Sentence], sentences: Sequence[Sentence]) -> dict[int, list[Advice | None]]:
    """Return the advice that the drafts give, by the places of the sentences that they give any for.

    Where the two divide a text into other words or sentences, an arc counts only if both its ends are the same words.
    """
    parsed = _ParsedText(drafts)
    is_same_text = parsed.letters == "".join(map(_letters, sentences))
    found = {}
    offset = 0
    for place, sentence in enumerate(sentences):
        advice = parsed.advice_for(sentence, offset if is_same_text else None)
        if any(advice):
            found[place] = advice
        offset += len(_letters(sentence))
    return found


def learned_trees(advice: dict[int, list[Advice | None]], sentences: Sequence[Sentence]) -> set[int]:
    """Return the places of the confirmed trees if the advice repeats them too well not to have learned them."""
    trees = {place for place in advice if has_confirmed_tree(sentences[place])}
    matches = [
        arc == (word.head, word.deprel)
        for place in trees
        for word, arc in zip(sentences[place].words, advice[place], strict=True)
        if arc
    ]
    is_enough = len(trees) >= _LEAST_TREES and len(matches) >= _LEAST_ARCS
    return trees if is_enough and sum(matches) >= _LEARNED_SHARE * len(matches) else set()


class _ParsedText:
    """The other parser's sentences as one text, in which its words are found by their places."""

    def __init__(self, drafts: Sequence[Sentence]):
        self.letters = "".join(map(_letters, drafts))
        # Under its forms, and under its letters, each sentence with its offset in the text.
        self._by_wording: defaultdict[object, list[tuple[Sentence, int]]] = defaultdict(list)
        # For each word, the span of its head or else that of its whole sentence, and its arc.
        self._arcs: dict[_Span, tuple[_Span, Advice]] = {}
        offset = 0
        for draft in drafts:
            whole = _Span(offset, offset + len(_letters(draft)), 0, "")
            spans = list(_spans(draft, offset))
            for word, span in zip(draft.words, spans, strict=True):
                if arc := _arc(word, draft):
                    self._arcs[span] = spans[arc.head - 1] if arc.head else whole, arc
            if has_arcs(draft):
                self._by_wording[_forms(draft)].append((draft, offset))
                self._by_wording[_letters(draft)].append((draft, offset))
            offset = whole.end

    def advice_for(self, sentence: Sentence, offset: int | None) -> list[Advice | None]:
        """Return each word's advice. `offset` is where the sentence stands in this text, if that is known."""
        alike = self._by_wording.get(_forms(sentence)) or self._by_wording.get(_letters(sentence))
        if alike:
            draft, offset = max(alike, key=lambda found: (found[1] == offset, found[0].sent_id == sentence.sent_id))
            if _forms(draft) == _forms(sentence):
                return [_arc(word, draft) for word in draft.words]
        if offset is None:
            return []
        spans = list(_spans(sentence, offset))
        ids = {span: word_id for word_id, span in enumerate(spans, 1)}
        advice: list[Advice | None] = [None] * len(spans)
        for place, span in enumerate(spans):
            if span in self._arcs:
                head, arc = self._arcs[span]
                if arc.head and head in ids:
                    advice[place] = Advice(ids[head], arc.relation)
                # The root of a mere part of this sentence need not be the root of all of it.
                elif not arc.head and head.start <= spans[0].start and spans[-1].end <= head.end:
                    advice[place] = arc
        return advice


def _arc(word: Word, draft: Sentence) -> Advice | None:
    if word.head is None or word.head == word.id or not 0 <= word.head <= len(draft.words):
        return None
    # spaCy calls its root ROOT.
    relation = "root" if word.deprel == "ROOT" else word.deprel
    return Advice(word.head, relation if relation and relation == tag(relation) and "|" not in relation else None)


def _spans(sentence: Sentence, offset: int) -> Iterator[_Span]:
    for token in sentence.tokens():
        end = offset + len(_unspaced(token.form))
        for place, word in enumerate(words_of(token, sentence)):
            yield _Span(offset, end, place, _unspaced(word.form))
        offset = end


def _forms(sentence: Sentence) -> tuple[str, ...]:
    return tuple(nfc(word.form) for word in sentence.words)


def _letters(sentence: Sentence) -> str:
    return "".join(_unspaced(token.form) for token in sentence.tokens())


def _unspaced(form: str) -> str:
    return nfc("".join(form.split()))
