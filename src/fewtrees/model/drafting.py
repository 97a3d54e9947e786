"""What parsing takes from a sentence, and how its results are written back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from fewtrees.corpus import drafts
from fewtrees.corpus.advice import MODEL_ARC, Advice
from fewtrees.corpus.enhanced import joined_edges
from fewtrees.corpus.sentence import FIELDS, Sentence, Word, about, check_length, copied, is_bare, misc_without
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import InputError
from fewtrees.model.columns import Columns
from fewtrees.model.decoding.confidence import Calibrator
from fewtrees.model.decoding.trees import ArcChoice


def given_part(sentence: Sentence, keep: Collection[str] = ()) -> Sentence:
    """Return the sentence with only the values that are to be kept. It is a copy, unless it has no values at all."""
    check_length(sentence)
    if [word.id for word in sentence.words] != list(range(1, max(len(sentence.words), 1) + 1)):
        raise InputError(about(sentence, "a sentence needs words, with the IDs 1, 2, 3 and so on."))
    if all(map(is_bare, sentence.words)):
        return sentence
    replaced = set(FIELDS) - drafts.fields_of(keep)
    if "checked" in keep:
        spared = _work_of_people(sentence)
    elif drafts.is_conversion(sentence):
        # A conversion's tags and lemmas are the linguist's own, apart from those that were guessed from glosses.
        spared = [fields - {"feats"} for fields in _work_of_people(sentence)]
    else:
        spared = [set() for _ in sentence.words]
    given = copied(sentence)
    for word, fields in zip(given.words, spared, strict=True):
        for field in replaced - fields:
            setattr(word, field, None)
    if keep and (fault := tree_fault([word.head for word in given.words])):
        raise InputError(about(sentence, f"no tree has the arcs to be kept: {fault.message}"))
    return given


def _work_of_people(sentence: Sentence) -> list[set[str]]:
    """Return each word's confirmed and kept fields. A kept arc that fits no tree with the others gives way."""
    confirmed = drafts.confirmed_by_word(sentence)
    kept = drafts.kept_by_word(sentence)
    heads = [word.head if "head" in fields else None for word, fields in zip(sentence.words, confirmed, strict=True)]
    for index, word in enumerate(sentence.words):
        if "head" in kept[index]:
            heads[index] = word.head
            if tree_fault(heads):
                heads[index] = None
                kept[index] -= drafts.ARC
    return [confirmed_fields | kept_fields for confirmed_fields, kept_fields in zip(confirmed, kept, strict=True)]


@dataclass(frozen=True, slots=True)
class Drafter:
    """Writes drafts of the `original` sentence. `columns` holds what was kept of it, and the predicted tags."""

    original: Sentence
    columns: Columns
    calibrator: Calibrator | None
    untouched: Collection[str] = ()
    # Whether the model was trained on this sentence.
    is_learned: bool = False
    # For a sentence with advice, the model's own arc for each word where that is another.
    model_arcs: Sequence[Advice | None] = ()

    def draft(self, choice: ArcChoice) -> Sentence:
        """Return the sentence with these arcs, their confidences, and the marks of a draft."""
        words = self.columns.words(choice.heads.tolist(), choice.relations)
        given = self.columns.given
        for field in drafts.fields_of(self.untouched):
            for word, before in zip(words, given, strict=True):
                setattr(word, field, getattr(before, field))
        sentence = replace(self.original, words=words, comments=self.original.comments.copy())
        _refresh_deps(sentence, self.original)
        drafts.strip_confidence(sentence)
        confirmed = _still_given(drafts.confirmed_by_word(self.original), given)
        kept = _still_given(drafts.kept_by_word(self.original), given)
        drafts.mark_draft(sentence, _drafted_fields(words, given, self.original), confirmed, kept)
        is_flattering = self.is_learned and drafts.drafted_fields(sentence)
        sentence.set_comment(drafts.LEARNED, "yes" if is_flattering else None)
        if self.calibrator:
            self.calibrator.mark(sentence, choice, given, ["head" in fields for fields in confirmed])
        for word, arc in zip(words, self.model_arcs, strict=False):
            if arc:
                word.misc = [*misc_without(word.misc, MODEL_ARC), f"{MODEL_ARC}={arc}"]
        return sentence


def _still_given(fields_by_word: list[set[str]], given: list[Word]) -> list[set[str]]:
    """Return those of each word's fields whose values were not replaced."""
    if not any(fields_by_word):
        return fields_by_word
    return [fields & drafts.known_fields(word) for fields, word in zip(fields_by_word, given, strict=True)]


def _drafted_fields(words: list[Word], given: list[Word], original: Sentence) -> set[str]:
    """Return the fields that hold a guess. A given value that an earlier draft guessed is still a guess."""
    earlier = drafts.drafted_fields(original)
    drafted = {
        field
        for field in FIELDS
        if any(
            getattr(after, field) is not None and (field in earlier or getattr(before, field) is None)
            for before, after in zip(given, words, strict=True)
        )
    }
    # A model without features leaves them unknown, which beside a UPOS only the mark can say.
    if "feats" in earlier and any(word.feats is None for word in words):
        drafted.add("feats")
    return drafted


def _refresh_deps(sentence: Sentence, original: Sentence) -> None:
    """Bring DEPS up to date with new arcs. Where it was filled, it becomes the new arc and any from empty nodes."""
    if not any(word.deps for word in sentence.words):
        return
    is_stale = list(map(_arc, sentence.words)) != list(map(_arc, original.words))
    for word in sentence.words:
        if word.deps and ":" not in word.deps:
            # CoNLL-X has a projective head here.
            word.deps = None
        elif word.deps and is_stale:
            edges = [edge for edge in word.deps.split("|") if "." in edge.partition(":")[0]]
            edges.append(f"{word.head}:{word.deprel or 'dep'}")
            word.deps = joined_edges(edges)


def _arc(word: Word) -> tuple[int | None, str | None]:
    return word.head, word.deprel
