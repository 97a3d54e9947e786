"""Stored files that carry the number of their format."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from fewtrees.errors import InputError
from fewtrees.utils.settings import JSON_FAULTS, S


def check_format(content: Mapping[str, object], newest: int, name: str, path: Path) -> None:
    """Refuse a stored file whose format is newer than this version can read."""
    found = content.get("format")
    if isinstance(found, int) and found > newest:
        cause = f"{name} has format {found}, from a newer fewtrees, and this one reads up to {newest}"
        raise InputError(f"{cause}. Upgrade fewtrees.", path)


def read_versioned(path: Path, kind: type[S], newest: int, name: str, remedy: str) -> S:
    """Read a JSON file of any format up to `newest`, and give the `remedy` if it is damaged.

    A field that a later format adds needs a default, so that older files can still be read.
    """
    try:
        content = msgspec.json.decode(path.read_bytes().decode("utf-8-sig"), type=dict)
        check_format(content, newest, name, path)
        return msgspec.convert(content, kind)
    except (OSError, *JSON_FAULTS) as error:
        raise InputError(f"{name} is damaged: {path.name}: {error}. {remedy}", path.parent) from None
