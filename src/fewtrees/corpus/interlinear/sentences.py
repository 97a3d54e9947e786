"""Glossed texts to sentences, by UD's conventions."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from fewtrees.corpus.interlinear.morphemes import Morph, joined, pieces, stems
from fewtrees.corpus.interlinear.punctuation import (
    is_punctuation,
    is_symbol,
    marks_used_as_letters,
    spaced,
    split_punctuation,
)
from fewtrees.corpus.interlinear.spelling import cleaned
from fewtrees.corpus.interlinear.summary import Summary
from fewtrees.corpus.interlinear.tags import TagTable
from fewtrees.corpus.interlinear.texts import Interlinear, Phrase, Token
from fewtrees.corpus.interlinear.transcription import without_styles
from fewtrees.corpus.sentence import Sentence, Word

_LONGEST_NAME = 40
_DERIVATION = re.compile(r"([^<>]+)> ?([^<>]+)")
_GUESSED = "Left unconfirmed, since FLEx only guessed it: the analysis of {:,} of the words"
_UNALIGNED = "Lines with a cell that found no word are kept as comments in {:,} of the sentences"


def paragraph_comment(name: str) -> str:
    """Return the comment that opens a paragraph. It has an ID, since Arborator-Grew drops or refuses a bare one."""
    return f"# newpar id = {name}-p"


def as_identifier(name: str) -> str:
    """Make a name fit for a sent_id, which holds no white space, and in which a slash has a meaning."""
    return re.sub(r"[\s/\\]+", "_", cleaned(name)).strip("._")


class Names:
    """Gives out each name once. A repeated one gets a suffix, as in `story-2`."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def new(self, wanted: str) -> str:
        name = wanted
        while self._uses[name]:
            self._uses[wanted] += 1
            name = f"{wanted}-{self._uses[wanted]}"
        self._uses[name] = 1
        return name


@dataclass
class SentenceMaker:
    """Makes the sentences of all the files of one run, so that their names differ and their counts add up."""

    tags: TagTable
    summary: Summary = field(init=False)
    documents: Names = field(default_factory=Names)
    sent_ids: Names = field(default_factory=Names)

    def __post_init__(self) -> None:
        self.summary = Summary(self.tags)

    def sentences(self, file: Interlinear, file_name: str, source: str | None) -> Iterator[Sentence]:
        self.summary.add_file(file)
        tokens = (token for text in file.texts for phrase in text.phrases for token in phrase.tokens)
        if marks := marks_used_as_letters(token.form for token in tokens if not token.is_whole):
            self.summary.remarks[f"Read as letters, since they stand inside words: {' '.join(marks)}"] += 0
        for text in file.texts:
            phrases = [phrase for phrase in text.phrases if phrase.tokens]
            if empty := len(text.phrases) - len(phrases):
                self.summary.remarks["Left out, since they have no words: {:,} of the sentences"] += empty
            if not phrases:
                continue
            name = self.documents.new(_short(as_identifier(text.name or text.title)) or file_name)
            opening = [f"# newdoc id = {name}"]
            if text.title not in ("", name):
                opening.append(f"# title = {text.title}")
            for number, phrase in enumerate(phrases, 1):
                sentence = self._sentence(phrase, marks)
                sent_id = self._sent_id(as_identifier(phrase.reference), name, number, file.has_keys)
                if phrase.starts_paragraph:
                    opening.append(paragraph_comment(sent_id))
                sentence.comments[:0] = [*opening, f"# sent_id = {sent_id}"]
                sentence.source = source
                opening = []
                if phrase.unaligned:
                    self.summary.remarks[_UNALIGNED] += 1
                yield self.summary.counted(sentence)

    def _sent_id(self, reference: str, document: str, number: int, is_key: bool) -> str:
        """Name a sentence by its reference. A bare number, such as `1.2` or `a17`, gets its text's name before it."""
        stands_alone = reference and (is_key or re.search(r"[^\W\d_]{2}", reference))
        wanted = reference if stands_alone else f"{document}-{reference or number}"
        if (sent_id := self.sent_ids.new(wanted)) != wanted:
            self.summary.remarks["Given a suffix, since their reference is repeated: {:,} of the sentences"] += 1
        return sent_id

    def _sentence(self, phrase: Phrase, marks: str) -> Sentence:
        tokens = [part for token in phrase.tokens for part in split_punctuation(token, marks)]
        tokens = spaced(tokens, phrase.text, marks)
        tokens[-1].space_after = True
        sentence = Sentence([self._word(number, token) for number, token in enumerate(tokens, 1)], line=phrase.line)
        is_tagged = any(word.lemma or word.upos or word.xpos for word in sentence.words)
        comments = {
            "text": sentence.text,
            "source_id": phrase.source_id,
            "transcription": phrase.text if phrase.text != sentence.text else "",
            "example_language": phrase.language,
            **_translations(phrase),
            **phrase.unaligned,
            "speaker_id": phrase.speaker,
            "sound_url": phrase.sound,
            "sent_timecode": ", ".join(map(str, phrase.times or ())),
            # Beside a UPOS, `_` would say that the word has no features. This also tells parsing to keep the tags.
            "draft": "feats" if is_tagged else "",
        }
        sentence.comments = [f"# {key} = {value}" for key, value in comments.items() if value]
        return sentence

    def _word(self, number: int, token: Token) -> Word:
        word = Word(number, token.form)
        misc = {"Translit": token.translit}
        if is_symbol(token.form) and not token.is_whole and not token.morphs and not token.gloss:
            word.upos = "SYM"
        elif is_punctuation(token.form) and not token.is_whole:
            word.upos = "PUNCT"
        else:
            approved = _without_guesses(token)
            self._tag(word, approved)
            misc |= _glosses(approved) | self._guesses(token, approved)
        if token.times:
            misc["AlignBegin"], misc["AlignEnd"] = map(str, token.times)
        if not token.space_after:
            misc["SpaceAfter"] = "No"
        word.misc = [f"{key}={value}".replace("|", r"\p") for key, value in sorted(misc.items()) if value]
        return word

    def _tag(self, word: Word, token: Token) -> None:
        found = stems(token.morphs, self.tags)
        # A compound has no one stem to cite.
        word.lemma = token.lemma or (found[0].lemma if len(found) == 1 else "") or None
        if label := self._label(token):
            word.xpos = label.replace(" ", "_")
            word.upos = self.tags.upos(label)
            self.summary.labels[label] += 1

    def _guesses(self, token: Token, approved: Token) -> dict[str, str]:
        """Return, as items of MISC, what only a program proposed. No column of the word confirms it."""
        if not token.guessed:
            return {}
        self.summary.remarks[_GUESSED] += 1
        has_gloss = bool(_glosses(approved)["Gloss"])
        return {
            "GuessedPos": "" if self._label(approved) else self._label(token),
            "GuessedGloss": "" if has_gloss else _glosses(token)["Gloss"],
            "GuessedMSeg": "" if approved.morphs else _glosses(token)["MSeg"],
        }

    def _label(self, token: Token) -> str:
        """Return the word's part of speech, or else its stem's, as the affixes have changed it."""
        found = stems(token.morphs, self.tags)
        if token.pos or not found:
            return token.pos
        label = found[0].pos
        stem = next(place for place, morph in enumerate(token.morphs) if morph is found[0])
        # FLEx writes `v>n` for an affix that makes nouns of verbs. On each side, the nearest to the stem applies first.
        sides = [token.morphs[:stem][::-1], token.morphs[stem:]]
        changes = [[change for morph in side if (change := _DERIVATION.fullmatch(morph.pos))] for side in sides]
        while waiting := [side for side in changes if side]:
            side = next((side for side in waiting if side[0][1].strip() == label), waiting[0])
            label = side.pop(0)[2]
        return label


def _without_guesses(token: Token) -> Token:
    if not token.guessed:
        return token
    return replace(
        token,
        morphs=[] if "morphs" in token.guessed else token.morphs,
        gloss="" if "gloss" in token.guessed else token.gloss,
        pos="" if "pos" in token.guessed else token.pos,
    )


def _glosses(token: Token) -> dict[str, str]:
    morphs = token.morphs
    misc = {"Gloss": token.gloss, "MSeg": joined(morphs, [morph.form for morph in morphs]) if morphs else ""}
    if any(morph.gloss for morph in morphs):
        misc["Gloss"] = token.gloss or joined(morphs, [morph.gloss or "?" for morph in morphs])
        misc["MGloss"] = joined(morphs, list(map(_morpheme_gloss, morphs)))
    # A word's XPOS is its host's, so a clitic's part of speech is kept for when it becomes a word of its own.
    if any(morph.pos and "=" in (morph.before, morph.after) for morph in morphs) and "=" in misc["MSeg"].strip("="):
        misc["MPos"] = joined(morphs, [re.sub("[-=]", ".", morph.pos) or "?" for morph in morphs])
    return misc


def _morpheme_gloss(morph: Morph) -> str:
    """Return a morpheme's gloss with dots for its hyphens, which would pass for boundaries in `mother-in-law`."""
    return (".".join(pieces(morph.gloss)) if len(pieces(morph.form)) == 1 else morph.gloss) or "?"


def _translations(phrase: Phrase) -> dict[str, str]:
    comments: dict[str, str] = {}
    for language, translation in dict.fromkeys(phrase.translations):
        code = re.sub(r"[^\w-]", "", language)
        key = base = f"text_{code}" if code else "translation"
        while key in comments:
            key = f"{base}_{sum(other.startswith(base) for other in comments) + 1}"
        if translation:
            comments[key] = without_styles(translation)
    return comments


def _short(name: str) -> str:
    """Cut a long title after a word."""
    return name if len(name) <= _LONGEST_NAME else (name[:_LONGEST_NAME].rpartition("_")[0] or name[:_LONGEST_NAME])
