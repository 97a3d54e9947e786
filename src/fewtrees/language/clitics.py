"""Making clitics words of their own in a multiword token, and joining them to their hosts again.

A clitic that was split off keeps its sign, as in `Gloss==OBJ`. That tells its token from one that a person made.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from fewtrees.corpus import drafts
from fewtrees.corpus.advice import ADVICE, follow_advice
from fewtrees.corpus.open_drafts import checked, confirm, kept, renumbered
from fewtrees.corpus.sentence import MultiwordToken, Sentence, Word, misc_value, misc_without
from fewtrees.language.glosses import clitic_groups, gloss_by_morpheme, morphemes_of
from fewtrees.language.statements import Language

# The items of MISC that have a piece for each morpheme. MPos is there only if a clitic has a part of speech.
_DIVIDED = ("Gloss", "MGloss", "MPos", "MSeg")
# These describe the token as it is written or spoken.
_OF_THE_TOKEN = ("SpaceAfter", "SpacesAfter", "SpacesBefore", "TokenRange", "Translit", "AlignBegin", "AlignEnd")
_ZEROS = ("Ø", "ø", "∅", "0")


def with_clitics_as_stated(sentence: Sentence, language: Language) -> Sentence:
    """Return an opened sentence whose clitics are words just where the language says so, or itself if they are."""
    if sentence.empty_nodes:
        return sentence
    for token in reversed(list(sentence.tokens())):
        if isinstance(token, Word):
            old, whole = [token], token
        else:
            old = sentence.words[token.first - 1 : token.last]
            host = host_among(old)
            if host is None or any(_holds_work(word) for word in old if word is not old[host]):
                continue
            whole = joined(token, old, host)
        sizes = _stated_sizes(whole, language)
        if len(sizes) == len(old) == 1 or sizes == group_counts(old):
            continue
        host_group = language.glossary.analysis(gloss_by_morpheme(whole)).host
        new_host = next(place for place, end in enumerate(accumulate(sizes)) if end > host_group)
        sentence = _with_token(sentence, old, whole, divided(whole, sizes, new_host), new_host)
    return sentence


def host_among(words: Sequence[Word]) -> int | None:
    """Return the host's place among a token's words, or None unless all the others are clitics that were split off."""
    glosses = list(map(gloss_by_morpheme, words))
    host = next((place for place, gloss in enumerate(glosses) if not gloss.endswith("=")), len(words) - 1)
    return host if all(gloss.startswith("=") for gloss in glosses[host + 1 :]) else None


def group_counts(words: Sequence[Word]) -> list[int]:
    """Return how many hosts and clitics each word holds."""
    return [len(clitic_groups(gloss_by_morpheme(word))) for word in words]


def joined(token: MultiwordToken, words: Sequence[Word], host: int) -> Word:
    """Return the one word that a token's words were split from. It has the host's tags."""
    items = {}
    for name in _DIVIDED:
        values = [misc_value(word.misc, name) for word in words]
        if all(values):
            items[name] = "".join(filter(None, values))
    # A gloss of the whole word, such as "dogs", stays with the host, and the clitics have their morphemes' glosses.
    host_gloss = misc_value(words[host].misc, "Gloss")
    if host_gloss and "MGloss" in items and host_gloss != misc_value(words[host].misc, "MGloss"):
        items["Gloss"] = host_gloss
    misc = [f"{name}={value}" for name, value in items.items()] + misc_without(words[host].misc, *items) + token.misc
    return replace(words[host], form=token.form, misc=misc)


def divided(word: Word, sizes: Sequence[int], host: int) -> list[Word]:
    """Return new words that each hold as many of this one's hosts and clitics as `sizes` says.

    The one at the place `host` has the tags. Their IDs are not set.
    """
    if len(sizes) == 1:
        return [replace(word)]
    spans = list(pairwise(accumulate(sizes, initial=0)))
    shares: dict[str, list[str]] = {}
    for name in _DIVIDED:
        groups = clitic_groups(misc_value(word.misc, name) or "")
        if len(groups) == sum(sizes):
            shares[name] = [_signed("=".join(groups[start:end]), n - host) for n, (start, end) in enumerate(spans)]
    if "Gloss" not in shares and (gloss := misc_value(word.misc, "Gloss")):
        shares["Gloss"] = [gloss if place == host else part for place, part in enumerate(shares["MGloss"])]
    words = []
    for place, form in enumerate(_forms(word.form, shares["MSeg"], host)):
        misc = [f"{name}={shares[name][place]}" for name in _DIVIDED if name in shares]
        if place == host:
            words.append(replace(word, form=form, misc=misc + misc_without(word.misc, *_DIVIDED, *_OF_THE_TOKEN)))
            continue
        clitic = Word(0, form, misc=misc)
        if "MPos" in shares and (label := morphemes_of(shares["MPos"][place].strip("=").partition("=")[0])[0]) != "?":
            clitic.xpos = label.replace(" ", "_")
            confirm(clitic, ["xpos"])
        words.append(clitic)
    return words


def can_divide(word: Word, count: int) -> bool:
    """Tell whether the word's morphemes and its gloss both have this many hosts and clitics."""
    groups = clitic_groups(misc_value(word.misc, "MSeg") or "")
    # UD allows no space in a multiword token.
    return len(groups) == count == group_counts([word])[0] and " " not in word.form


def _stated_sizes(word: Word, language: Language) -> list[int]:
    """Return how many hosts and clitics go into each of the words that this one should be.

    A clitic that is no word stays with its neighbour on the host's side.
    """
    gloss = gloss_by_morpheme(word)
    if "=" not in gloss:
        return [1]
    analysis = language.glossary.analysis(gloss)
    count = len(analysis.groups)
    if not can_divide(word, count):
        return [count]
    forms = clitic_groups(misc_value(word.misc, "MSeg") or "")
    cuts = [
        place if place > analysis.host else place + 1
        for place, group in enumerate(analysis.groups)
        if place != analysis.host and language.is_word(group) and forms[place] not in _ZEROS
    ]
    return [end - start for start, end in pairwise([0, *cuts, count])]


def _signed(text: str, side: int) -> str:
    """Put the sign of a clitic on the edge that faces its host. `side` is negative before the host, and 0 for it."""
    if side < 0:
        return f"{text}="
    return f"={text}" if side > 0 else text


def _forms(written: str, segments: list[str], host: int) -> list[str]:
    """Return the words' forms. The host is spelled as in the text, if the clitics can be told from it there."""
    forms = ["".join(morphemes_of(segment.replace("=", "-"))) for segment in segments]
    before, after = "".join(forms[:host]), "".join(forms[host + 1 :])
    letters = written.replace("=", "")
    rest = letters[len(before) : len(letters) - len(after)].strip("-")
    if rest and letters.lower().startswith(before.lower()) and letters.lower().endswith(after.lower()):
        forms[host] = rest
    if written[:1].isupper():
        forms[0] = forms[0][:1].upper() + forms[0][1:]
    return forms


def _holds_work(clitic: Word) -> bool:
    """Tell whether a clitic has a value or a note that a person may have given it."""
    notes = misc_without(drafts.without_marks(clitic.misc), *_DIVIDED, ADVICE, *drafts.CONFIDENCE_ITEMS)
    return bool(notes or (checked(clitic) | kept(clitic)) - {"xpos"})


def _with_token(sentence: Sentence, old: list[Word], whole: Word, new: list[Word], host: int) -> Sentence:
    """Return the sentence with these new words in the place of a token's old ones.

    The new ones have no arcs. The one at the place `host` takes over the token's advice.
    """
    first, last = old[0].id, old[-1].id

    def move(word_id: int) -> int | None:
        if word_id < first:
            return word_id
        return word_id + len(new) - len(old) if word_id > last else None

    result = renumbered(sentence, move)
    for word_id, word in enumerate(new, first):
        word.id = word_id
        word.head = word.deprel = word.deps = None
    result.words[first - 1 : first - 1] = new
    follow_advice(sentence, result, lambda word_id: move(word_id) or first + host)
    if len(new) > 1:
        misc = [item for item in whole.misc if item.partition("=")[0] in _OF_THE_TOKEN]
        result.multiwords.append(MultiwordToken(first, first + len(new) - 1, whole.form, misc))
        result.multiwords.sort(key=lambda token: token.first)
    drafts.strip_confidence(result)
    return replace(result, source=sentence.source, line=sentence.line)
