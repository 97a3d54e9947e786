"""ELAN's annotation format. Each stretch of speech is a sentence, and the speakers are merged by time."""

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from fewtrees.corpus.formats.elan_roles import Speech, find_speech
from fewtrees.corpus.formats.elan_tiers import Annotation, ElanTier, read_tiers
from fewtrees.corpus.formats.xml_tree import milliseconds, read_xml
from fewtrees.corpus.interlinear.languages import language_code, language_in
from fewtrees.corpus.interlinear.lines import add_lines, words_of_morphs
from fewtrees.corpus.interlinear.matching import by_spelling, in_order
from fewtrees.corpus.interlinear.morphemes import Morph, is_morpheme, known, morphs_in, take_boundaries
from fewtrees.corpus.interlinear.roles import Choices, name_words
from fewtrees.corpus.interlinear.spelling import cleaned
from fewtrees.corpus.interlinear.texts import Interlinear, Phrase, Text, Token

# As conversation analysts and forced aligners write them: (0.5), (.), <p:>, [pause].
_PAUSE = re.compile(r"\((\d*[.,]\d+|\.+|-+)\)|<p:?>|[<\[({]+(pause|sil|silence)[>\])}]+", re.IGNORECASE)
_NEIGHBOURS = 8


def read_elan(chunks: Iterable[str], source: str | None, choices: Choices) -> Interlinear:
    root = read_xml(chunks, source, ("ANNOTATION_DOCUMENT",), "an ELAN file")
    tiers, remarks = read_tiers(root, source), Counter[str]()
    speakers, loose = find_speech(tiers, choices)
    timed = [
        (annotation, phrase)
        for speech in speakers
        for annotation in speech.unit.annotations
        if (phrase := _phrase(speech, annotation, len(speakers) > 1, remarks))
    ]
    timed.sort(key=lambda pair: pair[0].start)
    strays = sum(_translate_by_time(timed, tier) for tier in loose)
    if strays := strays + sum(tier.strays() for tier in tiers if tier.role):
        remarks["Left out, since they lie in no sentence: {:,} of the annotations"] += strays
    phrases = [phrase for _, phrase in timed]
    _add_recording(phrases, root, source, remarks)
    return Interlinear([Text(phrases)], list(tiers), remarks)


def _phrase(speech: Speech, annotation: Annotation, has_company: bool, remarks: Counter[str]) -> Phrase | None:
    unit = speech.unit
    lines = {role: tier.text_under(unit, annotation) for role, tier in speech.lines.items()}
    phrase = Phrase([], lines.get("text", ""), lines.get("reference") or annotation.id, times=annotation.times)
    phrase.source_id = cleaned(annotation.id)
    participant = next((tier.participant for tier in unit.family() if tier.participant), "")
    phrase.speaker = lines.get("speaker") or participant or unit.name * has_company
    phrase.translations = [(_language(tier), tier.text_under(unit, annotation)) for tier in speech.translations]
    if speech.word:
        words = speech.word.under(unit, annotation)
        phrase.tokens = [token for word in words if (token := _token(speech, speech.word, word, remarks)).form]
    if any(lines.get(role) for role in ("morph", "gloss", "pos", "lemma")) or not (phrase.tokens or speech.morph):
        words_line = " ".join(token.form for token in phrase.tokens) or lines.get("word", "")
        phrase.tokens = []
        add_lines(phrase, {**lines, "word": words_line})
    elif not phrase.tokens:
        _add_morphs(phrase, [] if speech.word else _morphs(speech, unit, annotation))
    spoken = [token for token in phrase.tokens if not _is_pause(token, phrase)]
    if pauses := len(phrase.tokens) - len(spoken):
        remarks["Left out, since they are pauses: {:,} of the words"] += pauses
    phrase.tokens = spoken
    return phrase if spoken or not pauses else None


def _token(speech: Speech, tier: ElanTier, word: Annotation, remarks: Counter[str]) -> Token:
    details = {}
    for role, own in speech.of_word.items():
        values = {known(child.value) for child in own.under(tier, word)} - {""}
        # An analyser lists all that a word might be. None of those is the linguist's choice.
        if len(values) > 1 and role != "gloss":
            remarks[f"The {role} is left unknown, since it has rivals, in {{:,}} of the words"] += 1
        else:
            details[role] = known(own.text_under(tier, word)) if len(values) > 1 else min(values, default="")
    morphs = _morphs(speech, tier, word)
    take_boundaries(morphs, word.value)
    form = word.value or "".join(morph.form for morph in morphs)
    gloss, pos, lemma = (details.get(role, "") for role in ("gloss", "pos", "lemma"))
    return Token(form, morphs, gloss, pos, lemma, word.times if word.slots else None)


def _morphs(speech: Speech, host: ElanTier, annotation: Annotation) -> list[Morph]:
    if not (tier := speech.morph):
        return []
    details = [speech.of_morph.get(role) for role in ("gloss", "pos", "lemma")]
    return [
        morph
        for own in tier.under(host, annotation)
        for morph in morphs_in(own.value, *(detail.text_under(tier, own) if detail else "" for detail in details))
        if morph.form
    ]


def _add_morphs(phrase: Phrase, morphs: list[Morph]) -> None:
    """With no tier of words, the morphemes hang on the sentence."""
    words, spelled = phrase.text.split(), list(filter(is_morpheme, morphs))
    if tokens := in_order(words, spelled) if words else words_of_morphs(morphs):
        phrase.tokens = tokens
        return
    phrase.tokens, is_complete = by_spelling(words, spelled)
    if not is_complete:
        phrase.unaligned["morphemes"] = " ".join(morph.form for morph in morphs)
        phrase.unaligned["glosses"] = " ".join(morph.gloss or "?" for morph in morphs)


def _is_pause(token: Token, phrase: Phrase) -> bool:
    """Some corpora write a pause as a sentence of its own: its length in milliseconds."""
    if token.gloss or any(morph.gloss for morph in token.morphs):
        return False
    number = re.search(r"[0-9]{2,6}", token.form) if len(phrase.tokens) == 1 else None
    length = phrase.times[1] - phrase.times[0] if phrase.times else 0
    return bool(_PAUSE.fullmatch(token.form) or (number and 2 * length < 3 * int(number[0]) < 4.5 * length))


def _language(tier: ElanTier) -> str:
    from_flex = re.fullmatch(r"phrase-gls-(.+)", tier.kind)
    named = from_flex[1] if from_flex else language_in(name_words(f"{tier.kind} {tier.type_name}"))
    return language_code(named or tier.language)


def _translate_by_time(timed: list[tuple[Annotation, Phrase]], tier: ElanTier) -> int:
    """Give each translation of an independent tier to the sentence that it overlaps most, and count those left."""
    own = [pair for pair in timed if tier.participant in ("", pair[1].speaker)] or timed
    starts = [annotation.start for annotation, _ in own]
    strays = 0
    for translation in tier.annotations:
        place = bisect_left(starts, translation.start)
        overlaps = [
            (min(annotation.end[0], translation.end[0]) - max(annotation.start[0], translation.start[0]), phrase)
            for annotation, phrase in own[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]
        ]
        if overlaps and (best := max(overlaps, key=lambda pair: pair[0]))[0] > 0:
            best[1].translations.append((_language(tier), translation.value))
        else:
            strays += bool(translation.value)
    return strays


def _add_recording(phrases: list[Phrase], root: Element, source: str | None, remarks: Counter[str]) -> None:
    """Sound is preferred to video, and a file beside this one to the place where it once was."""
    media = sorted(root.iterfind("HEADER/MEDIA_DESCRIPTOR"), key=lambda own: "audio" not in own.get("MIME_TYPE", ""))
    if not media:
        return
    url, relative = (cleaned(media[0].get(key, "")) for key in ("MEDIA_URL", "RELATIVE_MEDIA_URL"))
    beside = Path(source or "").parent / unquote(relative or url.rpartition("/")[2])
    origin = milliseconds(media[0].get("TIME_ORIGIN")) or 0
    if origin:
        remarks["Times are counted from the start of the recording, which is earlier than the annotations'"] += 0
    # Unlike Path, os.path takes a name that is too long or holds a NUL for no file.
    sound = cleaned(beside.as_posix()) if source and os.path.isfile(beside) else url or relative  # noqa: PTH113
    for phrase in phrases:
        phrase.sound = sound
        timed: list[Phrase | Token] = [phrase, *phrase.tokens]
        for part in timed:
            part.times = part.times and (part.times[0] + origin, part.times[1] + origin)
