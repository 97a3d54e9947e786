"""The three-way merge of a passage: its words, the boundaries between its sentences, and their comments."""

from dataclasses import dataclass, field, replace
from itertools import groupby

from fewtrees.annotation.updating.alignment import aligned, count_same_forms
from fewtrees.annotation.updating.passages import recorded_bases
from fewtrees.annotation.updating.placed_words import Placed, placed_words
from fewtrees.annotation.updating.words import Merged, WordMerge, has_persons_arc
from fewtrees.corpus import drafts, source_base
from fewtrees.corpus.advice import inherit_advice
from fewtrees.corpus.digests import digest
from fewtrees.corpus.enhanced import joined_edges
from fewtrees.corpus.open_drafts import close, opened, release, renumbered
from fewtrees.corpus.sentence import MultiwordToken, Sentence, copied, is_bare, misc_without
from fewtrees.corpus.source_base import Base, Clash, bases_of, clashes_of, source_comments
from fewtrees.corpus.translations import keyed_comments
from fewtrees.language.statements import Language

# The reader writes this comment only where it differs from the text, so its absence is news too.
_TRANSCRIPTION = "transcription"


@dataclass
class Outcome:
    """A sentence after the merge, whether anything arrived in it, and the clashes that it newly has.

    One that `is_new_part` was split off another, and has the source's sent_id, which the treebank may have already.
    `losses` describes what a person had confirmed and the source's changes have taken away.
    """

    sentence: Sentence
    is_changed: bool
    clashes: list[Clash]
    is_new_part: bool = False
    losses: list[str] = field(default_factory=list)


def merge_passage(
    stored: list[Sentence], fresh: list[Sentence], fresh_bases: list[Base], language: Language
) -> list[Outcome]:
    """Return what takes the place of the treebank's `stored` sentences, given the source's `fresh` ones."""
    is_glossed = all(bases_of(s) == [base] for s, base in zip(fresh, fresh_bases, strict=True))
    is_plain = not any(map(bases_of, fresh)) and all(is_bare(word) for s in fresh for word in s.words)
    has_same_text = _characters(stored) == _characters(fresh)
    is_up_to_date = recorded_bases(stored) == fresh_bases and _ids(stored) == _ids(fresh)
    if is_up_to_date:
        return [Outcome(sentence, False, []) for sentence in _with_fresh_neighbours(stored, fresh_bases)]
    # Annotated sentences are another treebank and no export. Plain text has only a model's word for its tokens.
    if not (is_glossed or (is_plain and not has_same_text)):
        return [Outcome(sentence, False, []) for sentence in stored]
    return _PassageMerge(stored, fresh, fresh_bases, is_glossed, language).outcomes()


def _with_fresh_neighbours(stored: list[Sentence], fresh_bases: list[Base]) -> list[Sentence]:
    """Return the sentences with these bases, which differ from theirs at most in the neighbours that they name."""
    sentences = []
    start = 0
    previous: list[Base] = []
    for sentence in stored:
        recorded = bases_of(sentence)
        # An editor that splits a sentence may copy its base to both parts.
        if recorded != previous:
            start += len(previous)
        previous = recorded
        bases = fresh_bases[start : start + len(recorded)]
        if [(base.before, base.after) for base in bases] != [(base.before, base.after) for base in recorded]:
            sentence = copied(sentence)
            source_base.set_bases(sentence, bases, is_continued=source_base.is_continuation(sentence))
        sentences.append(sentence)
    return sentences


def _ids(sentences: list[Sentence]) -> list[str]:
    return [source_id for sentence in sentences for source_id in source_base.source_ids(sentence)]


def _characters(sentences: list[Sentence]) -> str:
    return "".join("".join(sentence.text for sentence in sentences).split())


class _PassageMerge:
    def __init__(
        self,
        stored: list[Sentence],
        fresh: list[Sentence],
        fresh_bases: list[Base],
        is_glossed: bool,
        language: Language,
    ):
        self._stored = stored
        self._fresh = fresh
        self._fresh_bases = fresh_bases
        self._opened = [opened(sentence) for sentence in stored]
        self._recorded = recorded_bases(stored)
        self._bases = [base for base in self._recorded if not self._has_vanished(base)]
        rows = [row for base in self._bases for row in base.rows]
        fresh_words = placed_words([opened(sentence) for sentence in fresh])
        self._merge = WordMerge(placed_words(self._opened, rows), fresh_words, rows or None, language)
        # For each merged word, the number of its sentence in the treebank and in the source.
        words = self._merge.words
        self._in_stored = _filled([word.stored for word in words], [word.fresh for word in words])
        self._in_fresh = _filled([word.fresh for word in words], [word.stored for word in words])
        self._is_redivided = is_glossed and self._takes_boundaries()

    def outcomes(self) -> list[Outcome]:
        numbers = self._in_fresh if self._is_redivided else self._in_stored
        parts = [list(places) for _, places in groupby(range(len(numbers)), numbers.__getitem__)]
        is_rebuilt = self._merge.is_changed or self._is_redivided
        outcomes = []
        for number, places in enumerate(parts):
            sentence = self._built(places) if is_rebuilt else copied(self._stored[number])
            clashes = [clash for place in places for clash in self._merge.words[place].clashes]
            outcome = Outcome(sentence, False, clashes, is_new_part=self._is_redivided and not sentence.sent_id)
            if outcome.is_new_part:
                sentence.comments.insert(0, f"# sent_id = {self._fresh[self._in_fresh[places[0]]].sent_id}")
            starting = [i for i in range(len(self._fresh)) if self._start_of(i) in places]
            for index in starting:
                self._merge_comments(outcome, index, places)
            self._record(sentence, places, starting)
            source_base.set_clashes(sentence, clashes_of(sentence) + outcome.clashes)
            before = self._stored[self._in_stored[places[0]]]
            outcome.is_changed = self._is_redivided or _content(sentence) != _content(before)
            outcome.losses = self._lost_arcs(sentence, places)
            outcomes.append(outcome)
        emptied = [number for number in range(len(self._stored)) if number not in self._in_stored]
        for number, loss in [
            *self._merge.losses,
            *((number, "the comments of an emptied sentence") for number in emptied),
        ]:
            holders = (index for index, places in enumerate(parts) if self._in_stored[places[-1]] >= number)
            outcomes[next(holders, -1)].losses.append(loss)
        return outcomes

    def _lost_arcs(self, sentence: Sentence, places: list[int]) -> list[str]:
        """Describe each arc that a person gave one of these merged words, and that the built sentence lacks."""
        words = [self._merge.words[place].word for place in places]
        return [
            f"the arc of '{built.form}'"
            for word, built in zip(words, sentence.words, strict=True)
            if has_persons_arc(word) and word.head is not None and built.head is None
        ]

    def _has_vanished(self, base: Base) -> bool:
        """Return whether this is one of several joined sentences, and is gone from the source. Its words then stay."""
        fresh_rows = [row for fresh in self._fresh_bases for row in fresh.rows]
        if len(self._recorded) <= len(self._fresh):
            return False
        return count_same_forms(base.rows, fresh_rows) < len(base.rows) / 2

    def _takes_boundaries(self) -> bool:
        """Return whether the source has split or joined sentences that the treebank has not."""
        is_as_given = self._bases == self._recorded and len(self._bases) == len(self._stored)
        is_as_given &= all(len(bases_of(sentence)) == 1 for sentence in self._stored)
        cuts = [place for place in range(1, len(self._in_fresh)) if self._in_fresh[place - 1] != self._in_fresh[place]]
        words = self._merge.words
        cuts_a_token = any(words[place].token and words[place].token is words[place - 1].token for place in cuts)
        has_empty_nodes = any(sentence.empty_nodes for sentence in self._stored)
        return is_as_given and self._in_fresh != self._in_stored and not cuts_a_token and not has_empty_nodes

    def _start_of(self, index: int) -> int:
        """Return the place among the merged words at which this sentence of the source starts."""
        later = (place for place, number in enumerate(self._in_fresh) if number >= index)
        return next(later, len(self._in_fresh) - 1)

    def _built(self, places: list[int]) -> Sentence:
        """Return a sentence of these merged words, with every arc whose two ends are among them."""
        words = [self._merge.words[place] for place in places]
        sentence = Sentence([])
        highlights = []
        numbers = dict.fromkeys(self._in_stored[place] for place in places)
        for number in numbers:
            staying = {
                new_id: merged.word
                for new_id, merged in enumerate(words, 1)
                if merged.word.id and merged.stored and merged.stored.sentence == number
            }
            new_ids = {word.id: new_id for new_id, word in staying.items()}
            changed = {word.id: word for word in staying.values()}
            origin = self._opened[number]
            part = renumbered(replace(origin, words=[changed.get(w.id, w) for w in origin.words]), new_ids.get)
            sentence.words += part.words
            sentence.empty_nodes |= part.empty_nodes
            highlights += drafts.highlighted(part)
            if self._in_stored.index(number) in places:
                _add_comments(sentence, part)
        sentence.words += [replace(merged.word, id=n) for n, merged in enumerate(words, 1) if not merged.word.id]
        sentence.words.sort(key=lambda word: word.id)
        sentence.multiwords = _tokens_of(words)
        for word in sentence.words:
            # Moved heads may have left the edges out of order.
            word.deps = word.deps and joined_edges(word.deps.split("|"))
        for second_root in [word for word in sentence.words if word.head == 0][1:]:
            release(second_root, drafts.ARC)
        inherit_advice(sentence, [self._stored[number] for number in numbers])
        before = self._stored[self._in_stored[places[0]]]
        if self._is_redivided:
            *_, last = sentence.tokens()
            last.misc = misc_without(last.misc, "SpaceAfter")
        if sentence.text != before.text or sentence.comment("text") is None:
            sentence.set_comment("text", sentence.text)
        if [word.form for word in sentence.words] != [word.form for word in before.words]:
            drafts.strip_confidence(sentence)
        drafts.highlight(sentence, highlights)
        close(sentence)
        return sentence

    def _merge_comments(self, outcome: Outcome, index: int, places: list[int]) -> None:
        """Merge the comments of the source's sentence `index` into the sentence that has these merged words."""
        given, present = source_comments(self._fresh[index]), source_comments(outcome.sentence)
        is_coextensive = places == [place for place, number in enumerate(self._in_fresh) if number == index]
        has_same_division = len(self._bases) == len(self._fresh) and not self._is_redivided
        known = self._bases[index].comments if has_same_division else {}
        for key in dict.fromkeys([*given, *present]):
            value = given.get(key)
            if value == present.get(key) or (value and digest(value)) == known.get(digest(key)):
                continue
            is_untouched = is_coextensive and self._is_untouched(key, places)
            if value is None:
                if is_untouched and key == _TRANSCRIPTION:
                    outcome.sentence.set_comment(key, None)
            elif key not in present or is_untouched:
                outcome.sentence.set_comment(key, value)
            # With no base, a comment that a person divided or joined with its sentence is bound to differ.
            elif self._bases or is_coextensive:
                outcome.clashes.append(Clash("comment", key, value))

    def _is_untouched(self, key: str, places: list[int]) -> bool:
        """Return whether this comment is what the source gave, in each sentence that these merged words come from."""
        for number in {self._in_stored[place] for place in places}:
            bases = bases_of(self._stored[number])
            value = source_comments(self._stored[number]).get(key)
            if len(bases) != 1 or (value and digest(value) != bases[0].comments.get(digest(key))):
                return False
        return True

    def _record(self, sentence: Sentence, places: list[int], starting: list[int]) -> None:
        """Record the source's sentences that start in this one, for the next update."""
        starts = [(self._start_of(index), self._fresh_bases[index]) for index in starting]
        for base in self._recorded:
            if base not in self._bases:
                found = aligned(base.rows, [merged.stored.row if merged.stored else {} for merged in self._merge.words])
                starts.append((min(found.values(), default=0), base))
        starts = sorted((start for start in starts if start[0] in places), key=lambda start: start[0])
        is_continued = places[0] > 0 and (not starts or starts[0][0] != places[0])
        ids = _ids([self._fresh[index] for index in starting])
        sentence.set_comment(source_base.SOURCE_ID, "; ".join(ids) or None)
        source_base.set_bases(sentence, [base for _, base in starts], is_continued=is_continued)


def _tokens_of(words: list[Merged]) -> list[MultiwordToken]:
    """Return the multiword tokens of a sentence that consists of these merged words."""
    tokens = []
    for _, group in groupby(range(len(words)), lambda place: id(words[place].token)):
        places = list(group)
        if token := words[places[0]].token:
            tokens.append(replace(token, first=places[0] + 1, last=places[-1] + 1))
    return tokens


def _filled(side: list[Placed | None], other_side: list[Placed | None]) -> list[int]:
    """Return the number of each merged word's sentence on one side. A word that this side lacks joins a neighbour.

    That is the next word if the other side has the two in one sentence and the previous word in another.
    """
    numbers: list[int] = []
    present = [place for place, placed in enumerate(side) if placed]

    def sentence_on_other_side(place: int) -> int | None:
        placed = other_side[place]
        return placed.sentence if placed else None

    for place, placed in enumerate(side):
        if placed is None:
            previous = next((other for other in reversed(present) if other < place), None)
            following = next((other for other in present if other > place), None)
            starts_sentence = previous is None or sentence_on_other_side(previous) != sentence_on_other_side(place)
            goes_on = following is not None and sentence_on_other_side(following) == sentence_on_other_side(place)
            neighbour = following if previous is None or (starts_sentence and goes_on) else previous
            placed = None if neighbour is None else side[neighbour]
        numbers.append(max([placed.sentence if placed else 0, *numbers[-1:]]))
    return numbers


def _add_comments(sentence: Sentence, part: Sentence) -> None:
    """Give the sentence the comments of a part of it. Where both have a key, both values stay."""
    earlier = keyed_comments(sentence)
    mergeable = source_comments(part)
    if not sentence.comments:
        sentence.comments = part.comments
        return
    for line in part.comments:
        key = line[1:].partition("=")[0].strip()
        if key in earlier and key in mergeable and mergeable[key] != earlier[key]:
            sentence.set_comment(key, f"{earlier[key]} {mergeable[key]}")
        elif key not in earlier and line not in sentence.comments and not key.startswith("newpar"):
            sentence.comments.append(line)
    source_base.set_clashes(sentence, clashes_of(sentence) + clashes_of(part))


def _content(sentence: Sentence) -> object:
    """Return all in the sentence that a source may change."""
    return source_comments(sentence), [placed.values for placed in placed_words([opened(sentence)])]
