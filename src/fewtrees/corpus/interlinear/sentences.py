"""Glossed texts to sentences, by UD's conventions."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from fewtrees.corpus.interlinear.morphemes import Morph, joined, pieces, stems
from fewtrees.corpus.interlinear.punctuation import is_punctuation, marks_used_as_letters, spaced, split_punctuation
from fewtrees.corpus.interlinear.spelling import cleaned
from fewtrees.corpus.interlinear.summary import Summary
from fewtrees.corpus.interlinear.tags import TagTable
from fewtrees.corpus.interlinear.texts import Interlinear, Phrase, Token
from fewtrees.corpus.sentence import Sentence, Word

_LONGEST_NAME = 40
_UNALIGNED = "Lines that do not align with the words are kept as comments in {:,} of the sentences"


def as_identifier(name: str) -> str:
    """A sent_id holds no white space, and a slash has a meaning there."""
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
    """For all the files of one run, so that their names differ and their counts add up."""

    tags: TagTable
    summary: Summary = field(default_factory=Summary)
    documents: Names = field(default_factory=Names)
    sent_ids: Names = field(default_factory=Names)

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
            opening = [f"# newdoc id = {name}", *[f"# title = {text.title}"] * (text.title not in ("", name))]
            for number, phrase in enumerate(phrases, 1):
                sentence = self._sentence(phrase, marks)
                sent_id = self._sent_id(as_identifier(phrase.reference), name, number, file.has_own_ids)
                sentence.comments[:0] = [*opening, *["# newpar"] * phrase.starts_paragraph, f"# sent_id = {sent_id}"]
                sentence.source, opening = source, []
                if phrase.unaligned:
                    self.summary.remarks[_UNALIGNED] += 1
                yield self.summary.counted(sentence)

    def _sent_id(self, reference: str, document: str, number: int, is_own: bool) -> str:
        """A bare number, such as `1.2` or `a17`, means something only within its text."""
        stands_alone = reference and (is_own or re.search(r"[^\W\d_]{2}", reference))
        wanted = reference if stands_alone else f"{document}-{reference or number}"
        if (sent_id := self.sent_ids.new(wanted)) != wanted:
            self.summary.remarks["Given a suffix, since their reference is repeated: {:,} of the sentences"] += 1
        return sent_id

    def _sentence(self, phrase: Phrase, marks: str) -> Sentence:
        tokens = [part for token in phrase.tokens for part in split_punctuation(token, marks)]
        tokens = spaced(tokens, phrase.text, marks)
        tokens[-1].space_after = True
        sentence = Sentence([self._word(number, token) for number, token in enumerate(tokens, 1)], line=phrase.line)
        comments = {
            "text": sentence.text,
            "source_id": phrase.source_id,
            "transcription": phrase.text * (phrase.text != sentence.text),
            **_translations(phrase),
            **phrase.unaligned,
            "speaker_id": phrase.speaker,
            "sound_url": phrase.sound,
            "sent_timecode": ", ".join(map(str, phrase.times or ())),
            # Beside a UPOS, `_` would say that the word has no features. This also tells parsing to keep the tags.
            "draft": "feats" * any(word.lemma or word.upos or word.xpos for word in sentence.words),
        }
        sentence.comments = [f"# {key} = {value}" for key, value in comments.items() if value]
        return sentence

    def _word(self, number: int, token: Token) -> Word:
        word, misc = Word(number, token.form), {}
        if is_punctuation(token.form) and not token.is_whole:
            word.upos = "PUNCT"
        else:
            misc = _glosses(token)
            self._tag(word, token)
        if token.times:
            misc["AlignBegin"], misc["AlignEnd"] = map(str, token.times)
        misc["SpaceAfter"] = "No" * (not token.space_after)
        word.misc = [f"{key}={value}".replace("|", r"\p") for key, value in sorted(misc.items()) if value]
        return word

    def _tag(self, word: Word, token: Token) -> None:
        own = stems(token.morphs, lambda label: bool(self.tags.upos(label)))
        # FLEx writes `v>n` for an affix that makes nouns of verbs.
        derived = [found[1] for morph in token.morphs if (found := re.fullmatch(r"[^<>]+> ?([^<>]+)", morph.pos))]
        label = token.pos or next(iter([*derived[::-1], *(stem.pos for stem in own)]), "")
        # A compound has no one stem to cite.
        word.lemma = token.lemma or (own[0].lemma if len(own) == 1 else "") or None
        if label:
            word.xpos, word.upos = label.replace(" ", "_"), self.tags.upos(label)
            if not self.tags.is_listed(label):
                self.summary.unknown_labels[label] += 1


def _glosses(token: Token) -> dict[str, str]:
    morphs = token.morphs
    misc = {"Gloss": token.gloss, "MSeg": joined(morphs, [morph.form for morph in morphs]) if morphs else ""}
    if any(morph.gloss for morph in morphs):
        misc["Gloss"] = token.gloss or joined(morphs, [morph.gloss or "?" for morph in morphs])
        misc["MGloss"] = joined(morphs, list(map(_morpheme_gloss, morphs)))
    return misc


def _morpheme_gloss(morph: Morph) -> str:
    """The hyphens of `mother-in-law` would pass for boundaries."""
    return (".".join(pieces(morph.gloss)) if len(pieces(morph.form)) == 1 else morph.gloss) or "?"


def _translations(phrase: Phrase) -> dict[str, str]:
    comments: dict[str, str] = {}
    for language, translation in dict.fromkeys(phrase.translations):
        code = re.sub(r"[^\w-]", "", language)
        key = base = f"text_{code}" if code else "translation"
        while key in comments:
            key = f"{base}_{sum(other.startswith(base) for other in comments) + 1}"
        if translation:
            comments[key] = translation
    return comments


def _short(name: str) -> str:
    """A long title is cut after a word."""
    return name if len(name) <= _LONGEST_NAME else (name[:_LONGEST_NAME].rpartition("_")[0] or name[:_LONGEST_NAME])
