"""Suspect arcs, as `audit` reports them and `review` reads them back."""

from pathlib import Path

import msgspec

from fewtrees.errors import InputError
from fewtrees.utils.files import read_chunks
from fewtrees.utils.settings import JSON_FAULTS


class Arc(msgspec.Struct, frozen=True):
    """A word's head and relation."""

    head: int
    relation: str | None


class Suspect(msgspec.Struct, frozen=True, kw_only=True):
    """An arc that is probably wrong. `probability` is the annotated arc's, and `line` is where its sentence starts."""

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
    """Read the file that `audit --json` wrote."""
    try:
        return msgspec.json.decode("".join(read_chunks(path)), type=list[Suspect])
    except JSON_FAULTS as error:
        raise InputError(f"not a list of suspect arcs: {error}. Write it with 'fewtrees audit --json'.", path) from None
