"""Regular expressions in Grew's two spellings, with a limit on the time that they may take."""

import math
import re
import time

import regex

from fewtrees.errors import InputError

# An expression may take this long, and a little more for each value that it is tried on.
_SECONDS, _SECONDS_A_VALUE = 1.0, 0.0002
# `regex` writes counted repeats out in full, so nested ones would fill the memory.
_MAX_REPEATS = 100_000
_OCAML_PIECE = re.compile(r"\[\^?\]?[^\]]*\]|\\.|.", re.DOTALL)


class ExpressionError(Exception):
    """An expression that cannot be used. The reader of the request adds its place."""


class Expression:
    """A test of whether a whole value fits an expression in Perl's syntax. `written` is how its author spelled it."""

    def __init__(self, pattern: str, written: str, ignore_case: bool = False):
        counts = [max(1, int(count[:9])) for count in re.findall(r"\{\s*([0-9]+)", pattern)]
        if math.prod(counts) > _MAX_REPEATS:
            raise ExpressionError("this regular expression repeats too much. Use * or + in place of the counts.")
        try:
            self._compiled = regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
        except (regex.error, RecursionError, OverflowError) as error:
            raise ExpressionError(
                f"this is no regular expression: {getattr(error, 'msg', 'it is too deep')}."
            ) from None
        self._written = written
        self._seconds_left = _SECONDS

    def __call__(self, value: str | None) -> bool:
        if value is None:
            return False
        started = time.thread_time()
        try:
            fits = self._compiled.fullmatch(value, timeout=max(self._seconds_left, 0)) is not None
        except TimeoutError:
            cause = f"the regular expression {self._written} is too slow, and was stopped at '{value[:40]}'"
            raise InputError(f"{cause}. Simplify it: a repeat inside a repeat is the usual cause.") from None
        spent = time.thread_time() - started
        self._seconds_left = min(_SECONDS, self._seconds_left + _SECONDS_A_VALUE - spent)
        return fits


def from_ocaml(pattern: str) -> str:
    r"""Return in Perl's syntax what Grew's `re"..."` says in OCaml's, where groups are `\(a\|b\)`."""
    return "".join(map(_from_ocaml_piece, _OCAML_PIECE.findall(pattern)))


def _from_ocaml_piece(piece: str) -> str:
    # Grew would take these for plain characters and find nothing, which is never what was meant.
    if piece == "|":
        raise ExpressionError('in re"...", write \\| for "or", and [|] for the bar itself. Or write it as /a|b/.')
    if re.fullmatch(r"\\[ac-zA-Z]", piece):
        raise ExpressionError(f're"..." has no {piece}. Write the expression between slashes, as in /{piece}+/.')
    if piece in ("\\|", "\\(", "\\)"):
        return piece[1]
    if piece in ("(", ")", "{", "}"):
        return "\\" + piece
    if piece.startswith("[") and len(piece) > 1:
        return "[" + piece[1:].replace("\\", "\\\\").replace("[", "\\[")
    return piece
