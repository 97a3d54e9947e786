"""Short checksums, by which a file records that a value stood there without repeating the value.

They are stored in users' files, so the way they are computed can never change.
"""

import string
import zlib
from functools import lru_cache

from fewtrees.corpus.spacing import nfc

DIGEST_LENGTH = 3
_ALPHABET = string.digits + string.ascii_lowercase


@lru_cache(maxsize=2**16)
def digest(value: str | None, length: int = DIGEST_LENGTH) -> str:
    """Return a checksum of `length` letters and digits, at most six. Three miss one change in 46,656.

    What editors change unasked makes no difference: the composition of accents, and the order of features.
    """
    items = sorted(nfc(value or "_").split("|"))
    number = zlib.crc32("|".join(items).encode(errors="replace"))
    characters = []
    for _ in range(length):
        number, place = divmod(number, len(_ALPHABET))
        characters.append(_ALPHABET[place])
    return "".join(characters)
