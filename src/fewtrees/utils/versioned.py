"""Stored files that carry the number of their format."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from fewtrees.errors import InputError
from fewtrees.utils.settings import JSON_FAULTS, S


def check_format(content: Mapping[str, object], newest: int, name: str, path: Path) -> None:
    if isinstance(found := content.get("format"), int) and found > newest:
        cause = f"{name} has format {found}, from a newer fewtrees, and this one reads up to {newest}"
        raise InputError(f"{cause}. Upgrade fewtrees.", path)


def read_versioned(path: Path, kind: type[S], newest: int, name: str, remedy: str) -> S:
    """Older formats are read too, so a field that a later one adds needs a default. `remedy` is for damage."""
    try:
        content = msgspec.json.decode(path.read_bytes().decode("utf-8-sig"), type=dict)
        check_format(content, newest, name, path)
        return msgspec.convert(content, kind)
    except (OSError, *JSON_FAULTS) as error:
        raise InputError(f"{name} is damaged: {path.name}: {error}. {remedy}", path.parent) from None
