"""What parsing takes from a sentence, and how its results are written back."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from fewtrees.corpus.drafts import confirmed_fields, drafted_fields, fields_of, mark_draft, strip_confidence
from fewtrees.corpus.enhanced import joined_edges
from fewtrees.corpus.sentence import FIELDS, Sentence, Word, about, check_length, copied, has_arcs, is_bare
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import InputError
from fewtrees.model.columns import Columns
from fewtrees.model.decoding.confidence import Calibrator
from fewtrees.model.decoding.trees import ArcChoice


def given_part(sentence: Sentence, keep: Collection[str] = ()) -> Sentence:
    """With only the values that are to be kept. It is a copy, unless there are no values at all."""
    check_length(sentence)
    if [word.id for word in sentence.words] != list(range(1, max(len(sentence.words), 1) + 1)):
        raise InputError(about(sentence, "a sentence needs words, with the IDs 1, 2, 3 and so on."))
    if all(map(is_bare, sentence.words)):
        return sentence
    given, drafted, replaced = copied(sentence), drafted_fields(sentence), set(FIELDS) - fields_of(keep)
    # Only a conversion leaves such a draft, and its tags are the linguist's own.
    if drafted == {"feats"} and not has_arcs(sentence):
        replaced -= {"lemma", "upos", "xpos"}
    for word in given.words:
        for field in replaced - confirmed_fields(word, drafted) if "checked" in keep else replaced:
            setattr(word, field, None)
    if keep and (fault := tree_fault([word.head for word in given.words])):
        raise InputError(about(sentence, f"no tree has the arcs to be kept: {fault.message}"))
    return given


@dataclass(frozen=True, slots=True)
class Drafter:
    """A sentence as it came, and the part of it that was kept, with its tags filled in."""

    original: Sentence
    columns: Columns
    calibrator: Calibrator | None
    untouched: Collection[str] = ()

    def draft(self, choice: ArcChoice) -> Sentence:
        """With these arcs, the confidences, and the marks of a draft."""
        words, given = self.columns.words(choice.heads.tolist(), choice.relations), self.columns.given
        for field in fields_of(self.untouched):
            for word, before in zip(words, given, strict=True):
                setattr(word, field, getattr(before, field))
        sentence = replace(self.original, words=words, comments=self.original.comments.copy())
        _finish(sentence, self.original, given, choice, self.calibrator)
        return sentence


def _finish(
    tagged: Sentence, original: Sentence, given: list[Word], choice: ArcChoice, calibrator: Calibrator | None
) -> None:
    _refresh_deps(tagged, original)
    earlier = drafted_fields(original)
    # A kept value that an earlier draft guessed is still a guess.
    drafted = {
        field
        for field in FIELDS
        if any(
            getattr(after, field) is not None and (field in earlier or getattr(before, field) is None)
            for before, after in zip(given, tagged.words, strict=True)
        )
    }
    # A model without features leaves them unknown, which beside a UPOS only the mark can say.
    if "feats" in earlier and any(word.feats is None for word in tagged.words):
        drafted.add("feats")
    confirmed = [confirmed_fields(word, earlier) for word in given]
    strip_confidence(tagged)
    mark_draft(tagged, drafted, confirmed)
    if calibrator:
        calibrator.mark(tagged, choice, given, ["head" in fields for fields in confirmed])


def _refresh_deps(sentence: Sentence, original: Sentence) -> None:
    """New arcs make DEPS stale. Where it was filled, it becomes the new arc plus any arcs from empty nodes."""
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
