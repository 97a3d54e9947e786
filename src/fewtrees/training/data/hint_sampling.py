"""Which hints a network is shown in training. It must do without any of them, and bear with gaps and mistakes."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Annotated, get_args

from msgspec import Meta

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.encoder.states import EncodedWord
from fewtrees.features.forms import fold
from fewtrees.features.glosses import gloss_of
from fewtrees.features.hints import HINT_ITEMS, Hint, Hints, WordList, count_tags, given_tags
from fewtrees.features.lexicon import Lexicon
from fewtrees.features.translation import translation_hint
from fewtrees.training.data.made_up_glosses import Gloss, Glosser, GlossStock, example_glosses, real_gloss
from fewtrees.utils.settings import Count, Positive, Settings, Share

# The chance that given tags come with their features.
_WITH_FEATURES = 0.4


class HintSettings(Settings, frozen=True):
    """`shown` weighs the sets of hints that a sentence may be shown, each named as in "given gloss"."""

    shown: Annotated[tuple[tuple[str, Positive], ...], Meta(min_length=1)] = (("gloss listed", 1.0),)
    # The chance that a sentence has its tags, or its glosses, for only some of its words.
    gaps: Share = 0.0
    # The chance that a given tag is replaced by another word's.
    wrong_tags: Share = 0.0
    # Make up glosses for a language that has none, and with this chance for one that has.
    made_up_glosses: Share = 0.0
    # Imitate a linguist's list of the commonest forms, of one of these lengths. With none, every form is listed.
    list_sizes: tuple[Count, ...] = ()
    # The share of the sentences that an encoder reads in cipher, as if it did not know their language.
    scrambled: Share = 0.0

    def __post_init__(self) -> None:
        if strays := {name for names, _ in self.shown for name in names.split()} - set(get_args(Hint)):
            raise ValueError(f"'{min(strays)}' is no hint")


@dataclass(frozen=True)
class Style:
    """What one imagined linguist supplies. A coverage is the share of the words that have that hint."""

    shown: frozenset[str]
    tag_coverage: float
    has_features: bool
    gloss_coverage: float
    translation_coverage: float
    # None where the treebank's real glosses are shown.
    glosser: Glosser | None
    # None where the list has every form, with all its tags.
    list_size: int | None
    lists_one_tag: bool
    lists_punctuation: bool

    def gloss(self, word: Word, sentence: Sentence) -> Gloss:
        if "gloss" not in self.shown:
            return Gloss("")
        return self.glosser.gloss(word, sentence) if self.glosser else real_gloss(word)


def language_of(sentence: Sentence) -> str | None:
    """Return the comment that tells languages apart, where trees of many train one model."""
    return sentence.comment("language")


def collect_hint_items(
    sentences: list[Sentence], min_counts: Mapping[Hint, int], settings: HintSettings
) -> dict[str, list[str]]:
    """Return the vocabulary of each hint: the items that these sentences show at least so often."""
    words = [word for sentence in sentences for word in sentence.words]
    tags = sorted({word.upos for word in words if word.upos})
    sources = {
        "given": Counter(given_tags(word.upos, word.feats) for word in words),
        "gloss": Counter(map(gloss_of, words)),
        "listed": Counter(dict.fromkeys([*tags, " ".join(tags)], len(words))),
        "translation": Counter(map(translation_hint, words)),
    }
    if settings.made_up_glosses:
        sources["gloss"].update(dict.fromkeys(example_glosses(words), len(words)))
    items: dict[str, list[str]] = {}
    for hint, min_count in min_counts.items():
        counts: Counter[str] = Counter()
        for source, count in sources[hint].items():
            counts.update(dict.fromkeys(HINT_ITEMS[hint](source), count))
        items[hint] = [item for item, count in counts.most_common() if count >= min_count]
    return items


class HintSampler:
    """Gives training sentences their hints. Listed tags come from `sentences` alone, so no held-out tag leaks in."""

    def __init__(
        self,
        sentences: list[Sentence],
        settings: HintSettings,
        lexicon: Lexicon,
        hints: Container[str],
        lists_trees: bool = True,
    ):
        """`hints` are those that the network reads. Without `lists_trees`, only the lexicon lists tags."""
        self._settings = settings
        self._shown = [frozenset(name for name in names.split() if name in hints) for names, _ in settings.shown]
        self._word_list = WordList(lexicon, {})
        by_language: dict[str | None, list[Sentence]] = defaultdict(list)
        for sentence in sentences:
            by_language[language_of(sentence)].append(sentence)
        self._tags = {language: count_tags(trees) for language, trees in by_language.items() if lists_trees}
        self._ranks = {
            language: {form: rank for rank, form in enumerate(sorted(tags, key=lambda form: -tags[form].total()))}
            for language, tags in self._tags.items()
        }
        self._glossed_languages = {language for language, trees in by_language.items() if _is_glossed(trees)}
        self._vouched = cache(self._find_vouched)
        self._words = [word for sentence in sentences for word in sentence.words]
        self._gloss_stock = GlossStock(self._words if settings.made_up_glosses else ())

    def in_any_style(self, sentences: Iterable[Sentence], random: Random, are_own: bool = True) -> list[Sentence]:
        """Return each sentence with the hints of a style that is drawn for it alone."""
        return [self.hinted(s, self.draw_style(language_of(s), random), random, are_own) for s in sentences]

    def draw_style(self, language: str | None, random: Random) -> Style:
        settings = self._settings

        def coverage() -> float:
            return random.random() if random.random() < settings.gaps else 1.0

        [shown] = random.choices(self._shown, [weight for _, weight in settings.shown])
        keeps_glosses = language in self._glossed_languages and random.random() >= settings.made_up_glosses
        return Style(
            shown=shown,
            tag_coverage=coverage(),
            has_features=random.random() < _WITH_FEATURES,
            gloss_coverage=coverage(),
            translation_coverage=random.choice((0, 0.5, 1, 1)),
            glosser=Glosser(self._gloss_stock, random) if settings.made_up_glosses and not keeps_glosses else None,
            list_size=random.choice(settings.list_sizes) if settings.list_sizes else None,
            lists_one_tag=bool(settings.list_sizes) and random.random() < 2 / 3,
            lists_punctuation=not settings.list_sizes or random.random() < 0.5,
        )

    def hinted(self, sentence: Sentence, style: Style, random: Random, is_own: bool = True) -> Sentence:
        """Return a copy whose words carry the hints to show. One that `is_own` is made of this sampler's words."""
        language = language_of(sentence)
        words: list[Word] = []
        for word in sentence.words:
            given = self._given(word, style, random) if "given" in style.shown else ""
            gloss = style.gloss(word, sentence) if random.random() < style.gloss_coverage else Gloss("")
            listed = self._listed(word, language, style, is_own) if "listed" in style.shown else ""
            is_linked = gloss.text and random.random() < style.translation_coverage
            hints = Hints(given, gloss.text, listed, translation_hint(word) if is_linked else "")
            columns = word.id, word.form, word.lemma, word.upos, word.xpos, word.feats, word.head, word.deprel
            states, origin = getattr(word, "states", None), getattr(word, "origin", 0)
            words.append(EncodedWord(*columns, states=states, gloss_states=gloss.states, hints=hints, origin=origin))
        return Sentence(words)

    def _given(self, word: Word, style: Style, random: Random) -> str:
        if random.random() >= style.tag_coverage:
            return ""
        tagged = random.choice(self._words) if random.random() < self._settings.wrong_tags else word
        return given_tags(tagged.upos, tagged.feats if style.has_features else None)

    def _listed(self, word: Word, language: str | None, style: Style, is_own: bool) -> str:
        rank = self._ranks.get(language, {}).get(fold(word.form))
        is_listed = rank is not None and (style.list_size is None or rank < style.list_size)
        if not is_listed or (word.upos == "PUNCT" and not style.lists_punctuation):
            return self._word_list.listed(word, ())
        tags = self._vouched(language, word.form, word.upos if is_own else None)
        return self._word_list.listed(word, tags[:1] if style.lists_one_tag else tags)

    def _find_vouched(self, language: str | None, form: str, tag_here: str | None) -> list[str]:
        """Return the tags that the form has elsewhere. With its tag here, a list would look better than it is."""
        counts = self._tags[language][fold(form)]
        return [tag for tag, times in counts.most_common() if tag != tag_here or times > 1]


def _is_glossed(sentences: list[Sentence]) -> bool:
    glosses = [gloss_of(word) for sentence in sentences for word in sentence.words]
    return 3 * sum(map(bool, glosses)) > len(glosses)
