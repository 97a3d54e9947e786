"""Which hints a network is shown in training. It must do without any of them, and bear with gaps and mistakes."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache
from random import Random
from typing import Annotated, get_args

from msgspec import Meta
from torch import Tensor

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.batch import EncodedWord
from fewtrees.features.forms import fold
from fewtrees.features.glosses import gloss_of
from fewtrees.features.hints import HINT_ITEMS, Hint, Hints, WordList, count_tags, given_tags
from fewtrees.features.lexicon import Lexicon
from fewtrees.training.data.made_up_glosses import GlossMaker, example_glosses
from fewtrees.utils.settings import Count, Positive, Settings, Share


class HintSettings(Settings, frozen=True):
    """`shown` weighs the sets of hints that a sentence may be shown, each named as in "given gloss"."""

    shown: Annotated[tuple[tuple[str, Positive], ...], Meta(min_length=1)] = (("gloss listed", 1.0),)
    # The chance that a sentence has its tags, or its glosses, for only some of its words.
    gaps: Share = 0.0
    # The chance that a given tag is replaced by another word's.
    wrong_tags: Share = 0.0
    # Make up glosses for a sentence that has none, and with this chance for one that has.
    made_up_glosses: Share = 0.0
    # Imitate a linguist's list of the commonest forms, of one of these lengths. With none, every form is listed.
    list_sizes: tuple[Count, ...] = ()
    # The share of the sentences that an encoder reads in cipher, as if it did not know their language.
    scrambled: Share = 0.0

    def __post_init__(self) -> None:
        if strays := {name for names, _ in self.shown for name in names.split()} - set(get_args(Hint)):
            raise ValueError(f"'{min(strays)}' is no hint")


def language_of(sentence: Sentence) -> str | None:
    """Where trees of many languages train one model, a comment tells them apart."""
    return sentence.comment("language")


def collect_hint_items(
    sentences: list[Sentence], min_counts: Mapping[Hint, int], settings: HintSettings
) -> dict[str, list[str]]:
    words = [word for sentence in sentences for word in sentence.words]
    tags = sorted({word.upos for word in words if word.upos})
    sources = {
        "given": Counter(given_tags(word.upos, word.feats) for word in words),
        "gloss": Counter(map(gloss_of, words)),
        "listed": Counter(dict.fromkeys([*tags, " ".join(tags)], len(words))),
    }
    sources["gloss"].update(dict.fromkeys(example_glosses(words) if settings.made_up_glosses else (), len(words)))
    items: dict[str, list[str]] = {}
    for hint, min_count in min_counts.items():
        counts: Counter[str] = Counter()
        for source, count in sources[hint].items():
            counts.update(dict.fromkeys(HINT_ITEMS[hint](source), count))
        items[hint] = [item for item, count in counts.most_common() if count >= min_count]
    return items


class HintSampler:
    """A word's listed tags come from these sentences alone, so held-out ones cannot leak in."""

    def __init__(self, sentences: list[Sentence], settings: HintSettings, lexicon: Lexicon, hints: Container[str]):
        """`hints` are those that the network reads."""
        self._shown = [[name for name in names.split() if name in hints] for names, _ in settings.shown]
        self._settings, self._word_list = settings, WordList(lexicon, {})
        by_language: dict[str | None, list[Sentence]] = defaultdict(list)
        for sentence in sentences:
            by_language[language_of(sentence)].append(sentence)
        self._tags = {language: count_tags(own) for language, own in by_language.items()}
        self._ranks = {
            language: {form: rank for rank, form in enumerate(sorted(tags, key=lambda form: -tags[form].total()))}
            for language, tags in self._tags.items()
        }
        self._vouched = cache(self._find_vouched)
        self._words = [word for sentence in sentences for word in sentence.words]
        self._gloss_maker = GlossMaker(self._words if settings.made_up_glosses else ())

    def hinted(self, sentences: Iterable[Sentence], random: Random, are_own: bool = True) -> Iterator[Sentence]:
        """Copies whose words carry the hints to show. Sentences that `are_own` are made of this sampler's words."""
        weights = [weight for _, weight in self._settings.shown]
        for sentence in sentences:
            shown, words = random.choices(self._shown, weights)[0], sentence.words
            blank = [""] * len(words)
            given = self._given(words, random) if "given" in shown else blank
            glosses = self._glosses(words, random) if "gloss" in shown else [("", None)] * len(words)
            listed = self._listed(sentence, are_own, random) if "listed" in shown else blank
            yield Sentence(list(map(_hinted, words, given, glosses, listed)))

    def _coverage(self, random: Random) -> float:
        return random.random() if random.random() < self._settings.gaps else 1.0

    def _given(self, words: list[Word], random: Random) -> list[str]:
        coverage, has_feats, given = self._coverage(random), random.random() < 0.4, []
        for word in words:
            tagged = random.choice(self._words) if random.random() < self._settings.wrong_tags else word
            given.append(given_tags(tagged.upos, tagged.feats if has_feats else None) * (random.random() < coverage))
        return given

    def _glosses(self, words: list[Word], random: Random) -> list[tuple[str, Tensor | None]]:
        glosses = [(gloss_of(word), getattr(word, "gloss_states", None)) for word in words]
        chance, coverage, detail = self._settings.made_up_glosses, self._coverage(random), random.random()
        if chance and (2 * sum(bool(gloss) for gloss, _ in glosses) < len(words) or random.random() < chance):
            glosses = [self._gloss_maker.gloss(word, detail, random) for word in words]
        return [gloss if random.random() < coverage else ("", None) for gloss in glosses]

    def _listed(self, sentence: Sentence, is_own: bool, random: Random) -> list[str]:
        language, sizes = language_of(sentence), self._settings.list_sizes
        ranks = self._ranks.get(language, {})
        size = random.choice(sizes) if sizes else len(ranks)
        # Many lists give each form one tag, and some leave punctuation out.
        count, has_punctuation = (random.choice((1, 1, None)), random.random() < 0.5) if sizes else (None, True)
        listed = []
        for word in sentence.words:
            is_listed = ranks.get(fold(word.form), size) < size and (has_punctuation or word.upos != "PUNCT")
            known = self._vouched(language, word.form, word.upos if is_own else None) if is_listed else []
            listed.append(self._word_list.listed(word, known[:count]))
        return listed

    def _find_vouched(self, language: str | None, form: str, own: str | None) -> list[str]:
        """A word must not vouch for its `own` tag, or the list would look better than it is on new text."""
        return [tag for tag, times in self._tags[language][fold(form)].most_common() if times > (tag == own)]


def _hinted(word: Word, given: str, gloss: tuple[str, Tensor | None], listed: str) -> Word:
    columns = word.id, word.form, word.lemma, word.upos, word.xpos, word.feats, word.head, word.deprel
    hints = Hints(given, gloss[0], listed)
    return EncodedWord(*columns, states=getattr(word, "states", None), gloss_states=gloss[1], hints=hints)
