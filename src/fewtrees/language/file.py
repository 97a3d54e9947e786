"""Reading and editing a language file. A mistake in it gets its line and a remedy."""

import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

from fewtrees.corpus.spacing import nfc
from fewtrees.errors import InputError
from fewtrees.language.statements import Language, Side, Usage
from fewtrees.ud.inventory import RELATIONS, UPOS_TAGS, universal
from fewtrees.utils.files import StrPath, read_chunks, split_lines

FORMAT = 1
SECTIONS = ("order", "tags", "features", "glosses", "clitics")
# The value of an entry that is still to be filled in.
UNSAID = "?"

_MAX_CHARACTERS = 1_000_000
_FEATURE = re.compile(r"[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?=[A-Z0-9][A-Za-z0-9]*(,[A-Z0-9][A-Za-z0-9]*)*")
_RELATION = re.compile(r"[a-z]+(:[a-z]+)?")
# What word processors and some editors put in for the quotation marks and the spaces that were typed.
_TYPOGRAPHY = str.maketrans(dict.fromkeys("“”„«»", '"') | {"\xa0": " "})
_BARE_KEY = re.compile(r"""(?m)^([ \t]*)([^\s"'#\[\]=\\][^"#=\\\n]*?)(?=[ \t]*=)""")
_EXAMPLES = {
    "order": 'obj = "before"',
    "tags": 'ideo = "ADV"',
    "features": 'NSG = "Number=Plur"',
    "glosses": 'iam = { upos = "AUX", deprel = "aux" }',
    "clitics": 'split = ["OBJ", "TOP"], or split = true',
}


def path_beside(treebank: StrPath) -> Path:
    """Return the place of a treebank's own language file: story.language.toml, for story.conllu."""
    path = Path(treebank)
    return path.parent / f"{path.stem}.language.toml"


def find_language(given: StrPath | None, *treebanks: StrPath) -> Path | None:
    """Return the file that was given, or else the first that lies beside one of these treebanks."""
    if given is not None:
        return Path(given)
    return next(filter(Path.is_file, map(path_beside, treebanks)), None)


def read_language(path: StrPath | None) -> Language:
    """Read a language file. With no path, return the language of which nothing is stated."""
    if path is None:
        return Language()
    lines = []
    size = 0
    for line in split_lines(read_chunks(path), path):
        lines.append(f"{line}\n")
        size += len(line) + 1
        if size > _MAX_CHARACTERS:
            cause = f"has more than {_MAX_CHARACTERS:,} characters, the limit for a language file"
            raise InputError(f"{cause}. 'fewtrees language' writes one.", path)
    return parse_language("".join(lines), str(path))


def language_or_remembered(given: Language | None, remembered: str | None) -> Language:
    """Return the language that was given, or else the one whose text a model remembers."""
    return given if given is not None else parse_language(remembered or "")


def parse_language(text: str, source: str | None = None) -> Language:
    """Return what this text of a language file states."""
    text = nfc(text)
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        text = _BARE_KEY.sub(_quoted_key, text.translate(_TYPOGRAPHY))
        content = _loaded(text, source)
    return _Checker(text, source).language(content)


def with_entry(language: Language, section: str | None, key: str, value: object) -> Language:
    """Return the language with one entry set, or with None removed. The comments and the order of its text stay.

    `section` is None for the name and the code. `value` is as in the file, so a gloss's is a dict. Nothing is written.
    """
    import tomlkit

    document = tomlkit.parse(language.text)
    table: Any = document if section is None else document.setdefault(section, tomlkit.table())
    # A key that was typed with dots and no quotation marks is a table within the table.
    *outer, last = key.split(".")
    if outer and key not in table:
        with suppress(KeyError, TypeError):
            inner = table
            for name in outer:
                inner = inner[name]
            del inner[last]
    if value is None:
        table.pop(key, None)
    elif isinstance(value, Mapping):
        inline = tomlkit.inline_table()
        inline.update({name: item for name, item in value.items() if item})
        table[key] = inline
    else:
        table[key] = value
    return parse_language(tomlkit.dumps(document), language.source)


def entry_lines(text: str) -> dict[tuple[str, ...], int]:
    """Return the line of each section, as ("tags",), and of each entry, as ("tags", "n")."""
    found: dict[tuple[str, ...], int] = {}
    section: tuple[str, ...] = ()
    for number, line in enumerate(text.split("\n"), 1):
        is_header = line.lstrip().startswith("[")
        # The first line of a list that goes on is no TOML by itself.
        for attempt in (line, f"{line.partition('=')[0]} = 0"):
            with suppress(tomllib.TOMLDecodeError):
                keys = () if is_header else section
                content: Any = tomllib.loads(attempt)
                while isinstance(content, dict) and content:
                    key, content = next(iter(content.items()))
                    keys += (key,)
                    found.setdefault(keys, number)
                    if len(keys) > 2:
                        found.setdefault((keys[0], ".".join(keys[1:])), number)
                if is_header:
                    section = keys
                break
    return found


def _quoted_key(found: re.Match[str]) -> str:
    """Put quotation marks around a key that needs them, such as one in Cyrillic."""
    return found[0] if re.fullmatch(r"[A-Za-z0-9_.-]+", found[2]) else f'{found[1]}"{found[2]}"'


def _loaded(text: str, source: str | None) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        pass
    # Only tomlkit gives the line of a fault as a number.
    import tomlkit
    from tomlkit.exceptions import ParseError, TOMLKitError

    lines = text.split("\n")
    if repeated := _first_repeated(lines):
        raise InputError("this entry or section stands twice. Keep one.", source, repeated)
    number = None
    with suppress(TOMLKitError, RecursionError):
        try:
            tomlkit.parse(text)
        except ParseError as error:
            number = min(error.line, len(text.rstrip("\n").split("\n")))
    quoted = f"'{lines[number - 1].strip()[:60]}'" if number else "it"
    remedy = 'Write a section as [order], and an entry as obj = "before", with the quotation marks.'
    raise InputError(f"{quoted} cannot be read as part of a language file. {remedy}", source, number)


def _first_repeated(lines: list[str]) -> int | None:
    """Return the number of the first line that gives a section or a key again."""
    seen = set()
    header = ""
    for number, line in enumerate(lines, 1):
        is_header = line.lstrip().startswith("[")
        keys = max(entry_lines(line if is_header else f"{line.partition('=')[0]} = 0"), key=len, default=())
        if is_header:
            header = ".".join(keys)
        if keys and (header, is_header, keys) in seen:
            return number
        seen.add((header, is_header, keys))
    return None


class _Checker:
    """Turns a file's TOML into a `Language`, and refuses the first entry that makes no sense."""

    def __init__(self, text: str, source: str | None):
        self._text = text
        self._source = source

    def language(self, content: dict[str, Any]) -> Language:
        if content.get("format", FORMAT) != FORMAT:
            self._refuse(("format",), "this file is for a newer fewtrees. Upgrade fewtrees.")
        for key, value in content.items():
            if key in SECTIONS and not isinstance(value, dict):
                self._refuse((key,), f"'{key}' is a section. Write [{key}], and under it {_EXAMPLES[key]}.")
            if key not in (*SECTIONS, "name", "code", "format"):
                remedy = f"The file has a name, a code, and entries under {', '.join(f'[{s}]' for s in SECTIONS)}."
                self._refuse(
                    (key,), f"'{key}' is not known here.{suggestion(key, [*SECTIONS, 'name', 'code'])} {remedy}"
                )
        code = self._string(("code",), content.get("code", "")).lower()
        if code not in ("", UNSAID) and not re.fullmatch("[a-z]{2,3}", code):
            self._refuse(("code",), f"'{code}' is no ISO 639 code. Give its two or three letters, as in \"kgv\".")
        name = self._string(("name",), content.get("name", ""))
        return Language(
            self._text,
            self._source,
            name=None if name in ("", UNSAID) else name,
            code=None if code in ("", UNSAID) else code,
            order=dict(self._order(key, value) for key, value in self._entries(content, "order") if value != ""),
            tags={key: self._tag(key, value) for key, value in self._entries(content, "tags")},
            features={key: self._features(key, value) for key, value in self._entries(content, "features")},
            glosses={key: self._usage(key, value) for key, value in self._entries(content, "glosses") if value != {}},
            clitics=self._clitics(content.get("clitics", {})),
        )

    def _entries(self, content: dict[str, Any], section: str) -> Iterator[tuple[str, Any]]:
        """Yield a section's entries that say something. TOML reads PST.UNW as a table, and that is undone here."""
        waiting = list(content.get(section, {}).items())
        while waiting:
            key, value = waiting.pop(0)
            is_table = isinstance(value, dict) and value
            if is_table and (section != "glosses" or all(isinstance(inner, dict) for inner in value.values())):
                waiting[:0] = [(f"{key}.{name}", inner) for name, inner in value.items()]
            elif value != UNSAID:
                yield key, value

    def _order(self, key: str, value: object) -> tuple[str, Side]:
        place = ("order", key)
        relation = self._relation(place, key)
        side = self._string(place, value).lower()
        if relation == "root":
            self._refuse(place, "the root has no head to stand before or after. Remove this entry.")
        if side not in ("before", "after"):
            remedy = 'Write "before" or "after", or leave the entry out if both are usual.'
            self._refuse(place, f"'{side}' is no side of a head. {remedy}")
        return relation, "before" if side == "before" else "after"

    def _tag(self, key: str, value: object) -> str:
        place = ("tags", key)
        upos = self._string(place, value)
        return "_" if upos in ("", "_") else self._upos(place, upos)

    def _features(self, key: str, value: object) -> str:
        place = ("features", key)
        text = re.sub(r"\s*=\s*", "=", self._string(place, value))
        features = [feature for feature in re.split(r"[|;\s]+|,\s*(?=[\w\[\]]+=)", text) if feature not in ("", "_")]
        for feature in features:
            if not _FEATURE.fullmatch(feature):
                remedy = 'Write it with capitals, as in "Number=Plur" or "Mood=Imp|Polarity=Neg", or "" for none.'
                self._refuse(place, f"'{feature}' is not a feature as UD writes it. {remedy}")
        return "|".join(sorted(features, key=str.lower))

    def _usage(self, key: str, value: object) -> Usage:
        place = ("glosses", key)
        if not isinstance(value, dict):
            self._refuse(place, f"'{key}' needs a UPOS or a relation in braces. Write it as {_EXAMPLES['glosses']}.")
        for name in value.keys() - set(Usage._fields):
            self._refuse(place, f"a gloss has no '{name}'. Give it upos or deprel, as in {_EXAMPLES['glosses']}.")
        upos, deprel = (self._string(place, value.get(name, "")).strip(UNSAID) for name in Usage._fields)
        return Usage(self._upos(place, upos) if upos else None, self._relation(place, deprel) if deprel else None)

    def _clitics(self, section: dict[str, Any]) -> bool | tuple[str, ...] | None:
        for key in section.keys() - {"split"}:
            self._refuse(("clitics", key), f"[clitics] has no '{key}'. Write {_EXAMPLES['clitics']}.")
        split = section.get("split")
        if split is None or isinstance(split, bool):
            return split
        if not isinstance(split, list) or not all(isinstance(gloss, str) for gloss in split):
            self._refuse(("clitics", "split"), f"split is a list of glosses, or true. Write {_EXAMPLES['clitics']}.")
        return tuple(split)

    def _upos(self, place: tuple[str, ...], tag: str) -> str:
        if tag.upper() not in UPOS_TAGS:
            remedy = f"Use one of {', '.join(sorted(UPOS_TAGS))}."
            self._refuse(place, f"'{tag}' is not one of UD's tags.{suggestion(tag.upper(), UPOS_TAGS)} {remedy}")
        return tag.upper()

    def _relation(self, place: tuple[str, ...], name: str) -> str:
        relation = name.strip().lower()
        if not _RELATION.fullmatch(relation) or universal(relation) not in RELATIONS:
            remedy = f"Use one of {', '.join(sorted(RELATIONS))}."
            self._refuse(place, f"'{name}' is not one of UD's relations.{suggestion(relation, RELATIONS)} {remedy}")
        return relation

    def _string(self, place: tuple[str, ...], value: object) -> str:
        if not isinstance(value, str):
            example = _EXAMPLES.get(place[0], 'name = "Kalamang"')
            self._refuse(place, f"'{place[-1]}' needs one value in quotation marks. Write it as {example}.")
        return value.strip()

    def _refuse(self, place: tuple[str, ...], message: str) -> NoReturn:
        lines = entry_lines(self._text)
        raise InputError(message, self._source, lines.get(place) or lines.get(place[:1]))


def suggestion(typed: str, known: Collection[str]) -> str:
    """Return a question, with a space before it, that names what was probably meant, or "" if nothing is near."""
    by_lower_case = {name.lower(): name for name in sorted(known)}
    near = get_close_matches(typed.lower(), by_lower_case, 1, 0.65)
    return f" Did you mean '{by_lower_case[near[0]]}'?" if near else ""
