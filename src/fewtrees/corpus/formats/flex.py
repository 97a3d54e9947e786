"""FLEx's interlinear export: texts, paragraphs, phrases, words and morphs, each with items by type and language."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from fewtrees.corpus.formats.xml_tree import milliseconds, read_xml, text_of
from fewtrees.corpus.interlinear.languages import language_code
from fewtrees.corpus.interlinear.morphemes import Morph, known, single_morph
from fewtrees.corpus.interlinear.roles import OTHER, Choices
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


def read_flex(chunks: Iterable[str], source: str | None, choices: Choices) -> Interlinear:
    root = read_xml(chunks, source, ("document", "interlinear-text"), "a FLEx interlinear export")
    texts = list(root.iter("interlinear-text"))
    items = _Items(texts, choices)
    if choices.writing_system and not items.has_writing_system(choices.writing_system):
        listed = ", ".join(sorted({tier.aliases[-1] for tier in items.tiers.values()}))
        raise InputError(f"has no writing system '{choices.writing_system}'. Name one of {listed}.", source)
    return Interlinear([_text(text, items) for text in texts], list(items.tiers.values()), items.remarks)


class _Items:
    """A tier is the items of one level, type and writing system, as in `morph-gls-en`."""

    def __init__(self, texts: list[Element], choices: Choices):
        self.tiers: dict[tuple[str, str], Tier] = {}
        self.remarks: Counter[str] = Counter()
        for level, element in _levels(texts):
            for key, value in _values(level, element).items():
                if key not in self.tiers:
                    self.tiers[key] = Tier("-".join(key), aliases=("-".join(key), *key))
                self.tiers[key].values.append(value)
        # For each level and role, its tiers: in the writing system asked for, then in the words', then the fullest.
        self._ranked: dict[tuple[str, str | None], list[tuple[str, str]]] = defaultdict(list)
        ranked = sorted(self.tiers, key=lambda key: (key[1] != choices.writing_system, -len(self.tiers[key].values)))
        script = next((language for kind, language in ranked if kind == "word-txt"), None)
        for key in sorted(ranked, key=lambda key: key[0].endswith(("-txt", "-cf")) and key[1] != script):
            tier = self.tiers[key]
            tier.role = choices.role(tier, _ROLES.get(key[0], OTHER))
            self._ranked[key[0].partition("-")[0], tier.role].append(key)
        for (_, role), keys in self._ranked.items():
            if role in ("word", "gloss") and len(keys) > 1:
                first, others = keys[0][1], ", ".join(key[1] for key in keys[1:])
                chosen = f"The {role} is in {first}, and only where that is empty in {others}"
                self.remarks[f"{chosen}. To choose otherwise, use --writing-system"] += 0

    def has_writing_system(self, code: str) -> bool:
        return any(language == code for _, language in self.tiers)

    def of(self, level: str, element: Element) -> dict[str | None, list[tuple[str, str]]]:
        """For each role, the element's values with their writing systems, the preferred one first."""
        values = _values(level, element)
        found = {
            role: [(key[1], values[key]) for key in keys if key in values]
            for (own, role), keys in self._ranked.items()
            if own == level
        }
        return defaultdict(list, found)

    def first(self, level: str, element: Element) -> dict[str | None, str]:
        return defaultdict(str, {role: own[0][1] for role, own in self.of(level, element).items() if own})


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


def _values(level: str, element: Element) -> dict[tuple[str, str], str]:
    values: dict[tuple[str, str], str] = {}
    for item in element.findall("item"):
        if value := text_of(item):
            key = f"{level}-{item.get('type', '')}", item.get("lang", "")
            values[key] = f"{values[key]} {value}" if values.get(key, value) != value else value
    return values


def _text(text: Element, items: _Items) -> Text:
    media = {file.get("guid"): cleaned(file.get("location", "")) for file in text.iterfind("media-files/media")}
    phrases = []
    for paragraph in text.iterfind("paragraphs/paragraph"):
        # Some exports have <word> in the place of <phrase>.
        own = [_phrase(phrase, items, media) for phrase in paragraph.iterfind("phrases/*")]
        if first := next((phrase for phrase in own if phrase.tokens), None):
            first.starts_paragraph = True
        phrases += own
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
        [(language_code(language), text) for language, text in items.of("phrase", phrase)["translation"]],
        values["speaker"] or cleaned(phrase.get("speaker", "")),
        media.get(phrase.get("media-file", ""), ""),
        None if begin is None or end is None else (begin, end),
        source_id=cleaned(phrase.get("guid", "")),
    )


def _tokens(word: Element, items: _Items) -> list[Token]:
    values = items.first("word", word)
    # Where a project has several analyses of a word, the first is the one in use.
    morphs = [morph for element in word.iterfind("morphemes[1]/morph") if (morph := _morph(element, items)).form]
    if form := values["word"] or "".join(morph.form for morph in morphs):
        return [Token(form, morphs, known(values["gloss"]), known(values["pos"]), values["lemma"], is_whole=True)]
    # FLEx takes digits, and words in other writing systems, for punctuation too.
    return list(map(Token, values["punctuation"].split()))


def _morph(element: Element, items: _Items) -> Morph:
    values, kind = items.first("morph", element), element.get("type", "")
    gloss = values["gloss"] and values["start of gloss"] + values["gloss"] + values["end of gloss"]
    # A star marks a bound stem.
    form, lemma = (values[role].lstrip("*") for role in ("morph", "lemma"))
    morph = single_morph(form or lemma, gloss, values["pos"], lemma)
    if morph.may_be_stem:
        morph.before, morph.after = _BOUNDARIES.get(kind, ("", ""))
    if kind:
        morph.may_be_stem = not kind.endswith(("fix", "clitic"))
    return morph
