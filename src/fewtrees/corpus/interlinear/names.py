"""The role that a tier's name suggests. It is only a suggestion, which `roles` tests against the tier's content."""

import re

from fewtrees.corpus.interlinear.languages import language_in
from fewtrees.corpus.spacing import nfc

# A tier that is known to have none of the roles.
OTHER = "other"

# Of the words in a name, that of the earliest row decides: `word-gls` is a gloss, and `note(word)` a note.
_NAMES = {
    OTHER: "note notes nt comment comments cm cmt com remarks title lit literal type types hn date dt gesture "
    "gestures ph phone phones phoneme phonemes syllable syllables append prepend punct context page notas "
    "commentaire comentario kommentar примечание",
    "translation": "ft fte ftn fe fn xe free translation translations translated transl tl tns traduction trad "
    "traducción traduccion tradução traducao übersetzung перевод terjemahan",
    "reference": "ref reference segnum",
    "speaker": "speaker participant spkr locuteur hablante",
    "lemma": "lemma lemmas lem lemme lema cf lx lexeme citation лемма",
    "pos": "pos ps msa rx cat category upos xpos partofspeech wordclass",
    "gloss": "gloss glosses glossed gl gls ge gn glose gloses glosa glosas glosse glossen glossing glossierung глоссы",
    "morph": "mb morph morphs morpheme morphemes morphemic mor mph mrph morphème morphèmes morfema morfemas морфемы "
    "analyzed analysed segmented segmentation",
    "word": "word words wd wrd mot mots token tokens palabra palabras palavra wort слова",
    "text": "tx txt text texte texto trs transcription transcript transcripción transcrição orth orthography "
    "orthographic utterance utterances utt sentence sentences phrase phrases speech vernacular baseline xv текст "
    "example exemple ejemplo exemplo beispiel satz oración frase пример",
}
_ROLE_WORDS = {role: frozenset(names.split()) for role, names in _NAMES.items()}


def role_by_name(name: str) -> str | None:
    # In FLEx's `word-txt-cat`, the end is a language's code.
    words = name_words(re.sub(r"(-(?:txt|gls|pos|msa|cf))-.*", r"\1", name))
    words.append("".join(words))
    role = next((role for role, usual in _ROLE_WORDS.items() if usual & set(words)), None)
    # FLEx calls the free translation the phrase's gloss.
    if role == "gloss" and "gls" in words and {"phrase", "utterance", "sentence", "transcription"} & set(words):
        return "translation"
    if role == "text" and {"id", "number", "no", "nr"} & set(words):
        return "reference"
    return role or ("translation" if language_in(words) else None)


def name_words(name: str) -> list[str]:
    """Split a name such as `freeTranslation_en` into its words, in small letters."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", nfc(name)).lower())
