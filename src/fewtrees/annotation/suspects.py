"""What `audit` reports, and `review` reads back."""

from pathlib import Path

import msgspec

from fewtrees.errors import InputError
from fewtrees.utils.files import read_chunks
from fewtrees.utils.settings import JSON_FAULTS


class Arc(msgspec.Struct, frozen=True):
    head: int
    relation: str | None


class Suspect(msgspec.Struct, frozen=True, kw_only=True):
    """`probability` is the model's for the annotated arc. `line` is where the sentence starts."""

    sent_id: str | None
    word: int
    form: str
    annotated: Arc
    proposed: Arc
    probability: float
    proposed_probability: float
    text: str
    file: str | None
    line: int | None


def read_suspects(path: Path) -> list[Suspect]:
    try:
        return msgspec.json.decode("".join(read_chunks(path)), type=list[Suspect])
    except JSON_FAULTS as error:
        raise InputError(f"not a list of suspect arcs: {error}. Write it with 'fewtrees audit --json'.", path) from None
