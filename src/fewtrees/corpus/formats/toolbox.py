"""Toolbox and Shoebox: fields that start with a backslash and a marker, and whose markers differ by project."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fewtrees.corpus.interlinear.languages import language_in
from fewtrees.corpus.interlinear.lines import add_lines
from fewtrees.corpus.interlinear.roles import (
    OTHER,
    Choices,
    are_identifiers,
    guess_line_roles,
    name_words,
    role_by_name,
)
from fewtrees.corpus.interlinear.spelling import cleaned
from fewtrees.corpus.interlinear.texts import Interlinear, Phrase, Text, Tier
from fewtrees.errors import InputError

_FIELD = re.compile(r"[\s\ufeff]*(\\[^\s\\]+)\s?(.*)")
# Beside the names that tiers have in any format.
_MARKERS = {
    "title": "id name ti title",
    "reference": "rf r no nr",
    "text": "t",
    "word": "w",
    "morph": "m mr",
    "gloss": "g",
    "pos": "p",
    "translation": "f",
    "speaker": "sp elanparticipant eudicop",
    "begin": "elanbegin eudicot0 begin start",
    "end": "elanend eudicot1 end",
    "sound": "elanmediaurl sound snd wav audio",
    OTHER: "elanmediamime",
}
_ROLES = {f"\\{marker}": role for role, markers in _MARKERS.items() for marker in markers.split()}
_ALIGNED = ("text", "word", "morph", "gloss", "pos", "lemma")


@dataclass(slots=True)
class _Field:
    tier: Tier
    # As it was written, since its columns count.
    value: str
    line: int


def read_toolbox(chunks: Iterable[str], source: str | None, choices: Choices) -> Interlinear:
    fields = _fields("".join(chunks))
    tiers = list(dict.fromkeys(field.tier for field in fields))
    if not tiers:
        raise InputError("has no line that starts with a marker, such as \\tx. Leave out --input-format.", source)
    if tiers[0].name == "\\lx" and not choices.roles:
        remedy = "To read its examples, name their markers, as in --map text=xv --map translation=xe."
        raise InputError(f"is a Toolbox dictionary, and not a text. {remedy}", source)
    _give_roles(tiers, fields, choices)
    texts = [Text([])]
    for record in _records(fields):
        if record[0].tier.role == "title":
            texts.append(Text([], title=cleaned(record[0].value)))
        phrase = _phrase(record)
        if phrase.tokens or phrase.translations or phrase.reference:
            texts[-1].phrases.append(phrase)
    # ELAN names the recording once, at the top or the bottom.
    sounds = {cleaned(field.value) for field in fields if field.tier.name.lower() == "\\elanmediaurl"}
    for phrase in (phrase for text in texts for phrase in text.phrases if len(sounds) == 1):
        phrase.sound = min(sounds)
    return Interlinear(texts, tiers)


def _fields(text: str) -> list[_Field]:
    """A line without a marker continues the field above it."""
    tiers: dict[str, Tier] = {}
    fields: list[_Field] = []
    for number, line in enumerate(re.split(r"\r*\n|\r", text), 1):
        if found := _FIELD.match(line):
            fields.append(_Field(tiers.setdefault(found[1], Tier(found[1])), found[2], number))
        elif fields and line.strip():
            fields[-1].value += f" {line}"
    for field in fields:
        if value := cleaned(field.value):
            field.tier.values.append(value)
    # The header's markers, such as \_sh, start with an underscore.
    return [field for field in fields if not field.tier.name.startswith("\\_")]


def _give_roles(tiers: list[Tier], fields: list[_Field], choices: Choices) -> None:
    for tier in tiers:
        usual = _ROLES.get(tier.name.lower()) or role_by_name(tier.name)
        tier.role = choices.role(tier, usual or ("translation" if tier.name.startswith("\\ft") else None))
    most = max(len(tier.values) for tier in tiers)
    _tell_text_from_words([tier for tier in tiers if len(tier.values) > most / 10], choices)
    for role in ("title", "reference", "speaker", "begin", "end", *_ALIGNED):
        # Of rivals, the fullest stays. Where a text has both, its ID wins over its title.
        rivals = sorted((tier for tier in tiers if tier.role == role), key=lambda t: (t.name != "\\id", -len(t.values)))
        for tier in rivals[1:]:
            tier.role = OTHER
    if not any(tier.role == "reference" for tier in tiers):
        frequent = (tier for tier in tiers if tier.role in (None, "title") and len(tier.values) > max(most / 4, 1))
        if first := next((tier for tier in frequent if are_identifiers(tier.values)), None):
            first.role = "reference"
    rows: list[dict[Tier, str]] = [{}]
    opener = next(tier for tier in tiers if len(tier.values) >= most / 2)
    for field in fields:
        rows += [{}] * (field.tier is opener)
        rows[-1].setdefault(field.tier, cleaned(field.value))
    guess_line_roles(tiers, rows[1:], choices)


def _tell_text_from_words(tiers: list[Tier], choices: Choices) -> None:
    """Of two lines of transcription, the one just above the morphemes is aligned with them."""
    roles = [tier.role for tier in tiers]
    if roles.count("text") > 1 and "word" not in (*roles, *choices.roles) and "text" not in choices.roles:
        above = tiers[roles.index("morph") - 1] if "morph" in roles else None
        if above and above.role == "text":
            above.role = "word"


def _records(fields: list[_Field]) -> Iterator[list[_Field]]:
    """A record starts at a title or a reference, or where text follows text that was translated."""
    order = list(dict.fromkeys(field.tier.role for field in fields if field.tier.role in (*_ALIGNED, "translation")))
    has_references = any(field.tier.role == "reference" for field in fields)
    record: list[_Field] = []
    seen: set[str | None] = set()
    for field in fields:
        role = field.tier.role
        is_repeated = role in seen and role == order[0] if order else False
        is_done = "translation" in seen or not (has_references or "translation" in order)
        if record and (role in ("title", "reference") or (is_repeated and is_done and seen & {*_ALIGNED})):
            yield record
            record, seen = [], set()
        record.append(field)
        seen.add(role)
    yield record


def _phrase(record: list[_Field]) -> Phrase:
    parts: dict[Tier, list[str]] = defaultdict(list)
    for field in record:
        parts[field.tier].append(field.value)
    whole = {tier: cleaned(" ".join(own)) for tier, own in parts.items()}
    values = {tier.role: value for tier, value in whole.items()}
    translations = {tier: value for tier, value in whole.items() if tier.role == "translation"}
    phrase = Phrase([], values.get("text", ""), values.get("reference", ""), line=record[0].line)
    phrase.translations = [(language_in(name_words(tier.name)), text) for tier, text in translations.items() if text]
    phrase.source_id = phrase.reference
    phrase.speaker = values.get("speaker", "")
    # Toolbox plays `story.wav 1.5 3.25` from the first time to the second.
    clip = re.fullmatch(r"(.*?)(?: ([\d.]+) ([\d.]+))?", values.get("sound", ""))
    phrase.sound, *times = clip.groups("") if clip else ("", "", "")
    begin, end = (_milliseconds(values.get(edge) or time) for edge, time in zip(("begin", "end"), times, strict=True))
    phrase.times = None if begin is None or end is None else (begin, end)
    for lines in _blocks(record, "word" if values.get("word") else "text"):
        add_lines(phrase, lines)
    return phrase


def _blocks(record: list[_Field], top: str) -> list[dict[str, str]]:
    """A long sentence is wrapped into blocks, each with the same lines. The text above a word line is no part."""
    fields = [(role, field.value) for field in record if (role := field.tier.role) in (top, *_ALIGNED[2:]) and role]
    blocks: list[dict[str, str]] = []
    for role, value in fields:
        if not blocks or (role == fields[0][0] and len(blocks[-1]) > 1):
            blocks.append({})
        blocks[-1][role] = f"{blocks[-1].get(role, '')} {value}".strip()
    return blocks


def _milliseconds(time: str) -> int | None:
    """From seconds, or from hours, minutes and seconds."""
    if not re.fullmatch(r"([0-9]{1,9}:){0,2}[0-9]{1,9}(\.[0-9]*)?", time):
        return None
    return round(1000 * sum(float(part) * 60**power for power, part in enumerate(reversed(time.split(":")))))
