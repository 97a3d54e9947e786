"""The codes of the languages that glossed texts are commonly translated into."""

import re
from collections.abc import Iterable

# UD's code, then ISO 639's longer ones, Glottolog's, and names.
_NAMES = {
    "ar": "ara arb stan1318 arabic",
    "de": "deu ger stan1295 german deutsch",
    "en": "eng stan1293 english anglais inglés",
    "es": "spa stan1288 spanish español espanol castellano",
    "fi": "fin finn1318 finnish",
    "fr": "fra fre stan1290 french français francais",
    "hi": "hin hind1269 hindi",
    "id": "ind indo1316 indonesian",
    "it": "ita ital1282 italian",
    "ja": "jpn nucl1643 japanese",
    "ne": "nep npi nepa1254 nepali",
    "nl": "nld dutc1256 dutch",
    "pt": "por port1283 portuguese português",
    "ru": "rus russ1263 russian",
    "sv": "swe swed1254 swedish",
    "sw": "swa swh swah1253 swahili",
    "tpi": "tokp1240 pisin",
    "tr": "tur nucl1301 turkish",
    "zh": "zho cmn mand1415 chinese mandarin",
}
_CODES = {name: code for code, names in _NAMES.items() for name in (code, *names.split())}


def language_code(name: str) -> str:
    """Return UD's code for a language that is listed, and any other's ISO code as it is. A mere key gives none."""
    if name.lower() in _CODES:
        return _CODES[name.lower()]
    return name if name != "und" and re.fullmatch(r"[a-z]{2,3}([-_]\S+)?", name) else ""


def is_recording(writing_system: str) -> bool:
    """Tell whether this is the writing system in which FLEx stores the names of sound files."""
    return writing_system.lower().endswith("-audio")


def language_in(words: Iterable[str]) -> str:
    """Return the language that a tier's name mentions. `id` and `tr` mean other things there."""
    return next((_CODES[word] for word in words if word in _CODES and word not in ("id", "tr")), "")
