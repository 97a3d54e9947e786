"""The parser, which fills in the columns of a stream of sentences: it scores, decodes, and writes drafts."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fewtrees.corpus.advice import has_advice
from fewtrees.corpus.persons_work import is_finished
from fewtrees.corpus.sentence import COLUMNS, Sentence, count_words, stretches
from fewtrees.corpus.source_base import BASE
from fewtrees.errors import warn
from fewtrees.features.counts.corpus import Corpus
from fewtrees.features.counts.relations import RelationCounts
from fewtrees.features.hints import Hint, main_hint
from fewtrees.features.numbering import group_by_length
from fewtrees.features.vocabulary import TagColumn
from fewtrees.language.applying import Guess, features_over, with_guesses_in_gaps
from fewtrees.language.statements import Language
from fewtrees.model.advice.trust import Trust
from fewtrees.model.advice.weighing import Advised, Weighed, asks_to_cross, compared
from fewtrees.model.columns import Columns, spans_of
from fewtrees.model.decoding.confidence import Calibrator
from fewtrees.model.decoding.habits import with_habits
from fewtrees.model.decoding.lemmas import Lemmatizer
from fewtrees.model.decoding.posterior import Posterior, check_tree_count
from fewtrees.model.decoding.tagging import TagDecoder, Tagging
from fewtrees.model.decoding.trees import ArcChoice, TreeDecoder
from fewtrees.model.drafting import Drafter, given_part
from fewtrees.model.ensemble import Ensemble
from fewtrees.model.notices import bare_forms_warning
from fewtrees.model.prediction import Passes, predict_tags
from fewtrees.model.seen import learned_among
from fewtrees.model.steering import Steering
from fewtrees.trees.votes import Votes, mean_votes
from fewtrees.utils.threads import one_blas_thread

# Sentences are sorted by length within a stretch of this many words, which bounds the memory.
STRETCH_WORDS = 20_000
# Half as many again would save about a tenth of the time, and take 50 MB more.
_BATCH_WORDS = 1000
# The tables of arcs grow with the square of the length, so a batch of longer sentences than this has fewer words.
_LONG_SENTENCE = 100


class _Analysis(NamedTuple):
    """One sentence's tags and arcs, and what its advice did to the votes if it has any."""

    columns: Columns
    choice: ArcChoice
    weighed: Weighed | None


@dataclass(frozen=True)
class Parser:
    """`guests` are other models' networks, which vote on the arcs. With no `calibrator`, drafts get no confidences.

    With no `trust`, advice is ignored. The last three fields are for learning with no training (`learning.py`).
    """

    ensemble: Ensemble
    lemmatizer: Lemmatizer
    decoder: TreeDecoder
    calibrator: Calibrator | None = None
    guests: Sequence[Ensemble] = ()
    trust: Trust | None = None
    is_starter: bool = False
    # The checksums of the sentences that a starter learned from.
    donors_sentences: frozenset[int] = frozenset()
    # A starter's stored curves, from which `calibrator` is derived as examples are read.
    usual_calibrator: Calibrator | None = None
    corpus: Corpus | None = None
    habits: RelationCounts = field(default_factory=RelationCounts)

    @property
    def learns_at_once(self) -> bool:
        """Whether its networks read counts, as a starter's do, and those of a model that was trained from one."""
        return self.ensemble.knowledge is not None

    @property
    def language(self) -> Language:
        """What a linguist has stated. It gives the glosses their meaning, and steers the votes."""
        return self.ensemble.language

    def parse(
        self,
        sentences: Iterable[Sentence],
        keep: Collection[str] = (),
        untouched: Collection[str] = (),
        *,
        confidence: bool = True,
        trees: int | None = None,
    ) -> Iterator[Sentence]:
        """Return a draft of each sentence, in order, or as many of its likeliest drafts as `trees` asks for.

        `keep` names the columns whose values stay, or "checked". In those of them that are also `untouched`, even the
        gaps stay.
        """
        posteriors = self.posteriors(sentences, keep, untouched, confidence=confidence)
        if trees is None:
            return (posterior.sentence for posterior in posteriors)
        check_tree_count(trees)
        return (tree for posterior in posteriors for tree in posterior.likeliest(trees))

    def posteriors(
        self,
        sentences: Iterable[Sentence],
        keep: Collection[str] = (),
        untouched: Collection[str] = (),
        *,
        confidence: bool = True,
    ) -> Iterator[Posterior]:
        """Return each sentence's whole distribution over trees. The arguments are those of `parse`."""
        calibrator = self.calibrator if confidence else None
        has_warned = False
        for stretch in stretches(sentences, STRETCH_WORDS):
            learned = learned_among(stretch, self.donors_sentences) if self.donors_sentences else set()
            given = [given_part(sentence, keep) for sentence in stretch]
            # Arcs that are not kept may be those that a score is to be taken on, so they teach nothing.
            confirmed = stretch if "checked" in keep or "arc" in keep else []
            analyses = dict(self._analyse(given, self._trust_among(given, confirmed)))
            needs_hints = self.is_starter or (calibrator and calibrator.by_hint)
            hints = list(map(self.main_hint, given)) if needs_hints else [None] * len(given)
            if self.is_starter and not (has_warned or self.habits.relations or any(map(has_advice, given))):
                shares = [float(analyses[index].choice.head_shares.mean()) for index in range(len(given))]
                if message := bare_forms_warning(hints, shares, self.ensemble.encoder is not None):
                    has_warned = True
                    warn(message, stretch[0].source)
            for index, (original, hint) in enumerate(zip(stretch, hints, strict=True)):
                columns, choice, weighed = analyses.pop(index)
                curves = calibrator.by_hint.get(hint, calibrator) if calibrator and hint else calibrator
                if curves and weighed:
                    curves = weighed.curves(curves)
                # Filling a gap in a finished tree, such as its lemmas, would make it a draft again.
                left_alone = COLUMNS if "checked" in keep and is_finished(original) else untouched
                model_arcs = weighed.model_arcs if weighed else ()
                drafter = Drafter(original, columns, curves, left_alone, index in learned, model_arcs)
                yield Posterior(drafter, choice, self.decoder)

    def main_hint(self, given: Sentence) -> Hint | None:
        """Return the most telling kind of hint that the sentence comes with, or None if it is bare."""
        # Readers tag punctuation by themselves, and its shape says as much.
        words = [word for word in given.words if any(map(str.isalnum, word.form))] or given.words
        return main_hint(list(map(self.ensemble.vocabularies.word_list.hints, words)))

    def decide(self, sentences: list[Sentence]) -> Iterator[tuple[int, ArcChoice]]:
        """Return each sentence's index and arcs, the shortest first. Their values are kept, and advice is ignored."""
        return ((index, analysis.choice) for index, analysis in self._analyse(sentences))

    def trees(self, sentences: list[Sentence]) -> list[Sentence]:
        """Return the sentences' words with their tags and arcs filled in, and no marks of a draft, in any order."""
        analyses = [analysis for _, analysis in self._analyse(sentences)]
        return [Sentence(columns.words(choice.heads.tolist(), choice.relations)) for columns, choice, _ in analyses]

    def tag(self, sentences: list[Sentence]) -> list[str]:
        """Return the likeliest UPOS of each word of these sentences in turn, without decoding any tree."""
        labels = np.array(self.ensemble.vocabularies.items["upos"])
        by_sentence: dict[int, list[str]] = {}
        for indices in _batches(sentences):
            batch = [self._with_guesses(sentences[index]) for index in indices]
            words = np.arange(count_words(batch))
            tags = labels[predict_tags(self.ensemble.read(batch), self.ensemble.voting, "upos", words).argmax(1)]
            by_sentence |= {index: tags[span].tolist() for index, span in zip(indices, spans_of(batch), strict=True)}
        return [tag for index in sorted(by_sentence) for tag in by_sentence[index]]

    def unconstrained(self) -> "Parser":
        """Return a parser whose trees may break UD's rules."""
        return replace(self, decoder=replace(self.decoder, constraints=None))

    def without_advice(self) -> "Parser":
        """Return a parser that ignores advice, for scores and verdicts that are to be the model's own."""
        return replace(self, trust=None)

    def with_trust(self, confirmed: Iterable[Sentence], drafts: Iterable[Sentence] = ()) -> "Parser":
        """Return a parser that judges advisers by these confirmed arcs and drafts, in place of any earlier ones.

        An adviser that is found in neither is judged by the sentences that it is parsed with.
        """
        if not self.trust:
            return self
        trust = replace(self.trust, judged=Counter(), right=Counter(), agreements={}).taught_by(confirmed)
        given = [given_part(draft, ["checked"]) for draft in drafts if has_advice(draft)]
        return replace(self, trust=compared(trust, given, self._votes_on, self.decoder.labeller))

    def joined_by(self, guests: Sequence[Ensemble]) -> "Parser":
        """Return a parser in which other models vote on the arcs, each with as much weight as this one."""
        relations = dict.fromkeys(relation for ensemble in (self.ensemble, *guests) for relation in ensemble.relations)
        return replace(self, guests=guests, decoder=replace(self.decoder, relations=list(relations)))

    def steered_by(self, language: Language) -> "Parser":
        """Return a parser that goes by this language in place of any other. `learning.with_language` does more."""
        guests = [replace(guest, language=language) for guest in self.guests]
        return replace(self, ensemble=replace(self.ensemble, language=language), guests=guests)

    @cached_property
    def _steering(self) -> Steering:
        return Steering(self.language, self.decoder.relations, self.decoder.root_relation, self.is_starter)

    @cached_property
    def _tag_decoder(self) -> TagDecoder:
        return TagDecoder(self.ensemble.vocabularies.items, self.decoder.constraints)

    def _trust_among(self, given: list[Sentence], confirmed: list[Sentence]) -> Trust | None:
        """Return the trust in the advice on these sentences, or None if there is none to read."""
        if not (self.trust and (advised := list(filter(has_advice, given)))):
            return None
        counted = self.ensemble.knowledge.examples.arcs() if self.ensemble.knowledge else 0
        trust = replace(self.trust, known_arcs=max(self.trust.known_arcs, counted)).taught_by(confirmed)
        return compared(trust, advised, self._votes_on, self.decoder.labeller)

    def _votes_on(self, sentences: list[Sentence]) -> Iterator[tuple[int, Votes]]:
        return ((index, choice.votes) for index, choice in self.decide(sentences))

    def _analyse(self, sentences: list[Sentence], trust: Trust | None = None) -> Iterator[tuple[int, _Analysis]]:
        crossing = [index for index, each in enumerate(sentences) if asks_to_cross(each, trust)] if trust else []
        yield from self._in_batches(sentences, sorted(set(range(len(sentences))).difference(crossing)), trust)
        if crossing:
            unbound = replace(self, decoder=replace(self.decoder, decoder="chu-liu-edmonds"))
            yield from unbound._in_batches(sentences, crossing, trust)

    def _in_batches(
        self, sentences: list[Sentence], chosen: list[int], trust: Trust | None
    ) -> Iterator[tuple[int, _Analysis]]:
        for places in _batches([sentences[index] for index in chosen]):
            indices = [chosen[place] for place in places]
            with one_blas_thread():
                analyses = self._analyse_batch([sentences[index] for index in indices], trust)
            yield from zip(indices, analyses, strict=True)

    def _analyse_batch(self, sentences: list[Sentence], trust: Trust | None) -> list[_Analysis]:
        # The networks read the guesses from glosses as hints, and the columns take only the given values for given.
        hinted = list(map(self._with_guesses, sentences))
        passes = self.ensemble.read(hinted)
        tagging = Tagging(self._tag_decoder, Columns.of(sentences))
        filled = self._filled_columns
        from_glosses = Columns.of(hinted).tags
        tagging.columns.tags["upos"] = from_glosses["upos"]

        def fill(*columns: TagColumn) -> None:
            for column in columns:
                if column in filled and (gaps := tagging.columns.gaps(column)):
                    tagging.fill(column, gaps, predict_tags(passes, self.ensemble.voting, column, np.array(gaps)))

        fill("upos", "xpos", "feats")
        votes = self._with_guests(self.ensemble.predict(sentences, tagging.columns, passes), sentences, tagging.columns)
        votes = self._with_habits(votes, sentences, tagging.columns)
        weighed = self._weighed(votes, sentences, tagging, trust) if trust else [None] * len(sentences)
        votes = [advised.votes if advised else ballot for advised, ballot in zip(weighed, votes, strict=True)]
        choices = self._steered_choices(votes, sentences, tagging)
        # These depend on UPOS, which the rules may have changed.
        fill("feats")
        tags = tagging.columns.tags
        tags["feats"] = list(map(features_over, from_glosses["feats"], tags["feats"]))
        if "lemma" in filled:
            self._fill_lemmas(tagging.columns, passes, from_glosses["lemma"])
        else:
            tags["lemma"] = from_glosses["lemma"]
        return list(map(_Analysis, [tagging.columns[span] for span in spans_of(sentences)], choices, weighed))

    @cached_property
    def _filled_columns(self) -> list[TagColumn]:
        return [name for name in self.ensemble.spec.filled_columns() if name in self.ensemble.vocabularies.items]

    def _with_guesses(self, sentence: Sentence) -> Sentence:
        """Return the sentence with the guesses from its glosses in its gaps.

        A model that has learned a treebank's own features knows them better than Leipzig's table does. So it takes the
        table's only for text that was imported from its glosses, or where the linguist has extended the table.
        """
        takes_features = "feats" not in self._filled_columns or self.language.features or sentence.comment(BASE)
        return with_guesses_in_gaps(sentence, self.language, Guess._fields if takes_features else ["upos"])

    def _weighed(
        self, votes: list[Votes], sentences: list[Sentence], tagging: Tagging, trust: Trust
    ) -> list[Weighed | None]:
        """Weigh each sentence's advice. Tags were guessed without it, so they give way to the relations it wins."""
        weighed: list[Weighed | None] = []
        for ballot, sentence, span in zip(votes, sentences, spans_of(sentences), strict=True):
            advised = Advised(sentence, ballot, self.decoder.labeller).weighed(trust) if has_advice(sentence) else None
            if advised and self.decoder.rules:
                for place, relation in advised.won_relations.items():
                    tagging.suit(span.start + place, relation)
            weighed.append(advised)
        return weighed

    def _steered_choices(self, votes: list[Votes], sentences: list[Sentence], tagging: Tagging) -> list[ArcChoice]:
        """Choose the trees, after the language's statements have had their say."""
        if not (self.language.order or self.language.glosses):
            return self.decoder.choose(votes, sentences, tagging)
        words = [sentence.words for sentence in sentences]
        usual = [[usage.deprel for usage in self.language.usages(sentence)] for sentence in sentences]
        choices = self.decoder.choose(self._steering.steered(votes, words, usual), sentences, tagging)
        return list(map(self._steering.with_subtypes, choices, words, usual))

    def _with_guests(self, host: list[Votes], sentences: list[Sentence], columns: Columns) -> list[Votes]:
        if not self.guests:
            return host
        ballots = [(self.ensemble, host), *((guest, guest.predict(sentences, columns)) for guest in self.guests)]
        return [
            mean_votes([ensemble.renamed(votes[row], self.decoder.relations) for ensemble, votes in ballots])
            for row in range(len(sentences))
        ]

    def _with_habits(self, votes: list[Votes], sentences: list[Sentence], columns: Columns) -> list[Votes]:
        if not (self.habits.relations and self.decoder.relations):
            return votes
        voted = {relation for ensemble in (self.ensemble, *self.guests) for relation in ensemble.relations}
        tagged = [self.ensemble.respelled(Sentence(columns[span].tagged())) for span in spans_of(sentences)]
        return with_habits(votes, tagged, self.habits, self.decoder.relations, len(voted))

    def _fill_lemmas(self, columns: Columns, passes: Passes, stems: list[str | None]) -> None:
        """Fill in the missing lemmas: from the tables, or else with the glosses' stems, or else by the networks."""
        forms = [word.form for word in columns.given]
        tags = columns.tags
        rows = zip(tags["lemma"], forms, tags["upos"], stems, strict=True)
        tags["lemma"] = [lemma or self.lemmatizer.listed(form, upos) or stem for lemma, form, upos, stem in rows]
        if gaps := columns.gaps("lemma"):
            shares = predict_tags(passes, self.ensemble.voting, "lemma", np.array(gaps))
            columns.fill("lemma", gaps, self.lemmatizer.guesses([(forms[n], tags["upos"][n]) for n in gaps], shares))


def _batches(sentences: list[Sentence]) -> list[list[int]]:
    """Group the sentences' indices into batches of like length, the shortest first."""
    lengths = [len(sentence.words) for sentence in sentences]
    return group_by_length([n * max(1, n / _LONG_SENTENCE) for n in lengths], _BATCH_WORDS)
