"""What an adviser is shown of a sentence, and the label by which its answer finds the sentence again.

Nothing of a sentence leaves the machine but what this module writes. It names each thing that goes, so an item of MISC
or a comment that it does not know stays here.
"""

import hashlib
import json
import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

from fewtrees.corpus.drafts import confirmed_by_word, kept_by_word
from fewtrees.corpus.sentence import Sentence, Word, misc_value
from fewtrees.corpus.spacing import nfc
from fewtrees.corpus.translations import english_translation, translations
from fewtrees.language.glosses import gloss_by_morpheme
from fewtrees.language.statements import Language

TRANSLATION = "Translation:"
LABEL = re.compile(r"(?<![0-9a-z])s([0-9a-f]{10})(?:([xy])([0-9]{1,3}))?(?![0-9a-z])", re.IGNORECASE)

# A comment such as text_ipa or text_cyr holds the sentence itself, so only these codes are taken for translations.
_WIDELY_READ = re.compile(
    r"translation|text[_\[](af|am|ar|bg|bi|bn|ca|cs|da|de|el|es|fa|fi|fr|ha|he|hi|hu|id|it|ja|km|ko|lo|ms|my|ne|nl|no"
    r"|pl|pt|ro|ru|sv|sw|ta|te|th|tl|uk|ur|vi|zh|ara|arb|ben|bis|cmn|deu|fas|fil|fra|fre|ger|hau|hin|ind|ita|jpn|kor"
    r"|nep|nld|npi|por|rus|spa|swa|swh|tgl|tha|tpi|tur|vie|zho)(?![a-z])"
)
_NOT_IN_A_TAG = re.compile(r"[^\w\[\]=,|:@+-]")


class Label(NamedTuple):
    """A sentence's name in a request, such as S3fa09c12bex20.

    No record of a request is kept, so the label says all that counts. After the checksum come x and the number of
    `examples` in the request, or y and that number if they held this very sentence's tree.
    """

    checksum: str
    examples: int = 0
    saw_tree: bool = False

    def __str__(self) -> str:
        if not self.examples:
            return f"S{self.checksum}"
        return f"S{self.checksum}{'y' if self.saw_tree else 'x'}{self.examples}"

    @classmethod
    def matched(cls, found: re.Match[str]) -> "Label":
        """Return the label that `LABEL` has found."""
        return cls(found[1].lower(), int(found[3] or 0), found[2] in ("y", "Y"))


def wording(sentence: Sentence) -> tuple[str, ...]:
    """Return each word's gloss, or its form if it has none. Copies of a sentence have the same wording."""
    return tuple(nfc(gloss_by_morpheme(word) or word.form) for word in sentence.words)


def checksum(sentence: Sentence) -> str:
    """Return a checksum of the sentence's wording and its translation.

    Tags and arcs are left out, so an answer still fits after they were guessed again or corrected. So are hidden forms,
    because those of a short sentence could be found by trying.
    """
    content = json.dumps([wording(sentence), nfc(_translation(sentence, show_forms=False))])
    return hashlib.sha256(content.encode()).hexdigest()[:10]


def shows_form(word: Word, show_forms: bool) -> bool:
    """Tell whether a request holds a word of the language here. Punctuation is none, though it is always shown."""
    return _is_spelled(word) and (show_forms or not gloss_by_morpheme(word))


def shown(sentence: Sentence, language: Language, show_forms: bool, *, with_arcs: bool = False) -> str:
    """Return the lines that show a sentence: its translation, and then each word with its number."""
    lines = []
    if translation := _translation(sentence, show_forms):
        lines.append(f"{TRANSLATION} {quoted(translation)}")
    if sentence.multiwords:
        spans = ", ".join(f"{token.first}-{token.last}" for token in sentence.multiwords)
        lines.append(f"Written as one word: {spans}")
    for word, confirmed, kept in zip(sentence.words, confirmed_by_word(sentence), kept_by_word(sentence), strict=True):
        line = _word_line(word, confirmed | kept, language, show_forms)
        lines.append(f"{line} => {word.head}:{tag(word.deprel or 'dep')}" if with_arcs else line)
    return "\n".join(lines)


def quoted(text: str) -> str:
    """Return a user's text in quotation marks and on one line, with nothing in it that passes for a label."""
    visible = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in nfc(text))
    one_line = " ".join(visible.replace('"', "'").split())
    return '"' + LABEL.sub(lambda found: f"{found[0][0]} {found[0][1:]}", one_line) + '"'


def tag(text: str) -> str:
    """Return a tag, a relation or features as one piece, which needs no quotation marks."""
    return LABEL.sub("_", _NOT_IN_A_TAG.sub("_", text))


def _word_line(word: Word, persons: Collection[str], language: Language, show_forms: bool) -> str:
    """Return the word's number, UPOS, gloss, form and features. `persons` are the fields that are no guesses."""
    cells = [str(word.id), tag(word.upos or "_")]
    if word.upos and "upos" not in persons:
        cells[1] += "?"
    gloss = gloss_by_morpheme(word)
    if gloss:
        cells.append(quoted(gloss))
    whole_gloss = misc_value(word.misc, "Gloss")
    if whole_gloss and whole_gloss != gloss:
        cells.append(f"meaning {quoted(whole_gloss)}")
    if shows_form(word, show_forms) or not (_is_spelled(word) or word.form == gloss):
        cells.append(f"form {quoted(word.form)}")
    has_labels = bool(gloss) and any(morpheme.labels for morpheme in language.glossary.analysis(gloss).morphemes)
    if word.feats and "feats" in persons and not has_labels:
        cells.append(tag(word.feats))
    return " ".join(cells)


def _is_spelled(word: Word) -> bool:
    return any(unicodedata.category(character)[0] not in "PSZ" for character in word.form)


def _translation(sentence: Sentence, show_forms: bool) -> str:
    """Return one free translation, in English if there is one. None that gives the hidden forms away will do."""
    others = [text for key, text in translations(sentence).items() if show_forms or _WIDELY_READ.match(key)]
    candidates = filter(None, [english_translation(sentence), *others])
    return next((text for text in candidates if show_forms or not _repeats_forms(text, sentence)), "")


def _repeats_forms(text: str, sentence: Sentence) -> bool:
    """Tell whether a text holds most of the forms that the sentence's glosses do not give away themselves."""
    glossed = [(_plain_words(word.form), _plain_words(gloss_by_morpheme(word))) for word in sentence.words]
    hidden = [form for form, gloss in glossed if form and gloss and not form <= gloss]
    in_text = _plain_words(text)
    return sum(form <= in_text for form in hidden) > len(hidden) / 2


def _plain_words(text: str) -> set[str]:
    decomposed = unicodedata.normalize("NFD", text.casefold())
    return set(re.findall(r"\w+", "".join(c for c in decomposed if not unicodedata.combining(c))))
