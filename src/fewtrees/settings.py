"""The base of all typed settings: frozen, and refusing unknown keys and values out of range."""

from typing import Annotated

import msgspec

Count = Annotated[int, msgspec.Meta(ge=1)]
Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e12)]
NonNegative = Annotated[float, msgspec.Meta(ge=0, le=1e12)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field=None):
    pass
