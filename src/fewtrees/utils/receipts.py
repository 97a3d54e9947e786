"""A receipt for each output file, which later proves that fewtrees wrote it and that nobody has changed it.

Receipts are kept in the cache, so the user's folders stay clean. Losing one costs no more than a refusal.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from fewtrees.errors import InputError
from fewtrees.utils.files import cache_folder, write_bytes

FORMAT = 1


class Receipt(msgspec.Struct, frozen=True):
    """The SHA-256 of the bytes that were written, and hashes of the names of the files that they were made from."""

    format: int
    digest: str
    sources: list[str]

    def is_for(self, path: Path) -> bool:
        """Tell whether the file still holds exactly what was written."""
        return self.digest == _digest(path)

    def has_sources(self, sources: list[str]) -> bool:
        return self.sources == [_hashed_name(source) for source in sources]


def keep_receipt(path: Path, sources: list[str]) -> None:
    """Record the file as it is now. A cache that cannot be written does not stop the command."""
    with suppress(OSError, InputError):
        if path.is_file():
            place = _place(path)
            place.parent.mkdir(parents=True, exist_ok=True)
            receipt = Receipt(FORMAT, _digest(path), [_hashed_name(source) for source in sources])
            write_bytes(place, msgspec.json.encode(receipt))


def receipt_of(path: Path) -> Receipt | None:
    """Return the receipt for the last output that was written at this path, if there is one."""
    try:
        receipt = msgspec.json.decode(_place(path).read_bytes(), type=Receipt)
    except (OSError, ValueError):
        return None
    return receipt if receipt.format == FORMAT else None


def is_changed_output(path: Path) -> bool:
    """Tell whether fewtrees wrote this file and someone has changed it since."""
    receipt = receipt_of(path)
    return receipt is not None and path.is_file() and not receipt.is_for(path)


def _hashed_name(name: str) -> str:
    return hashlib.sha256(os.fsencode(os.path.normcase(name))).hexdigest()[:32]


def _place(path: Path) -> Path:
    return cache_folder() / "outputs" / f"{_hashed_name(str(path.resolve()))}.json"


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
