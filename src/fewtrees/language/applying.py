"""What glosses and a language file do to a sentence: guesses at its features, lemmas and tags, and its clitics.

These guesses follow from MISC and the file alone, so they are made afresh wherever they are needed.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from fewtrees.corpus import drafts, source_base
from fewtrees.corpus.digests import digest
from fewtrees.corpus.open_drafts import checked, close, confirm, kept, opened, release
from fewtrees.corpus.sentence import Sentence, Word, copied, has_arcs, misc_value
from fewtrees.language.clitics import with_clitics_as_stated
from fewtrees.language.glosses import clitic_groups, gloss_by_morpheme, morphemes_of
from fewtrees.language.statements import Language, tag_key

_GLOSS_PREFIXES = ("Gloss=", "MGloss=")


class Guess(NamedTuple):
    """The values that follow from a word's gloss. None is no guess."""

    lemma: str | None = None
    upos: str | None = None
    feats: str | None = None


def is_glossed(sentence: Sentence) -> bool:
    return any(map(gloss_by_morpheme, sentence.words))


def guesses(sentence: Sentence, language: Language) -> list[Guess]:
    """Return the guess for each word, whatever values it has already."""
    if not is_glossed(sentence):
        return [Guess()] * len(sentence.words)
    found = []
    for word, usage in zip(sentence.words, language.usages(sentence), strict=True):
        gloss = gloss_by_morpheme(word)
        if not gloss:
            found.append(Guess(lemma=word.form if word.upos == "PUNCT" else None))
            continue
        upos = usage.upos
        if not upos and word.xpos and language.glossary.analysis(gloss).is_clitic:
            upos = language.tag_table().upos(word.xpos)
        found.append(Guess(_stem(word, language), upos, language.glossary.features(gloss, word.upos or upos) or None))
    return found


def with_guesses_in_gaps(sentence: Sentence, language: Language, columns: Collection[str]) -> Sentence:
    """Return the sentence with the guesses where these columns have no value. Nothing marks them as guesses."""
    if not is_glossed(sentence):
        return sentence
    hinted = copied(sentence)
    for word, guess in zip(hinted.words, guesses(sentence, language), strict=True):
        for column in columns:
            if getattr(word, column) is None:
                setattr(word, column, getattr(guess, column))
    return hinted


def features_over(first: str | None, second: str | None) -> str | None:
    """Return the features of `first`, and those of `second` that it has no value for."""
    if not (first and second) or first == second:
        return first or second
    by_name = {feature.partition("=")[0]: feature for feature in [*second.split("|"), *first.split("|")]}
    return "|".join(sorted(by_name.values(), key=str.lower))


def with_standard_glosses(sentence: Sentence, language: Language) -> Sentence:
    """Return the sentence as a network should read it, with labels that mean to it what they mean to the linguist."""
    if not (language.features or language.glosses):
        return sentence

    def standard(item: str) -> str:
        if not item.startswith(_GLOSS_PREFIXES):
            return item
        name, _, gloss = item.partition("=")
        return f"{name}={language.glossary.standardised(gloss)}"

    return replace(sentence, words=[replace(word, misc=list(map(standard, word.misc))) for word in sentence.words])


def applied(sentence: Sentence, language: Language, labels: Collection[str] = ()) -> Sentence:
    """Return the sentence with the language's clitics and guesses, or the same object if it has them already.

    Nothing that a person confirmed changes. A finished tree stays as it is, and once a sentence has a confirmed arc
    its words are not split or joined. Words whose part of speech is among `labels` also get the language's UPOS.
    """
    if not (is_glossed(sentence) or labels):
        return sentence
    draft = opened(sentence)
    if all(checked(word) >= drafts.ARC for word in draft.words) and not any(drafts.unchecked_values(sentence)):
        return sentence
    is_changed = _retag(draft, language, set(map(tag_key, labels)))
    if not any((checked(word) | kept(word)) & drafts.ARC for word in draft.words):
        reshaped = with_clitics_as_stated(draft, language) if language.clitics is not None else draft
        is_changed |= reshaped is not draft
        draft = reshaped
    is_changed |= _guess(draft, language)
    if not is_changed:
        return sentence
    close(draft)
    if not has_arcs(draft) and "feats" not in drafts.drafted_fields(draft):
        # This mark is what tells parsing to keep the linguist's own tags and lemmas.
        confirmed, unconfirmed = drafts.confirmed_by_word(draft), drafts.kept_by_word(draft)
        drafts.mark_draft(draft, drafts.drafted_fields(draft) | {"feats"}, confirmed, unconfirmed)
    return draft


def _stem(word: Word, language: Language) -> str | None:
    """Return the form of the word's one stem, if its morphemes and their glosses show it."""
    analysis = language.glossary.analysis(gloss_by_morpheme(word))
    groups = clitic_groups(misc_value(word.misc, "MSeg") or "")
    if analysis.stem is None or len(groups) != len(analysis.groups):
        return None
    forms = morphemes_of(groups[analysis.host])
    if len(forms) != len(analysis.groups[analysis.host]):
        return None
    return forms[analysis.stem] or None


def _guess(draft: Sentence, language: Language) -> bool:
    """Put the guesses into an opened sentence, and return whether any value changed."""
    is_parsed = has_arcs(draft)
    is_changed = False
    for word, guess in zip(draft.words, guesses(draft, language), strict=True):
        if not gloss_by_morpheme(word) and not guess.lemma:
            continue
        persons = checked(word) | kept(word)
        for name, value in guess._asdict().items():
            # Where the gloss says nothing, a model's tag or lemma stays.
            if name in persons or (value is None and is_parsed and name != "feats"):
                continue
            if (getattr(word, name) or None) != value:
                setattr(word, name, value)
                is_changed = True
    return is_changed


def _retag(draft: Sentence, language: Language, labels: set[str]) -> bool:
    """Give words with these parts of speech the UPOS that the language has for them, and return whether any changed.

    Only a UPOS that is still what the source gave is changed, and only until its word's arc is confirmed. The
    sentence's base follows, so that `update` takes the change for no person's.
    """
    words = [word for word in draft.words if word.xpos and tag_key(word.xpos) in labels]
    bases = source_base.bases_of(draft) if words else []
    rows = [row for base in bases for row in base.rows]
    given = {row.get("xpos"): row.get("upos") for row in rows}
    table = language.tag_table()
    changed: dict[str, str | None] = {}
    for word in words:
        label = digest(word.xpos)
        upos = table.upos(word.xpos or "")
        present = word.upos if "upos" in checked(word) | kept(word) else None
        is_as_given = label in given and given[label] == (present and digest(present))
        if is_as_given and upos != present and not checked(word) >= drafts.ARC:
            changed[label] = upos
            release(word, ["upos"])
            if upos:
                word.upos = upos
                confirm(word, ["upos"])
    for row in rows:
        if row.get("xpos") in changed:
            row.pop("upos", None)
            if upos := changed[row["xpos"]]:
                row["upos"] = digest(upos)
    if changed:
        source_base.set_bases(draft, bases, is_continued=source_base.is_continuation(draft))
    return bool(changed)
