"""The base of all typed settings: frozen, and refusing unknown keys and values out of range."""

from os import PathLike
from typing import Annotated, TypeVar

import msgspec

from fewtrees.errors import InputError

Count = Annotated[int, msgspec.Meta(ge=1)]
Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e12)]
NonNegative = Annotated[float, msgspec.Meta(ge=0, le=1e12)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


S = TypeVar("S", bound=Settings)


def converted(table: object, kind: type[S], source: str | PathLike[str], remedy: str) -> S:
    """Check a table that a user wrote."""
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("Object contains unknown field", "unknown key").replace("`$.", "`")
        raise InputError(f"{cause}. {remedy}", source) from None
