"""Opening a review folder of version 0.2.0, whose drafts did not record their guesses.

That version kept each draft's guesses and probabilities in the table `guesses` of its memory, and took a value that
differed from them for a correction. Those corrections are written into the treebank, and the table is dropped.
"""

from collections import defaultdict
from typing import NamedTuple

import msgspec

from fewtrees.corpus import drafts
from fewtrees.corpus.guesses import has_records
from fewtrees.corpus.open_drafts import close, confirm, opened
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.treebank_file import TreebankFile
from fewtrees.review.store.guesses import Guesses, add_proposal, draft_key, wording_of
from fewtrees.review.store.memory import Memory


class _Word(msgspec.Struct, frozen=True, array_like=True):
    """A word's unconfirmed values by their fields, and the probabilities of its arc and its head."""

    guesses: dict[str, str | int | None]
    probabilities: tuple[float | None, float | None]


class _Draft(NamedTuple):
    """A row of the old table. `model` is empty if the draft was made outside the review."""

    id: int
    model: str
    words: list[_Word]


def migrate_guesses(file: TreebankFile, memory: Memory) -> None:
    """Move what the old table knows into the treebank and today's tables. Without that table, do nothing."""
    remembered: defaultdict[str, list[_Draft]] = defaultdict(list)
    with memory.transaction() as database:
        if not database.execute("SELECT name FROM sqlite_master WHERE name = 'guesses'").fetchone():
            return
        for number, wording, model, content in database.execute("SELECT * FROM guesses").fetchall():
            words = msgspec.json.decode(content, type=list[_Word])
            remembered[wording].append(_Draft(number, model, words))
            add_proposal(database, wording, [(word.guesses.get("head"), word.guesses.get("deprel")) for word in words])
    sentences = file.sentences
    drafters: dict[str | None, str] = {}
    for index, sentence in enumerate(sentences):
        is_old_draft = drafts.drafted_fields(sentence) and not has_records(sentence)
        if is_old_draft and (origin := _origin(_unconfirmed(sentence), remembered[wording_of(sentence)])):
            sentences[index] = _recorded(sentence, origin)
            if origin.model:
                drafters[draft_key(sentences[index])] = origin.model
    Guesses(memory).record(drafters)
    file.replace_all(sentences)
    with memory.transaction() as database:
        database.execute("DROP TABLE guesses")


def _recorded(sentence: Sentence, origin: _Draft) -> Sentence:
    """Return the draft with its corrections marked, and with a record."""
    result = opened(sentence)
    for word, current, earlier in zip(result.words, _unconfirmed(sentence), origin.words, strict=True):
        corrected = _corrected_fields(current, earlier)
        if "deprel" in corrected and word.head is not None:
            corrected |= drafts.ARC
        confirm(word, corrected)
        # A draft from elsewhere may have been corrected before the review first saw it, so its values stay kept.
        if origin.model:
            drafts.set_mark(word, drafts.KEPT, set())
    close(result)
    return result


def _unconfirmed(sentence: Sentence) -> list[_Word]:
    """Return the sentence as the old table would have stored it."""
    drafted = drafts.drafted_fields(sentence)
    return [
        _Word({field: getattr(word, field) for field in drafted - confirmed}, (word.arc_prob, word.head_prob))
        for word, confirmed in zip(sentence.words, drafts.confirmed_by_word(sentence), strict=True)
    ]


def _origin(words: list[_Word], remembered: list[_Draft]) -> _Draft | None:
    """Return the remembered draft that these words come from by the fewest corrections."""
    candidates = [draft for draft in remembered if _could_come_from(words, draft.words)]
    return min(candidates, key=lambda draft: (_count_corrected(words, draft.words), -draft.id), default=None)


def _could_come_from(words: list[_Word], earlier: list[_Word]) -> bool:
    pairs = list(zip(words, earlier, strict=True))
    if not all(word.guesses.keys() <= old.guesses.keys() for word, old in pairs):
        return False
    # A person leaves the probabilities as they were, whereas a model writes new ones.
    agreements = [word.probabilities == old.probabilities for word, old in pairs if None not in word.probabilities]
    if agreements:
        return all(agreements)
    # With no probabilities to go by, a person changes few words, and another model many.
    had_none = all(None in old.probabilities for old in earlier)
    return had_none and _count_corrected(words, earlier) <= max(1, len(words) / 3)


def _corrected_fields(word: _Word, old: _Word) -> set[str]:
    """Return the fields whose values were replaced. A value that was only deleted is left for a model to fill."""
    return {
        field
        for field, value in word.guesses.items()
        if value is not None and value != old.guesses[field] and (value, old.guesses[field]) != ("", None)
    }


def _count_corrected(words: list[_Word], earlier: list[_Word]) -> int:
    return sum(1 for word, old in zip(words, earlier, strict=True) if _corrected_fields(word, old))
