"""Learning with no training: a parser that reads counts takes in a corpus, confirmed trees and stated word order.

Each function returns a new parser, and is quick, because it only counts.
"""

import pickle
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from itertools import starmap
from operator import attrgetter
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from fewtrees.corpus.drafts import drafted_fields, forget_unchecked
from fewtrees.corpus.sentence import MAX_WORDS, Sentence, Word, copied, has_all_heads, is_bare, stretches
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import warn
from fewtrees.features.counts.corpus import NO_TAG, SAMPLE_WORDS, Corpus, CorpusSample
from fewtrees.features.counts.examples import TAG_NUMBERS, ExampleCounts, fingerprint
from fewtrees.features.counts.knowledge import Knowledge, Side
from fewtrees.language.statements import Language
from fewtrees.model.calibration import fitted_by_hint
from fewtrees.model.drafting import given_part
from fewtrees.model.parser import Parser
from fewtrees.model.seen import wording
from fewtrees.ud.inventory import universal

# An encoder reads slowly, so it is given a smaller sample of the corpus.
_ENCODER_SAMPLE_WORDS = 5000
# Training shows a starter at most about this many words of examples.
_DRAFTED_WORDS = 4000
# The confidences are fitted on at most this many words of the examples.
_CALIBRATION_WORDS = 1500
_SPOOLED_WORDS = 5000
# Tuples are pickled several times faster than objects are.
_WORD_VALUES = attrgetter(*(field.name for field in fields(Word)))
_BESIDES_WORDS = attrgetter(*(field.name for field in fields(Sentence)[1:]))


def confirmed_part(sentence: Sentence) -> Sentence | None:
    """Return the sentence with only what a person has confirmed, or None if there is nothing to learn from."""
    confirmed = copied(sentence) if drafted_fields(sentence) else sentence
    forget_unchecked(confirmed)
    words = confirmed.words
    if all(map(is_bare, words)) or len(words) > MAX_WORDS or tree_fault([word.head for word in words]):
        return None
    return confirmed


def with_examples(parser: Parser, examples: Sequence[Sentence]) -> Parser:
    """Return a parser that has also read these confirmed parts. One that training has counted is not counted again."""
    return with_changes(parser, uncounted(parser, examples), ())


def uncounted(parser: Parser, examples: Sequence[Sentence]) -> list[Sentence]:
    """Return those of these confirmed parts that the parser's training has not counted."""
    counted = _knowledge(parser).trained_on
    if not counted:
        return list(examples)
    pairs = zip(examples, _respelled(parser, examples), strict=True)
    return [example for example, respelled in pairs if fingerprint(respelled) not in counted]


def with_changes(parser: Parser, added: Sequence[Sentence], removed: Sequence[Sentence]) -> Parser:
    """Return a parser whose examples have changed. Those in `removed` must be ones that it has read."""
    added, removed = _respelled(parser, added), _respelled(parser, removed)
    knowledge = _knowledge(parser)
    examples = knowledge.examples.changed(added, removed)
    # The examples lend their tags to the corpus.
    corpus = parser.corpus.counted(examples) if parser.corpus else knowledge.corpus
    parser = _knowing(parser, replace(knowledge, examples=examples, corpus=corpus))
    if parser.is_starter and parser.usual_calibrator:
        parser = replace(parser, calibrator=parser.usual_calibrator.for_examples(examples.arcs()))
    habits = parser.habits.changed(added, removed)
    relations = [*parser.decoder.relations, *habits.new_subtypes(parser.decoder.relations)]
    return replace(parser, habits=habits, decoder=replace(parser.decoder, relations=relations))


def leaving_out(parser: Parser, examples: Sequence[Sentence]) -> Parser:
    """Return a parser in which each of these examples, which it has read, sees all the others but not itself."""
    examples, knowledge = _respelled(parser, examples), _knowledge(parser)
    parser = _knowing(parser, replace(knowledge, examples=knowledge.examples.leaving_out(examples)))
    return replace(parser, habits=parser.habits.leaving_out(examples))


def with_order(parser: Parser, order: Mapping[str, Side]) -> Parser:
    """Return a parser that has been told on which side of their heads these relations usually stand."""
    return _knowing(parser, replace(_knowledge(parser), order=order))


def with_language(parser: Parser, language: Language) -> Parser:
    """Return any parser as it goes by this language. The glosses of examples that it has read are not read again."""
    stated = {universal(usage.deprel) for usage in language.glosses.values() if usage.deprel}
    if language.source and (unknown := sorted(stated.difference(parser.decoder.relations))):
        cause = f"the model has never seen {', '.join(unknown)}, so it cannot draft what [glosses] says"
        warn(f"{cause}. Confirm some such arcs and train it again, or use the starter.", language.source)
    parser = parser.steered_by(language)
    return with_order(parser, language.order) if parser.learns_at_once else parser


def with_corpus(parser: Parser, corpus: Corpus | None) -> Parser:
    """Return a parser that has counted this corpus, in place of any other."""
    knowledge = _knowledge(parser)
    counts = corpus.counted(knowledge.examples) if corpus else None
    return replace(_knowing(parser, replace(knowledge, corpus=counts)), corpus=corpus)


def read_corpus(parser: Parser, sentences: Iterable[Sentence], keep: Collection[str]) -> Corpus | None:
    """Sample the sentences, with the tags that `keep` keeps.

    Where they give the parser a clue, it guesses their missing tags, and makes first drafts of some.
    """
    has_encoder = parser.ensemble.encoder is not None
    sample = CorpusSample(words=_ENCODER_SAMPLE_WORDS if has_encoder else SAMPLE_WORDS)
    for sentence in sentences:
        sample.add(given_part(sentence, keep))
    chosen = _respelled(parser, sample.sentences())
    if not chosen:
        return None
    corpus = Corpus.of(chosen)
    has_clue = [has_encoder or parser.main_hint(sentence) is not None for sentence in chosen]
    untagged = np.unique(corpus.sentence_numbers[corpus.tags == NO_TAG]).tolist()
    guessable = [number for number in untagged if has_clue[number]]
    # The tagger reads no counts here, so the corpus stays the same whatever is confirmed later.
    tags = _knowing(parser, Knowledge()).tag([chosen[number] for number in guessable])
    guesses = corpus.guesses.copy()
    guesses[np.isin(corpus.sentence_numbers, guessable)] = [TAG_NUMBERS.get(tag, NO_TAG) for tag in tags]
    corpus = replace(corpus, guesses=guesses)
    if not _knowledge(parser).needs_drafts:
        return corpus
    clued = [sentence for number, sentence in enumerate(chosen) if has_clue[number]]
    drafter = _knowing(parser, Knowledge(corpus=corpus.counted(ExampleCounts()), order=_knowledge(parser).order))
    drafts = drafter.trees(next(stretches(clued, _DRAFTED_WORDS), []))
    return replace(corpus, drafts=ExampleCounts.leave_one_out(drafts) if drafts else None)


def calibrated(parser: Parser, examples: Sequence[Sentence], among: Sequence[Sentence] | None = None) -> Parser:
    """Return a starter whose confidences are fitted to its examples, each of them parsed without its own counts.

    `among` names the trees to fit to, if not all. Partial ones are not used, as their arcs were chosen for being hard.
    """
    chosen = examples if among is None else among
    whole = list(filter(has_all_heads, chosen))
    if not (whole and parser.is_starter and parser.usual_calibrator):
        return parser
    trees = CorpusSample(whole, _CALIBRATION_WORDS).sentences()
    usual = parser.usual_calibrator.for_examples(_knowledge(parser).examples.arcs())
    wordings = set(map(wording, trees))
    copies = [example for example in examples if wording(example) in wordings]
    return replace(parser, calibrator=fitted_by_hint(leaving_out(parser, copies), trees, usual))


def read_twice(sentences: Iterable[Sentence]) -> tuple[Iterator[Sentence], Iterator[Sentence]]:
    """Return two passes over a stream. The first keeps it in a temporary file, and must end before the second."""
    spool = TemporaryFile()  # noqa: SIM115  (The second pass closes it.)

    def first() -> Iterator[Sentence]:
        for stretch in stretches(sentences, _SPOOLED_WORDS):
            pickle.dump([(list(map(_WORD_VALUES, each.words)), _BESIDES_WORDS(each)) for each in stretch], spool)
            yield from stretch

    return first(), _unspooled(spool)


def _unspooled(spool: IO[bytes]) -> Iterator[Sentence]:
    with spool:
        end = spool.tell()
        spool.seek(0)
        while spool.tell() < end:
            for words, others in pickle.load(spool):
                yield Sentence(list(starmap(Word, words)), *others)


def _knowledge(parser: Parser) -> Knowledge:
    assert parser.ensemble.knowledge, "Only a parser that learns at once can be given counts."
    return parser.ensemble.knowledge


def _knowing(parser: Parser, knowledge: Knowledge) -> Parser:
    return replace(parser, ensemble=replace(parser.ensemble, knowledge=knowledge))


def _respelled(parser: Parser, sentences: Iterable[Sentence]) -> list[Sentence]:
    """Return the sentences as the networks will see them, so that their words have the same keys."""
    return list(map(parser.ensemble.respelled, sentences))
