"""Toolbox and Shoebox: fields that start with a backslash and a marker, and whose markers differ by project."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fewtrees.corpus.interlinear.evidence import are_identifiers
from fewtrees.corpus.interlinear.languages import language_in
from fewtrees.corpus.interlinear.lines import DETAILS, add_lines
from fewtrees.corpus.interlinear.names import OTHER, name_words, role_by_name
from fewtrees.corpus.interlinear.roles import FORMS, Choices, assign_line_roles
from fewtrees.corpus.interlinear.spelling import are_alike, cleaned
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
_ALIGNED = (*FORMS, *DETAILS)


@dataclass(slots=True)
class _Field:
    tier: Tier
    # As it was written, since its columns count.
    value: str
    line: int


def read_toolbox(chunks: Iterable[str], source: str | None, choices: Choices) -> Interlinear:
    """Read a Toolbox text, in which each record is a sentence."""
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
        title = next((cleaned(field.value) for field in record if field.tier.role == "title"), None)
        # Some projects repeat the text's name in each record.
        if title is not None and (not title or title != texts[-1].title):
            texts.append(Text([], title=title))
        phrase = _phrase(record)
        if phrase.tokens or phrase.translations or phrase.reference:
            texts[-1].phrases.append(phrase)
    # ELAN names the recording once, at the top or the bottom.
    sounds = {cleaned(field.value) for field in fields if field.tier.name.lower() == "\\elanmediaurl"}
    if len(sounds) == 1:
        for phrase in (phrase for text in texts for phrase in text.phrases):
            phrase.sound = min(sounds)
    return Interlinear(texts, tiers)


def _fields(text: str) -> list[_Field]:
    """Split the file into fields. A line without a marker continues the field above it."""
    tiers: dict[str, Tier] = {}
    fields: list[_Field] = []
    for number, line in enumerate(re.split(r"\r*\n|\r", text), 1):
        if found := _FIELD.match(line):
            fields.append(_Field(tiers.setdefault(found[1].lower(), Tier(found[1])), found[2], number))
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
    frequent = [tier for tier in tiers if len(tier.values) > max(most / 4, 1)]
    for tier in frequent:
        # What stands among the lines of every sentence, and differs each time, names no text.
        is_inside_record = any(other.role in ("reference", *_ALIGNED) for other in tiers[: tiers.index(tier)])
        if tier.role == "title" and is_inside_record and len(set(tier.values)) > len(tier.values) / 2:
            tier.role = OTHER
    for role in ("title", "begin", "end"):
        # Of rivals, the fullest stays. Where a text has both, its ID wins over its title.
        rivals = sorted((tier for tier in tiers if tier.role == role), key=lambda t: (t.name != "\\id", -len(t.values)))
        for tier in rivals[1:]:
            tier.role = OTHER
    if "reference" not in (*choices.roles, *(tier.role for tier in tiers)):
        distinct = (tier for tier in frequent if len(set(tier.values)) > len(tier.values) / 2 or tier.role is None)
        if first := next((t for t in distinct if t.role in (None, "title") and are_identifiers(t.values)), None):
            first.role = "reference"
    assign_line_roles(tiers, _rows(tiers, fields), choices)


def _rows(tiers: list[Tier], fields: list[_Field]) -> list[dict[Tier, str]]:
    """Group the fields by sentence before the roles are known, with the first line of each marker."""
    most = max(len(tier.values) for tier in tiers)
    opener = next(tier for tier in tiers if len(tier.values) >= most / 2)
    rows: list[dict[Tier, str]] = []
    for field in fields:
        if field.tier is opener:
            rows.append({})
        if rows:
            rows[-1].setdefault(field.tier, cleaned(field.value))
    return rows


def _tell_text_from_words(tiers: list[Tier], choices: Choices) -> None:
    """Of two lines of transcription, take the one just above the morphemes as the words that are aligned with them."""
    roles = [tier.role for tier in tiers]
    if "morph" not in roles[1:] or "word" in (*roles, *choices.roles) or "text" in choices.roles:
        return
    place = roles.index("morph", 1)
    above, morph = tiers[place - 1], tiers[place]
    is_transcription = above.role == "text" or (not above.role and are_alike([(above.values[0], morph.values[0])]))
    if is_transcription and any(tier.role == "text" and tier is not above for tier in tiers):
        above.role = "word"


def _records(fields: list[_Field]) -> Iterator[list[_Field]]:
    """Split the fields into records. One starts at a title or a reference, or where text follows translated text."""
    order = list(dict.fromkeys(field.tier.role for field in fields if field.tier.role in (*_ALIGNED, "translation")))
    has_references = any(field.tier.role == "reference" for field in fields)
    record: list[_Field] = []
    seen: set[str | None] = set()
    for field in fields:
        role = field.tier.role
        has_words = not seen.isdisjoint(_ALIGNED)
        is_repeated = role in seen and order[:1] == [role]
        is_done = "translation" in seen or not (has_references or "translation" in order)
        is_new_title = role == "title" and (has_words or "title" in seen)
        if record and (role == "reference" or is_new_title or (is_repeated and is_done and has_words)):
            yield record
            record, seen = [], set()
        record.append(field)
        seen.add(role)
    yield record


def _phrase(record: list[_Field]) -> Phrase:
    parts: dict[Tier, list[str]] = defaultdict(list)
    for field in record:
        parts[field.tier].append(field.value)
    whole = {tier: cleaned(" ".join(lines)) for tier, lines in parts.items()}
    values = {tier.role: value for tier, value in whole.items()}
    phrase = Phrase([], values.get("text", ""), values.get("reference", ""), line=record[0].line)
    phrase.source_id = phrase.reference
    phrase.speaker = values.get("speaker", "")
    phrase.translations = [
        (language_in(name_words(tier.name)), text)
        for tier, text in whole.items()
        if text and tier.role == "translation"
    ]
    # Toolbox plays `story.wav 1.5 3.25` from the first time to the second.
    clip = re.fullmatch(r"(.*?)(?: ([\d.]+) ([\d.]+))?", values.get("sound", ""))
    phrase.sound, *times = clip.groups("") if clip else ("", "", "")
    begin, end = (_milliseconds(values.get(edge) or time) for edge, time in zip(("begin", "end"), times, strict=True))
    phrase.times = None if begin is None or end is None else (begin, end)
    for lines in _blocks(record, "word" if values.get("word") else "text"):
        add_lines(phrase, lines)
    return phrase


def _blocks(record: list[_Field], top: str) -> list[dict[str, str]]:
    """Return the lines, by role, of each block that a sentence is wrapped into. `top` is the role of its words."""
    fields = [(field.tier.role, field.value) for field in record if field.tier.role in (top, "morph", *DETAILS)]
    blocks: list[dict[str, str]] = []
    for role, value in fields:
        if not blocks or (role == fields[0][0] and len(blocks[-1]) > 1):
            blocks.append({})
        block = blocks[-1]
        block[str(role)] = f"{block[role]} {value}" if role in block else value
    return blocks


def _milliseconds(time: str) -> int | None:
    """Read a time in seconds, or in hours, minutes and seconds."""
    if not re.fullmatch(r"([0-9]{1,9}:){0,2}[0-9]{1,9}(\.[0-9]*)?", time):
        return None
    return round(1000 * sum(float(part) * 60**power for power, part in enumerate(reversed(time.split(":")))))
