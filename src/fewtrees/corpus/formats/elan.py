"""ELAN's annotation format. Each stretch of speech is a sentence, and the speakers are merged by time."""

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from fewtrees.corpus.formats.elan_links import overlap
from fewtrees.corpus.formats.elan_roles import Speech, find_speech
from fewtrees.corpus.formats.elan_tiers import Annotation, ElanTier, read_tiers
from fewtrees.corpus.formats.xml_tree import milliseconds, read_xml
from fewtrees.corpus.interlinear.cells import Cell, Line, cells_of
from fewtrees.corpus.interlinear.languages import language_code, language_in
from fewtrees.corpus.interlinear.lines import DETAILS, add_lines, keep_line, spelled_word, with_morphs
from fewtrees.corpus.interlinear.morphemes import (
    BOUNDARIES,
    Morph,
    is_placeholder,
    known,
    morphs_in,
    pieces,
    take_boundaries,
    tied,
)
from fewtrees.corpus.interlinear.names import name_words
from fewtrees.corpus.interlinear.roles import Choices
from fewtrees.corpus.interlinear.spelling import cleaned, letters
from fewtrees.corpus.interlinear.texts import Interlinear, Phrase, Text, Token
from fewtrees.corpus.interlinear.transcription import is_pause, is_unspoken, without_event_label

# A pause's length in milliseconds, perhaps with a code such as BI for a breath.
_LENGTH = re.compile(r"(?:[A-Z]{1,3}[_-]?)?\(?([0-9]{2,6})\)?(?:_\S+)?")
_NEIGHBOURS = 8


def read_elan(chunks: Iterable[str], source: str | None, choices: Choices) -> Interlinear:
    """Read an .eaf file as one text."""
    root = read_xml(chunks, source, ("ANNOTATION_DOCUMENT",), "an ELAN file")
    tiers = read_tiers(root, source)
    remarks: Counter[str] = Counter()
    speakers, loose = find_speech(tiers, choices)
    timed = [
        (annotation, _phrase(speech, annotation, len(speakers) > 1, remarks))
        for speech in speakers
        for annotation in speech.unit.annotations
    ]
    timed.sort(key=lambda pair: pair[0].start)
    strays = sum(_translate_by_time(timed, tier) for tier in loose)
    strays += sum(tier.strays() for tier in tiers if tier.role)
    if strays:
        remarks["Left out, since they lie in no sentence or word: {:,} of the annotations"] += strays
    phrases = _without_pauses([phrase for _, phrase in timed], remarks)
    _add_recording(phrases, root, source, remarks)
    return Interlinear([Text(phrases)], list(tiers), remarks)


def _phrase(speech: Speech, annotation: Annotation, has_company: bool, remarks: Counter[str]) -> Phrase:
    unit = speech.unit
    values = {role: tier.text_under(unit, annotation) for role, tier in speech.lines.items()}
    phrase = Phrase([], values.get("text", ""), values.get("reference") or annotation.id, times=annotation.times)
    phrase.source_id = cleaned(annotation.id)
    participant = next((tier.participant for tier in unit.family() if tier.participant), "")
    phrase.speaker = values.get("speaker") or participant or (unit.name if has_company else "")
    phrase.translations = [(_language(tier), tier.text_under(unit, annotation)) for tier in speech.translations]
    if speech.word:
        words = speech.word.under(unit, annotation)
        tokens = [token for word in words if (token := _token(speech, speech.word, word, remarks)).form]
        phrase.tokens = [token for token in tokens if not is_unspoken(token.form, phrase.text)]
        if unspoken := len(tokens) - len(phrase.tokens):
            remarks["Left out, since they are zeros or clause marks that the text lacks: {:,} of the words"] += unspoken
        if speech.has_segmented_words:
            _split_into_morphs(phrase)

    if any(values.get(role) for role in ("morph", *DETAILS)) or not (phrase.tokens or speech.morph):
        lines: dict[str, Line] = {role: tier.line_under(unit, annotation) for role, tier in speech.lines.items()}
        if phrase.tokens:
            lines["word"] = [token.form for token in phrase.tokens]
        if speech.morph:
            lines["morph"] = [morph.value for morph in speech.morph.under(unit, annotation)]
        phrase.tokens = []
        add_lines(phrase, lines)
    elif not phrase.tokens or (speech.morph and speech.word and speech.morph not in speech.word.family()):
        _add_morphs(phrase, _morphs(speech, unit, annotation))
    return phrase


def _token(speech: Speech, tier: ElanTier, word: Annotation, remarks: Counter[str]) -> Token:
    details = dict.fromkeys(DETAILS, "")
    for role, detail in speech.of_word.items():
        values = {known(child.value) for child in detail.under(tier, word)} - {""}
        # An analyser lists all that a word might be. None of those is the linguist's choice.
        if len(values) > 1 and role != "gloss":
            remarks[f"The {role} is left unknown, since it has rivals, in {{:,}} of the words"] += 1
        else:
            details[role] = _value(detail, tier, word) if len(values) > 1 else min(values, default="")
    morphs = _morphs(speech, tier, word)
    take_boundaries(morphs, word.value)
    glosses = pieces(details["gloss"])
    # The word's gloss may be all that glosses its morphemes.
    if len(glosses) == len(morphs) and not any(morph.gloss for morph in morphs):
        for morph, gloss in zip(morphs, glosses, strict=True):
            morph.gloss = gloss
    form = without_event_label(word.value) or word.value or "".join(morph.form for morph in morphs)
    return Token(form, morphs, details["gloss"], details["pos"], details["lemma"], word.times if word.slots else None)


def _morphs(speech: Speech, host: ElanTier, annotation: Annotation) -> list[Morph]:
    if not (tier := speech.morph):
        return []
    details = [speech.of_morph.get(role) for role in DETAILS]
    morphs = []
    for cell in tier.under(host, annotation):
        values = (_value(detail, tier, cell) if detail else "" for detail in details)
        morphs += morphs_in(tied(without_event_label(cell.value)), *values)
    return [morph for morph in morphs if not is_placeholder(morph)]


def _value(detail: ElanTier, host: ElanTier, annotation: Annotation) -> str:
    """Join the annotations under a word or morpheme by their boundaries, or else with dots, as in `POSS.1SG`."""
    value = ""
    for part in (tied(child.value) for child in detail.under(host, annotation) if child.value):
        is_joined = not value or value[-1] in BOUNDARIES or part[0] in BOUNDARIES
        value += part if is_joined else f".{part}"
    return value


def _split_into_morphs(phrase: Phrase) -> None:
    """Take the words' hyphens for the boundaries of their morphemes. They stay in a word if the text has them too."""
    for token in phrase.tokens:
        if letters(token.form) and not is_pause(token.form):
            token.morphs = morphs_in(token.form, token.gloss)
            if token.form.casefold() not in phrase.text.casefold():
                token.form = spelled_word(token.morphs)


def _add_morphs(phrase: Phrase, morphs: list[Morph]) -> None:
    """Give the words their morphemes, where those hang on the sentence."""
    words = [Cell(token.form) for token in phrase.tokens] or cells_of(phrase.text)
    tokens, is_complete = with_morphs(words, [Cell(morph.form) for morph in morphs], [[morph] for morph in morphs])
    if len(tokens) == len(phrase.tokens):
        for token, analysed in zip(phrase.tokens, tokens, strict=True):
            token.morphs = analysed.morphs
    else:
        phrase.tokens = tokens
    if not is_complete:
        keep_line(phrase, "morph", [morph.form for morph in morphs])
        keep_line(phrase, "gloss", [morph.gloss or "?" for morph in morphs])


def _without_pauses(phrases: list[Phrase], remarks: Counter[str]) -> list[Phrase]:
    """Take out the pauses, and the sentences that are nothing else."""
    # Some corpora write a pause as a sentence of its own: its length. A year may match its length by chance.
    errors = {id(phrase): error for phrase in phrases if (error := _error_as_length(phrase)) is not None}
    is_habit = sum(error < 0.1 for error in errors.values()) >= 3
    kept = []
    for phrase in phrases:
        is_length = errors.get(id(phrase), 1) < (0.5 if is_habit else 0.005)
        spoken = [token for token in phrase.tokens if _is_glossed(token) or not is_pause(token.form)]
        pauses = len(phrase.tokens) if is_length else len(phrase.tokens) - len(spoken)
        if pauses:
            remarks["Left out, since they are pauses: {:,} of the words"] += pauses
        if not pauses or pauses < len(phrase.tokens):
            phrase.tokens = spoken
            kept.append(phrase)
    return kept


def _error_as_length(phrase: Phrase) -> float | None:
    """If the sentence is only a number, return by what share that differs from its length in milliseconds."""
    if len(phrase.tokens) != 1 or not phrase.times or _is_glossed(phrase.tokens[0]):
        return None
    number, length = _LENGTH.fullmatch(phrase.tokens[0].form), phrase.times[1] - phrase.times[0]
    return abs(int(number[1]) - length) / max(length, 1) if number else None


def _is_glossed(token: Token) -> bool:
    """Tell whether a token has a gloss that says something. Some corpora copy a pause onto every tier."""
    glosses = [token.gloss, *(morph.gloss for morph in token.morphs)]
    return any(gloss and not is_pause(gloss) for gloss in glosses)


def _language(tier: ElanTier) -> str:
    from_flex = re.fullmatch(r"phrase-gls-(.+)", tier.kind)
    named = from_flex[1] if from_flex else language_in(name_words(f"{tier.kind} {tier.type_name}"))
    return language_code(named or tier.language)


def _translate_by_time(timed: list[tuple[Annotation, Phrase]], tier: ElanTier) -> int:
    """Give each translation of an independent tier to the sentence that it overlaps most, and count those left."""
    sentences = [pair for pair in timed if tier.participant in ("", pair[1].speaker)] or timed
    starts = [annotation.start for annotation, _ in sentences]
    strays = 0
    for translation in tier.annotations:
        place = bisect_left(starts, translation.start)
        near = sentences[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]
        best = max(near, key=lambda pair: overlap(pair[0], translation), default=None)
        if best and overlap(best[0], translation) > 0:
            best[1].translations.append((_language(tier), translation.value))
        elif translation.value:
            strays += 1
    return strays


def _add_recording(phrases: list[Phrase], root: Element, source: str | None, remarks: Counter[str]) -> None:
    """Name the recording. Sound is preferred to video, and a file beside this one to the place where it once was."""
    media = sorted(root.iterfind("HEADER/MEDIA_DESCRIPTOR"), key=lambda file: "audio" not in file.get("MIME_TYPE", ""))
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
