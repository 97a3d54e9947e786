"""Grew's text as a syntax tree, with errors that point at the place, and that name what fewtrees does not read."""

import re
from functools import cache
from importlib.resources import files

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from fewtrees.corpus.spacing import nfc
from fewtrees.errors import InputError
from fewtrees.patterns.request import MAX_REQUEST_CHARACTERS, RequestError

Node = Tree[Token]

_IN_ORDER = "Each rule is applied once, in the order of the file."
_NO_NEW_WORDS = "Add, delete and move words on the review page."
_NO_LEXICONS = "Grew's lexicons are not supported. List the values, as in [lemma=a|b|c]."
# What to do instead of each of Grew's keywords that fewtrees does not read.
_UNSUPPORTED = {
    "strat": f"Remove it. {_IN_ORDER}",
    "package": f"Write the rules without it. {_IN_ORDER}",
    **dict.fromkeys(("import", "include"), "Put all the rules in one file."),
    **dict.fromkeys(("add_node", "del_node", "insert", "unorder"), _NO_NEW_WORDS),
    **dict.fromkeys(("append_feats", "prepend_feats"), "Copy each feature, as in N.Case = M.Case."),
}
_EXPECTED = {
    "NAME": "a node's name",
    "FIELD": "a node's value such as N.upos",
    "KEY": "a feature's name",
    "BARE": "a value",
    "SIGN": "'='",
    "INTEGER": "a number",
    "ORDER": "'<<'",
    "SHIFT": "'shift'",
}
_MAX_EXPECTED = 7


class Source:
    """The text of a request or of rules. `name` is its file, if it came from one."""

    def __init__(self, text: str, name: str | None = None):
        if len(text) > MAX_REQUEST_CHARACTERS:
            raise InputError(f"has more than {MAX_REQUEST_CHARACTERS:,} characters, the limit for a request.", name)
        self.text = nfc(text.replace("\r\n", "\n").replace("\r", "\n"))
        self.name = name

    def tree(self, start: str) -> Node:
        """Parse the text as this rule of `grew.lark`."""
        try:
            return _parser().parse(self.text, start=start)
        except UnexpectedInput as error:
            is_at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
            position = len(self.text.rstrip()) if is_at_end else error.pos_in_stream or 0
            raise RequestError(self._cause(error, position), self.text, position, self.name) from None

    def fault(self, cause: str, token: Token) -> RequestError:
        """Return the error that points at this token."""
        return RequestError(cause, self.text, token.start_pos or 0, self.name)

    def _cause(self, error: UnexpectedInput, position: int) -> str:
        before, rest = self.text[:position], self.text[position:]
        word = re.split(r"\W", rest, maxsplit=1)[0]
        if word in _UNSUPPORTED:
            return f"Grew's '{word}' is not supported. {_UNSUPPORTED[word]}"
        if rest.startswith("#BEGIN") or re.match(r"\(\s*\w+\s+from\b", rest):
            return _NO_LEXICONS
        if rest.startswith(("“", "”", "‘", "’")):
            return "this is a word processor's quotation mark. Type a straight one: \""
        if re.match(r'(re)?"(\\.|[^"\\\n])*$', rest.partition("\n")[0]):
            return "this quotation mark is never closed. Close it after the value."
        expected = _expected(error)
        if word in ("commands", "rule") and "'pattern'" in expected and "'rule'" not in expected:
            return "this belongs to a rule, which only 'fewtrees rewrite' applies. To search, give the request alone."
        found = f"'{word or rest[0]}' was not expected here" if rest else "the text ends too soon"
        if "a value" in expected or (re.search(r"=[^\s\]]+$", before) and "']'" in expected and rest[:1] != "}"):
            return f'{found}. A value with signs or spaces in it needs quotation marks, as in Gloss="go=PST".'
        return f"{found}. Write {' or '.join(expected[:_MAX_EXPECTED])}." if expected else f"{found}."


@cache
def _parser() -> Lark:
    grammar = files("fewtrees.patterns").joinpath("grew.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", start=["request", "rules", "command_list"])


def _expected(error: UnexpectedInput) -> list[str]:
    """Return, in words, what could have stood at the place of an error. Closing brackets come first."""
    assert isinstance(error, UnexpectedToken | UnexpectedCharacters)
    described = set()
    accepted: set[str] = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
    for name in accepted - {"$END", "_META"}:
        pattern = _parser().get_terminal(name).pattern
        if name in _EXPECTED or pattern.type == "str":
            described.add(_EXPECTED.get(name, f"'{pattern.value}'"))
    return sorted(described, key=lambda text: (text[1] not in "]}", text))
