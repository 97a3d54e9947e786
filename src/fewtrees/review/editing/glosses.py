"""How glosses, translations and times follow their words when tokens or sentences are split or joined."""

import re
import unicodedata
from itertools import accumulate, pairwise

from fewtrees.corpus.interlinear.labels import is_grammatical
from fewtrees.corpus.sentence import Sentence, misc_value
from fewtrees.corpus.translations import keyed_comments, translations
from fewtrees.errors import InputError
from fewtrees.review.editing.corrections import GLOSS_ITEMS, typed

# For each item or comment that was asked about: its text, with | between the parts.
Answers = dict[str, str]

_BOUNDARY = re.compile(r"(?<=[^-=+ ])([-=+ ])(?=[^-=+ ])")
_SENTENCE_END = re.compile(r"[.!?;…]+[\"'’”»)]*\s")
# Like translations, these comments say the whole sentence again.
_RENDERING = re.compile(r"text_.*|translit|transcription|phonetic_text|morphemes|gloss(es)?")
_SHARED_COMMENTS = ("speaker_id", "speaker", "sound_url", "video_url")
_TIMECODE = "sent_timecode"


class QuestionError(InputError):
    """The edit can be made once a person has said how `name` is divided."""

    def __init__(self, name: str, question: str, proposal: str):
        super().__init__(question)
        self.name, self.proposal = name, proposal


def divided_notes(notes: list[str], forms: list[str], answers: Answers) -> list[list[str]]:
    """Divide one word's MISC among the words that it becomes, and return the share of each."""
    shares: list[list[str]] = [[] for _ in forms]
    segmented = _BOUNDARY.split(misc_value(notes, "MSeg") or "")
    morphs = segmented[::2]
    cuts = _cuts(morphs, forms)
    for item in notes:
        name, _, value = item.partition("=")
        if name not in (*GLOSS_ITEMS, "Translit"):
            for share in {"Lang": shares, "AlignEnd": shares[-1:]}.get(name, shares[:1]):
                share.append(item)
            continue
        pieces = _BOUNDARY.split(value)
        words = [form for form in forms if _has_letters(form)]
        if cuts and len(pieces[::2]) == len(morphs):
            parts = ["".join(pieces[2 * start : 2 * end - 1]) for start, end in pairwise(cuts)]
        elif len(words) == 1 and name != "Translit":
            parts = [value if form in words else "" for form in forms]
        elif value.count("+") + 1 == len(forms):
            parts = value.split("+")
        else:
            proposal = [value, *[""] * (len(forms) - 1)]
            if len(pieces[::2]) == len(forms):
                later = zip(pieces[1::2], pieces[2::2], strict=True)
                proposal = [pieces[0], *(f"={piece}" if sign == "=" else piece for sign, piece in later)]
            parts = _asked(name, proposal, " | ".join(forms), answers)
        for share, part in zip(shares, parts, strict=True):
            if part:
                share.append(f"{name}={part}")
    _mark_clitics(shares, forms, [segmented[2 * cut - 1] for cut in cuts[1:-1]])
    return shares


def stem_place(forms: list[str], notes: list[list[str]], lemma: str | None = None) -> int:
    """Return which of some words holds the stem: one that spells the lemma, has a lexical gloss, or is longest."""

    def evidence(place: int) -> tuple[bool, bool, int]:
        letters = _letters(forms[place])
        gloss = misc_value(notes[place], "Gloss") or misc_value(notes[place], "MGloss")
        spells_lemma = bool(lemma and letters) and _letters(lemma or "") in letters
        return spells_lemma, bool(gloss) and not is_grammatical(gloss or ""), len(letters)

    return max(range(len(forms)), key=evidence)


def joined_notes(forms: list[str], notes: list[list[str]], is_one_token: bool = False) -> list[str]:
    """Return one MISC for words that become one, as Gloss=can+go. Morphemes and their glosses stay in step.

    A clitic is joined with =. It is a word whose morphemes or gloss start or end with =, or that shared a token.
    """
    values: dict[str, list[str]] = {}
    for name, equals, value in (item.partition("=") for misc in notes for item in misc):
        values.setdefault(name + equals, []).append(value)
    words = [(form, misc) for form, misc in zip(forms, notes, strict=True) if misc or _has_letters(form)]
    morphs = [misc_value(misc, "MSeg") or form for form, misc in words]
    glosses = [misc_value(misc, "Gloss") or "" for _, misc in words]
    signs = []
    for left, right in pairwise(zip(morphs, glosses, strict=True)):
        is_marked = any(text.endswith("=") for text in left) or any(text.startswith("=") for text in right)
        signs.append("=" if is_marked or (is_one_token and "MSeg=" in values) else "-")
    has_morphemes = "MSeg=" in values or "=" in signs
    joined = []
    for name, parts in values.items():
        if name == "MSeg=":
            value = _linked(morphs, signs)
        elif name == "MGloss=" or (name == "Gloss=" and has_morphemes and len(parts) == len(words)):
            glossed = [misc_value(misc, name[:-1]) or misc_value(misc, "Gloss") or "?" for _, misc in words]
            value = _linked(glossed, signs)
        elif name in ("AlignBegin=", "AlignEnd="):
            value = parts[0] if name == "AlignBegin=" else parts[-1]
        else:
            value = "+".join(parts if name == "Gloss=" else dict.fromkeys(parts))
        joined.append(name + value)
    return joined


def _linked(parts: list[str], signs: list[str]) -> str:
    """Join the parts with one sign between each two, in the place of any that they have there."""
    text = parts[0]
    for sign, part in zip(signs, parts[1:], strict=True):
        text = text.rstrip("-=") + sign + part.lstrip("-=")
    return text


def _mark_clitics(shares: list[list[str]], forms: list[str], signs: list[str]) -> None:
    """Write the = that stood between two new words on the clitic's morphemes and glosses, so that it is not lost."""
    stem = stem_place(forms, shares)
    for place in (place for place, sign in enumerate(signs) if sign == "="):
        is_proclitic = place < stem
        share = shares[place if is_proclitic else place + 1]
        for number, (name, _, value) in enumerate(item.partition("=") for item in share.copy()):
            if name in GLOSS_ITEMS and "=" not in (value[:1], value[-1:]):
                share[number] = f"{name}={value}=" if is_proclitic else f"{name}=={value}"


def divide_comments(first: Sentence, second: Sentence, answers: Answers) -> None:
    """Divide the comments of a sentence that was split, which `first` has, between its two parts."""
    parts = f"… {first.text[-25:]} | {second.text[:25]} …"
    for key, value in keyed_comments(first).items():
        if key in _SHARED_COMMENTS:
            second.set_comment(key, value)
        elif key == _TIMECODE:
            # Where the words have no times, each part keeps the whole stretch.
            start, _, end = map(str.strip, value.partition(","))
            first.set_comment(key, f"{start}, {misc_value(first.words[-1].misc, 'AlignEnd') or end}")
            second.set_comment(key, f"{misc_value(second.words[0].misc, 'AlignBegin') or start}, {end}")
        elif value and _is_rendering(key, first):
            place = len(value) * len(first.text) / len(first.text + second.text)
            ends = [found.end() for found in _SENTENCE_END.finditer(value)]
            cut = min(ends, key=lambda end: abs(end - place), default=len(value))
            opening, rest = _asked(key, [value[:cut].strip(), value[cut:]], parts, answers)
            first.set_comment(key, opening or None)
            second.set_comment(key, rest or None)


def joined_comments(first: Sentence, second: Sentence) -> list[str]:
    """Return the comments of two sentences that become one, in which no key stands twice."""
    joined = Sentence([], first.comments.copy())
    earlier = keyed_comments(first)
    for line in second.comments:
        key, equals, value = map(str.strip, line[1:].partition("="))
        if not equals or key not in earlier:
            if line not in joined.comments:
                joined.comments.append(line)
        elif key == _TIMECODE:
            joined.set_comment(key, f"{earlier[key].partition(',')[0]},{value.partition(',')[2]}")
        elif _is_rendering(key, second):
            joined.set_comment(key, f"{earlier[key]} {value}".strip())
        elif value != earlier[key]:
            joined.set_comment(key, f"{joined.comment(key)}; {value}")
    return joined.comments


def _is_rendering(key: str, sentence: Sentence) -> bool:
    return key in translations(sentence) or bool(_RENDERING.fullmatch(key))


def _cuts(morphs: list[str], forms: list[str]) -> list[int]:
    """Return how many morphemes come before each word and the end, or nothing unless they spell the words."""
    spelled = {text: count for count, text in enumerate(accumulate(map(_letters, morphs), initial=""))}
    wanted = list(accumulate(map(_letters, forms)))
    is_spelled = all(text in spelled for text in wanted) and all(map(_letters, forms))
    return [0, *map(spelled.__getitem__, wanted)] if is_spelled and spelled[wanted[-1]] == len(morphs) else []


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFD", text.casefold())))


def _has_letters(form: str) -> bool:
    return bool(_letters(form))


def _asked(name: str, proposal: list[str], words: str, answers: Answers) -> list[str]:
    """Return the parts into which a person has divided `name`, or raise the question if they have not yet."""
    parts = [part.strip() for part in typed(answers[name]).split("|")] if name in answers else None
    if parts is None or len(parts) > len(proposal):
        raise QuestionError(name, f"Divide {name} with | to match {words}", answers.get(name, " | ".join(proposal)))
    return parts + [""] * (len(proposal) - len(parts))
