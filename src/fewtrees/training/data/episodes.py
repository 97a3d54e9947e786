"""Episodes, which teach a starter to read: each imitates a linguist with some text and a few confirmed trees."""

import math
from collections import defaultdict
from dataclasses import replace
from random import Random

import numpy as np

from fewtrees.corpus.sentence import Sentence, Word, count_words, stretches
from fewtrees.features.batch import shown_hints
from fewtrees.features.counts.corpus import NO_TAG, Corpus
from fewtrees.features.counts.examples import TAG_NUMBERS, ExampleCounts
from fewtrees.features.counts.knowledge import STATED_RELATIONS, Knowledge, Side
from fewtrees.training.data.augmentation import without_final_punctuation
from fewtrees.training.data.hint_sampling import HintSampler, Style, language_of
from fewtrees.training.data.reordering import Reordering, WordOrder, word_order
from fewtrees.ud.inventory import RELATIONS
from fewtrees.utils.settings import Count, NonNegative, Settings, Share

# The words of one language that are drawn at a time, and the share of them that its episodes parse.
_TEXT_WORDS = 5000
_PARSED_SHARE = 0.4
_LEAST_PARSED_WORDS, _MOST_PARSED_WORDS = 300, 900
# A linguist states the side of a relation that stands there at least this often.
_CLEAR_ORDER = 0.7


class EpisodeSettings(Settings, frozen=True):
    """An epoch parses about `words` words, in episodes. The shares are the chances that an episode has each trait."""

    words: Count
    # The number of confirmed trees is drawn evenly on a logarithmic scale, up to this.
    most_examples: Count
    no_examples: Share
    partial_examples: Share
    # Further sentences have confirmed tags and no arcs, as in a review of a tagged text.
    tagged_examples: Share
    no_corpus: Share
    small_corpus: Share
    stated_order: Share
    reordered: Share
    no_final_punctuation: Share
    # The linguist has habits of annotation that only the examples can show. These begin once the usual ones are known.
    odd_habits: Share
    odd_habits_from_epoch: NonNegative


class EpisodeSampler:
    """Draws episodes from the whole trees of many languages, which a `# language` comment tells apart."""

    def __init__(self, sentences: list[Sentence], settings: EpisodeSettings, hints: HintSampler, has_encoder: bool):
        self._settings = settings
        self._hints = hints
        self._has_encoder = has_encoder
        by_language: dict[str | None, list[Sentence]] = defaultdict(list)
        for sentence in sentences:
            by_language[language_of(sentence)].append(sentence)
        self._treebanks = list(by_language.values())
        self._orders = list(map(word_order, self._treebanks))
        self._weights = [math.sqrt(count_words(trees)) for trees in self._treebanks]

    def epoch(self, number: int, chance: np.random.Generator) -> list[Sentence]:
        """Return the sentences to parse, each with its episode's hints and counts."""
        random = Random(int(chance.integers(2**63)))
        may_be_odd = number >= self._settings.odd_habits_from_epoch
        parsed: list[Sentence] = []
        while count_words(parsed) < self._settings.words:
            text = self._draw_text(random)
            corpus, order = Corpus.of(text), word_order(text)
            in_this_text: list[Sentence] = []
            while count_words(in_this_text) < _PARSED_SHARE * len(corpus.tags):
                in_this_text += self._episode(text, corpus, order, may_be_odd, random)
            parsed += in_this_text
        return parsed

    def _draw_text(self, random: Random) -> list[Sentence]:
        [number] = random.choices(range(len(self._treebanks)), self._weights)
        trees = self._treebanks[number]
        text = next(stretches(random.sample(trees, len(trees)), _TEXT_WORDS))
        if random.random() < self._settings.no_final_punctuation:
            text = [Sentence(without_final_punctuation(tree).words, tree.comments) for tree in text]
        if random.random() < self._settings.reordered:
            reordering = Reordering.draw(self._orders[number], self._orders, random)
            text = [reordering.apply(tree, random) for tree in text]
        return text

    def _episode(
        self, text: list[Sentence], corpus: Corpus, order: WordOrder, may_be_odd: bool, random: Random
    ) -> list[Sentence]:
        """Return one episode's sentences. The examples are among them, each without its own counts."""
        settings = self._settings
        style = self._hints.draw_style(language_of(text[0]), random)
        trees = random.sample(text, len(text))
        count = 0 if random.random() < settings.no_examples else round(settings.most_examples ** random.random() ** 0.7)
        words = min(max(count_words(trees[:count]), _LEAST_PARSED_WORDS), _MOST_PARSED_WORDS)
        if may_be_odd and count > 1 and random.random() < settings.odd_habits:
            used = trees[: max(count, len(next(stretches(trees, words))))]
            trees = _with_odd_habits(used, [word for tree in trees[:count] for word in tree.words], random)
        parsed = [self._hints.hinted(tree, style, random) for tree in next(stretches(trees, words))]
        arc_share = random.uniform(0.2, 1) if random.random() < settings.partial_examples else 1
        confirmed = [_confirmed(tree, style, arc_share, random) for tree in trees[:count]]
        if "given" in style.shown and random.random() < settings.tagged_examples:
            confirmed += [_confirmed(tree, style, 0, random) for tree in trees[count : count + random.randrange(200)]]
        examples = ExampleCounts.leave_one_out(confirmed)
        corpus_counts = None
        if random.random() >= settings.no_corpus:
            corpus_counts = self._as_given(corpus, style, random).counted(examples)
        stated = _stated(order, random) if random.random() < settings.stated_order else {}
        return Knowledge(examples, corpus_counts, stated).counted(parsed, shown_hints(parsed))

    def _as_given(self, corpus: Corpus, style: Style, random: Random) -> Corpus:
        """Return the corpus with the tags that this style shows, and with imitated guesses for the others."""
        chance = np.random.default_rng(random.getrandbits(32))
        coverage = style.tag_coverage if "given" in style.shown else 0
        is_given = (chance.random(len(corpus.tags)) < coverage) | (corpus.tags == TAG_NUMBERS["PUNCT"])
        guesses = corpus.guesses
        if style.shown or self._has_encoder:
            # A tagger's mistakes follow the form.
            forms = np.unique(corpus.keys[:, 0], return_inverse=True)[1]
            is_wrong = chance.random(len(forms))[forms] < chance.uniform(0.1, 0.6)
            wrong_tags = chance.permutation(corpus.tags)[forms]
            guesses = np.where(is_wrong & (wrong_tags != TAG_NUMBERS["PUNCT"]), wrong_tags, corpus.tags)
        size = len(corpus.tags)
        if random.random() < self._settings.small_corpus:
            size = min(round(10 * (size / 10) ** random.random()), size)
        return replace(corpus, tags=np.where(is_given, corpus.tags, NO_TAG), guesses=guesses).first(size)


def _with_odd_habits(trees: list[Sentence], shown: list[Word], random: Random) -> list[Sentence]:
    """Return the trees with another relation for a few kinds of word, each like one of the words `shown`."""
    labelled = [word for word in shown if word.deprel not in ("root", "punct")]
    habits: dict[tuple[str | None, str | None], str] = {}
    for word in random.sample(labelled, min(random.randint(1, 4), len(labelled))):
        kind = word.form.lower() if random.random() < 0.4 else word.upos
        habits[kind, word.deprel] = random.choice(sorted(RELATIONS - {"root", "punct"}))

    def relabelled(word: Word) -> Word:
        relation = habits.get((word.form.lower(), word.deprel)) or habits.get((word.upos, word.deprel))
        return replace(word, deprel=relation) if relation else word

    return [Sentence(list(map(relabelled, tree.words)), tree.comments) for tree in trees]


def _confirmed(tree: Sentence, style: Style, arc_share: float, random: Random) -> Sentence:
    """Return the tree as a linguist would have it: with this style's glosses, and perhaps only some of its arcs."""
    words = []
    for word in tree.words:
        is_confirmed = random.random() < arc_share
        arc = (word.head, word.deprel) if is_confirmed else (None, None)
        tag = word.upos if is_confirmed or "given" in style.shown else None
        feats = word.feats if style.has_features else None
        gloss = style.gloss(word, tree).text
        words.append(Word(word.id, word.form, None, tag, None, feats, *arc, None, [f"Gloss={gloss}"] if gloss else []))
    return Sentence(words)


def _stated(order: WordOrder, random: Random) -> dict[str, Side]:
    """Return true statements on some of the relations that have a clear side."""
    coverage = random.uniform(0.2, 1)
    stated: dict[str, Side] = {}
    for relation in STATED_RELATIONS:
        before = order.get(relation, 0.5)
        if max(before, 1 - before) >= _CLEAR_ORDER and random.random() < coverage:
            stated[relation] = "before" if before > 0.5 else "after"
    return stated
