"""FLEx's interlinear export: texts, paragraphs, phrases, words and morphs, each with items by type and language."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from fewtrees.corpus.formats.xml_tree import milliseconds, read_xml, text_of
from fewtrees.corpus.interlinear.languages import is_recording, language_code
from fewtrees.corpus.interlinear.morphemes import Morph, known, single_morph
from fewtrees.corpus.interlinear.names import OTHER
from fewtrees.corpus.interlinear.roles import Choices
from fewtrees.corpus.interlinear.spelling import cleaned
from fewtrees.corpus.interlinear.texts import Interlinear, Phrase, Text, Tier, Token
from fewtrees.errors import InputError

_ROLES = {
    "text-title": "title",
    "text-title-abbreviation": "name",
    "phrase-segnum": "reference",
    "phrase-txt": "text",
    "phrase-gls": "translation",
    "word-txt": "word",
    "word-punct": "punctuation",
    "word-gls": "gloss",
    "word-pos": "pos",
    "morph-txt": "morph",
    "morph-cf": "lemma",
    "morph-gls": "gloss",
    "morph-glsPrepend": "start of gloss",
    "morph-glsAppend": "end of gloss",
    "morph-msa": "pos",
}
# The boundaries before and after a morph of each type, for projects that do not write them.
_BOUNDARIES = {
    "prefix": ("", "-"),
    "suffix": ("-", ""),
    "infix": ("-", "-"),
    "proclitic": ("", "="),
    "enclitic": ("=", ""),
}

# A tier's level and type, as in `morph-gls`, and its writing system.
_Key = tuple[str, str]


def read_flex(chunks: Iterable[str], source: str | None, choices: Choices) -> Interlinear:
    """Read a .flextext file, which may hold many texts."""
    root = read_xml(chunks, source, ("document", "interlinear-text"), "a FLEx interlinear export")
    texts = list(root.iter("interlinear-text"))
    items = _Items(texts, choices)
    writing_systems = {language for _, language in items.tiers}
    if choices.writing_system and choices.writing_system not in writing_systems:
        listed = ", ".join(sorted(writing_systems))
        raise InputError(f"has no writing system '{choices.writing_system}'. Name one of {listed}.", source)
    return Interlinear([_text(text, items) for text in texts], list(items.tiers.values()), items.remarks)


class _Items:
    """A file's items, as tiers. A tier is the items of one level, type and writing system, as in `morph-gls-en`."""

    def __init__(self, texts: list[Element], choices: Choices):
        self.tiers: dict[_Key, Tier] = {}
        self.remarks: Counter[str] = Counter()
        for level, element in _levels(texts):
            for key, value in _values(level, element).items():
                if key not in self.tiers:
                    self.tiers[key] = Tier("-".join(key), aliases=("-".join(key), *key))
                self.tiers[key].values.append(value)
        # For each level and role, its tiers: in the writing system asked for, then in the words', then the fullest.
        self._ranked: dict[tuple[str, str | None], list[_Key]] = defaultdict(list)
        ranked = sorted(self.tiers, key=lambda key: (key[1] != choices.writing_system, -len(self.tiers[key].values)))
        script = next((language for kind, language in ranked if kind == "word-txt"), None)
        for key in sorted(ranked, key=lambda key: key[0].endswith(("-txt", "-cf")) and key[1] != script):
            tier = self.tiers[key]
            tier.role = choices.role(tier, OTHER if is_recording(key[1]) else _ROLES.get(key[0], OTHER))
            self._ranked[key[0].partition("-")[0], tier.role].append(key)
        for (_, role), keys in self._ranked.items():
            if role in ("word", "gloss") and len(keys) > 1:
                first, others = keys[0][1], ", ".join(key[1] for key in keys[1:])
                chosen = f"The {role} is in {first}, and only where that is empty in {others}"
                self.remarks[f"{chosen}. To choose otherwise, use --writing-system"] += 0

    def of(self, level: str, element: Element) -> dict[str | None, list[tuple[_Key, str]]]:
        """Return, for each role, the element's values with their tiers' keys, the preferred one first."""
        values = _values(level, element)
        found = {
            role: [(key, values[key]) for key in keys if key in values]
            for (tier_level, role), keys in self._ranked.items()
            if tier_level == level
        }
        return defaultdict(list, found)

    def first(self, level: str, element: Element) -> dict[str | None, str]:
        """Return, for each role, the element's preferred value."""
        return defaultdict(str, {role: values[0][1] for role, values in self.of(level, element).items() if values})


def _levels(texts: list[Element]) -> Iterator[tuple[str, Element]]:
    for text in texts:
        yield "text", text
        for phrase in text.iterfind("paragraphs/paragraph/phrases/*"):
            yield "phrase", phrase
            for word in _words(phrase):
                yield "word", word
                yield from (("morph", morph) for morph in word.iterfind("morphemes/morph"))


def _words(phrase: Element) -> list[Element]:
    return phrase.findall("words/word")


def _values(level: str, element: Element) -> dict[_Key, str]:
    values: dict[_Key, str] = {}
    for item in element.findall("item"):
        if value := text_of(item):
            key = _key(level, item)
            values[key] = f"{values[key]} {value}" if values.get(key, value) != value else value
    return values


def _key(level: str, item: Element) -> _Key:
    return f"{level}-{item.get('type', '')}", item.get("lang", "")


def _text(text: Element, items: _Items) -> Text:
    media = {file.get("guid"): cleaned(file.get("location", "")) for file in text.iterfind("media-files/media")}
    phrases = []
    for paragraph in text.iterfind("paragraphs/paragraph"):
        # Some exports have <word> in the place of <phrase>.
        in_paragraph = [_phrase(phrase, items, media) for phrase in paragraph.iterfind("phrases/*")]
        if first := next((phrase for phrase in in_paragraph if phrase.tokens), None):
            first.starts_paragraph = True
        phrases += in_paragraph
    values = items.first("text", text)
    return Text(phrases, values["name"], values["title"])


def _phrase(phrase: Element, items: _Items, media: dict[str | None, str]) -> Phrase:
    values = items.first("phrase", phrase)
    tokens = [token for word in _words(phrase) for token in _tokens(word, items)]
    begin, end = (milliseconds(phrase.get(f"{edge}-time-offset")) for edge in ("begin", "end"))
    return Phrase(
        tokens or list(map(Token, values["text"].split())),
        values["text"],
        values["reference"],
        [(language_code(language), text) for (_, language), text in items.of("phrase", phrase)["translation"]],
        values["speaker"] or cleaned(phrase.get("speaker", "")),
        media.get(phrase.get("media-file", ""), ""),
        None if begin is None or end is None else (begin, end),
        source_id=cleaned(phrase.get("guid", "")),
    )


def _tokens(word: Element, items: _Items) -> list[Token]:
    by_role, values = items.of("word", word), items.first("word", word)
    # Where a project has several analyses of a word, the first is the one in use.
    morphs = _morphs(word.findall("morphemes[1]/morph"), items)
    if not (form := values["word"] or "".join(morph.form for morph in morphs)):
        # FLEx takes digits, and words in other writing systems, for punctuation too.
        return list(map(Token, values["punctuation"].split()))
    token = Token(form, morphs, known(values["gloss"]), known(values["pos"]), values["lemma"], is_whole=True)
    token.translit = next((spelling for _, spelling in by_role["word"][1:] if spelling != form), "")
    guessed_keys = {_key("word", item) for item in word.findall("item") if _is_guess(item)}
    guessed = {role for role in ("gloss", "pos") if by_role[role] and by_role[role][0][0] in guessed_keys}
    if any(_is_guess(part) for analysis in word.findall("morphemes[1]") for part in analysis.iter()):
        guessed.add("morphs")
    token.guessed = frozenset(guessed)
    return [token]


def _is_guess(element: Element) -> bool:
    """Tell whether FLEx only proposed this. A `guessByHumanApproved` was approved elsewhere, but not here."""
    return element.get("analysisStatus", "").startswith("guess")


def _morphs(elements: list[Element], items: _Items) -> list[Morph]:
    morphs: list[Morph] = []
    for element in elements:
        values, kind = items.first("morph", element), element.get("type", "")
        gloss = values["gloss"] and values["start of gloss"] + values["gloss"] + values["end of gloss"]
        morph = single_morph((values["morph"] or values["lemma"]).lstrip("*"), gloss, values["pos"], values["lemma"])
        if kind == "clitic" and len(elements) > 1:
            kind = "enclitic" if any(earlier.may_be_stem for earlier in morphs) else "proclitic"
        if morph.may_be_stem:
            morph.before, morph.after = _BOUNDARIES.get(kind, ("", ""))
        if kind:
            morph.may_be_stem = not kind.endswith(("fix", "clitic"))
        if morph.form:
            morphs.append(morph)
    return morphs
