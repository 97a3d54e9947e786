"""Filling in the columns of a stream of sentences."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from fewtrees.corpus.drafts import confirmed_columns, draft_columns, mark_draft, strip_confidence
from fewtrees.corpus.sentence import COLUMNS, Sentence, Word, about, check_length, copied, forget, is_known
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import InputError
from fewtrees.features.batch import group_by_length, make_batch
from fewtrees.features.vocabulary import Vocabularies
from fewtrees.networks.joint import JointNetwork
from fewtrees.pipeline.arcs import ArcChoice, ArcChooser
from fewtrees.pipeline.confidence import Calibrator
from fewtrees.pipeline.lemmas import Lemmatizer
from fewtrees.pipeline.voting import Opinion, poll

# Sentences are sorted by length within a stretch of this many words, which bounds the memory.
_STRETCH_WORDS = 10_000
_BATCH_WORDS = 1000


@dataclass(frozen=True)
class Annotator:
    networks: Sequence[JointNetwork]
    vocabularies: Vocabularies
    lemmatizer: Lemmatizer
    chooser: ArcChooser
    temperature: float

    def annotate(
        self, sentences: Iterable[Sentence], calibrator: Calibrator | None, keep: Collection[str] = ()
    ) -> Iterator[Sentence]:
        """Annotated copies, in order. `keep` names the columns whose values stay, or "checked"."""
        for stretch in _stretches(sentences):
            given = [given_part(sentence, keep) for sentence in stretch]
            results = {
                index: self._draft(stretch[index], given[index], opinion, choice, calibrator)
                for index, opinion, choice in self.decide(given)
            }
            yield from (results[index] for index in range(len(stretch)))

    def decide(self, sentences: list[Sentence]) -> Iterator[tuple[int, Opinion, ArcChoice]]:
        """Each sentence's index and analysis, shortest first. Arcs that a sentence has are held."""
        device = next(self.networks[0].parameters()).device
        for group in group_by_length([len(sentence.words) for sentence in sentences], _BATCH_WORDS):
            batch = make_batch([sentences[index] for index in group], self.vocabularies, device=device)
            for index, opinion in zip(group, poll(self.networks, batch, self.temperature), strict=True):
                yield index, opinion, self.chooser.choose(opinion.votes, sentences[index].words)

    def _draft(
        self, original: Sentence, given: Sentence, opinion: Opinion, choice: ArcChoice, calibrator: Calibrator | None
    ) -> Sentence:
        sentence = copied(given)
        drafted = self._fill_tags(sentence.words, opinion)
        for word, head, relation in zip(sentence.words, choice.heads.tolist(), choice.relations, strict=True):
            if (word.head, word.deprel) != (head, relation):
                drafted.add("arc")
            word.head, word.deprel = head, relation
        _refresh_deps(sentence, original)
        # A kept value that an earlier draft guessed is still a guess.
        earlier = draft_columns(original)
        drafted.update(column for column in earlier if any(is_known(word, column) for word in given.words))
        confirmed = [
            [c for c in confirmed_columns(before, earlier) if c != "arc" or _arc(before) == _arc(after)]
            for before, after in zip(given.words, sentence.words, strict=True)
        ]
        strip_confidence(sentence)
        mark_draft(sentence, drafted, confirmed)
        if calibrator:
            calibrator.mark(sentence, choice, given.words, ["arc" in columns for columns in confirmed])
        return sentence

    def _fill_tags(self, words: list[Word], opinion: Opinion) -> set[str]:
        """Returns the columns that had gaps."""
        drafted = {column for column in opinion.tags if not all(is_known(word, column) for word in words)}
        for column in drafted - {"lemma"}:
            labels = self.vocabularies.items[column]
            for word, number in zip(words, opinion.tags[column].argmax(1).tolist(), strict=True):
                if not is_known(word, column):
                    setattr(word, column, labels[number])
        if "lemma" in drafted:
            for word, probabilities in zip(words, opinion.tags["lemma"], strict=True):
                word.lemma = word.lemma or self.lemmatizer.lemma(word.form, word.upos, probabilities)
        return drafted


def given_part(sentence: Sentence, keep: Collection[str] = ()) -> Sentence:
    """A copy with only the values that are to be kept."""
    check_length(sentence)
    if not sentence.words:
        raise InputError(about(sentence, "a sentence has no words. Leave it out."))
    given, drafted = copied(sentence), draft_columns(sentence)
    for word in given.words:
        confirmed = confirmed_columns(word, drafted) if "checked" in keep else ()
        for column in COLUMNS:
            if column not in keep and column not in confirmed:
                forget(word, column)
    if keep and (fault := tree_fault([word.head for word in given.words])):
        raise InputError(about(sentence, f"no tree has the arcs to be kept: {fault.message}"))
    return given


def _arc(word: Word) -> tuple[int | None, str | None]:
    return word.head, word.deprel


def _refresh_deps(sentence: Sentence, original: Sentence) -> None:
    """New arcs make DEPS stale. Where it was filled, it becomes the new arc plus any arcs from empty nodes."""
    if list(map(_arc, sentence.words)) == list(map(_arc, original.words)):
        return
    for word in sentence.words:
        if word.deps:
            edges = [edge for edge in word.deps.split("|") if "." in edge.partition(":")[0]]
            edges.append(f"{word.head}:{word.deprel or 'dep'}")
            word.deps = "|".join(sorted(edges, key=_edge_order))


def _edge_order(edge: str) -> list[int]:
    return [int(part) for part in edge.partition(":")[0].split(".") if part.isdecimal()]


def _stretches(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    stretch: list[Sentence] = []
    words = 0
    for sentence in sentences:
        stretch.append(sentence)
        words += len(sentence.words)
        if words >= _STRETCH_WORDS:
            yield stretch
            stretch, words = [], 0
    if stretch:
        yield stretch
