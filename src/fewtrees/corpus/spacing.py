"""White space in plain text, and the MISC items that record it, under UDPipe's names."""

import re
import unicodedata

SPACING_ITEMS = ("SpacesAfter", "SpacesBefore", "SpacesInToken")

_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": "\\\\"}


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def line_ends(space: str) -> int:
    """Return how many lines end in this white space. A paragraph separator counts as a blank line."""
    if space in " ":
        return 0
    return len(f"{space}.".splitlines()) - 1 + space.count("\u2029")


def escape(text: str) -> str:
    """Return white space as MISC holds it. Unusual spaces are escaped, since UD refuses a MISC that ends in one."""
    return "".join(_ESCAPES.get(c) or (f"\\u{ord(c):04X}" if c.isspace() else c) for c in text)


def unescape(text: str) -> str:
    plain = {escaped: character for character, escaped in _ESCAPES.items()}
    return re.sub(r"\\(u[0-9A-F]{4}|[strnp\\])", lambda found: plain.get(found[0]) or chr(int(found[1][1:], 16)), text)


def as_udpipe_writes(item: str) -> str:
    """Return a MISC item with its unusual spaces unescaped, since UDPipe knows no escape for them."""
    return re.sub(r"\\\\|\\u([0-9A-F]{4})", lambda found: chr(int(found[1], 16)) if found[1] else found[0], item)


def space_after_items(space: str) -> list[str]:
    """Return the MISC items that record this white space after a token. One plain space needs none."""
    if space == " ":
        return []
    return [f"SpacesAfter={escape(space)}" if space else "SpaceAfter=No"]


def range_item(start: int, end: int) -> str:
    return f"TokenRange={start}:{end}"
