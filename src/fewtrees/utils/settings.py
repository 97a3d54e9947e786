"""The base of all typed settings: frozen, and refusing unknown keys and values out of range."""

import hashlib
from os import PathLike
from typing import Annotated, TypeVar

import msgspec

from fewtrees.errors import InputError

Count = Annotated[int, msgspec.Meta(ge=1)]
Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e12)]
NonNegative = Annotated[float, msgspec.Meta(ge=0, le=1e12)]

# All that decoding a damaged JSON file can raise.
JSON_FAULTS = (msgspec.MsgspecError, UnicodeError, RecursionError)


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of settings that cannot be changed, and that refuses a key it does not know."""


S = TypeVar("S", bound=Settings)


def converted(table: object, kind: type[S], source: str | PathLike[str], remedy: str) -> S:
    """Turn a table that a user wrote into settings of this kind, or refuse it with the remedy."""
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("Object contains unknown field", "unknown key").replace("`$.", "`")
        raise InputError(f"{cause}. {remedy}", source) from None


def digest(*parts: object) -> str:
    """Return a hash that leaves out keys at their defaults, so that it survives a release that adds a key."""
    return hashlib.sha256(msgspec.json.encode(_without_defaults(parts))).hexdigest()


def _without_defaults(value: object) -> object:
    if isinstance(value, Settings):
        given = {
            field.name: getattr(value, field.name)
            for field in msgspec.structs.fields(value)
            if getattr(value, field.name)
            != (field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory())
        }
        return [value.__struct_config__.tag, _without_defaults(given)]
    if isinstance(value, dict):
        return {key: _without_defaults(item) for key, item in value.items()}
    return list(map(_without_defaults, value)) if isinstance(value, list | tuple) else value
