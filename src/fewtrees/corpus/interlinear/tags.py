"""From a linguist's own parts of speech to UD's."""

import re
from collections.abc import Iterable, Mapping

from fewtrees.corpus.formats.spreadsheet import read_rows
from fewtrees.corpus.interlinear.spelling import cleaned, letters
from fewtrees.errors import InputError
from fewtrees.utils.files import StrPath

# In English, French, Spanish, Portuguese, German, Russian, Indonesian and Chinese, without spaces or dots.
# A label that is ambiguous in practice, such as `p` or `pr`, is left out.
_LABELS = {
    "ADJ": "a adjective adjectif adjetivo adjektiv ord ordnum ordinal ordinalnumeral прил прилагательное katasifat "
    "adjektiva 形容词",
    "ADP": "adposition prep preposition post postp po postposition préposition preposición posp posposición preposição "
    "posposição präp präposition предл предлог послелог посл preposisi katadepan 介词",
    "ADV": "adverb proadv proadverb adverbe adverbio нар нареч наречие adverbia kataketerangan 副词",
    "AUX": "auxiliary auxiliaryverb vaux auxv cop copula auxiliaire copule auxiliar hilfsverb kopula связка 助动词",
    "CCONJ": "cc conj cnj conjunction conn connective coord coordconn coordinator coordinatingconnective "
    "coordinatingconjunction conjonction conjunción conjunção konj konjunktion союз konjungsi katasambung 连词",
    "DET": "determiner art article dem demonstrative quant quantifier déterminant démonstratif determinante artículo "
    "artigo demostrativo demonstrativo artikel указ указат артикль",
    "INTJ": "interj intj interjection ij excl exclamation interjección interjeição interjektion межд междом междометие "
    "interjeksi kataseru 叹词",
    "NOUN": "n nn nom subst substantive commonnoun clf classifier substantif nomcommun sust sustantivo nombre nome "
    "substantivo nomen substantiv сущ существительное nomina katabenda 名词 量词",
    "NUM": "numeral number card cardnum cardinal cardinalnumeral numéral número numerale zahlwort числ числительное "
    "numeralia katabilangan 数词",
    "PART": "prt ptc ptcl pcl pcle particle neg negation negator particule partícula partikel част частица 助词",
    "PRON": "pro pronoun proform pers perspro personalpronoun interrog interrogativeproform pronom pronombre pronome "
    "pronomen мест местоим местоимение pronomina kataganti 代词",
    "PROPN": "nprop npr prop propernoun propername name nproper nompropre nombrepropio nomepróprio eigenname собств "
    "имясобственное 专有名词",
    "PUNCT": "punc punctuation clb ponct ponctuation пункт",
    "SCONJ": "cs comp complementizer complementiser subord subordconn subordinator subordinatingconnective "
    "subordinatingconjunction relativizer relativiser подчсоюз",
    "SYM": "symbol",
    "VERB": "v vb vi vt vd vtr vintr vitr vdt verbe verbo гл глаг глагол verba katakerja 动词",
    "X": "foreign",
}
_UPOS = {letters(label): upos for upos, labels in _LABELS.items() for label in (upos, *labels.split())}
_AFFIXES = re.compile(r"(aff|affix|pfx|pref|prefix|sfx|suf|suff|suffix|infix|clitic|enclitic|proclitic)e?")
_REMEDY = f"Give a label on each line, then a tab or a comma, then _ or one of {', '.join(_LABELS)}."


class TagTable:
    """Gives a label its UPOS, by the user's own table or else by the common labels."""

    def __init__(self, listed: Mapping[str, str] | None = None):
        self._found = {cleaned(label): _checked(upos) for label, upos in (listed or {}).items()}
        self._listed = {label.casefold(): upos for label, upos in self._found.items()}

    def upos(self, label: str) -> str | None:
        if label not in self._found:
            self._found[label] = self._listed.get(label.casefold(), _usual_upos(label))
        return self._found[label]

    def is_affix(self, label: str) -> bool:
        """Tell whether a label is an affix's, as `sfx` and `v.suf` are."""
        return bool(label) and any(map(_AFFIXES.fullmatch, re.findall(r"[^\W\d_]+", label.lower())))

    def unused(self, labels: Iterable[str]) -> list[str]:
        """Return the user's labels that are none of these."""
        return sorted(self._listed.keys() - {label.casefold() for label in labels})

    def is_listed(self, label: str) -> bool:
        """Tell whether the label is known. The user may list one only to say that it has no UPOS."""
        return bool(self.upos(label)) or label.casefold() in self._listed


def read_tags(path: StrPath, encoding: str | None = None) -> TagTable:
    """Read a table of labels and their tags, in either order.

    Rows before the first good one are a title or a header. Further columns, such as a count, are ignored.
    """
    rows = [
        (line, list(filter(None, row if len(row) > 1 else row[0].rsplit(None, 1))))
        for line, row in read_rows(path, encoding)
    ]
    pairs = [(line, cells[0], cells[1]) for line, cells in rows if len(cells) > 1 and not cells[0].startswith("#")]
    # Labels such as `det` are tags too, but only the column of tags has them as UD writes them.
    if sum(_likeness_to_tag(first) - _likeness_to_tag(second) for _, first, second in pairs) > 0:
        pairs = [(line, second, first) for line, first, second in pairs]
    listed: dict[str, str] = {}
    for line, label, tag in pairs:
        if _likeness_to_tag(tag):
            if listed.setdefault(label, tag.upper()) != tag.upper():
                raise InputError(f"'{label[:40]}' is listed twice, with different tags. Keep one.", path, line)
        elif listed or _usual_upos(tag):
            raise InputError(f"'{tag[:40]}' is not one of UD's tags. {_REMEDY}", path, line)
    if not listed:
        raise InputError(f"holds no label with a tag. {_REMEDY}", path)
    return TagTable(listed)


def _likeness_to_tag(cell: str) -> int:
    """Return 2 for one of UD's tags, 1 for one in another case, and 0 for anything else."""
    if cell in (*_LABELS, "_"):
        return 2
    return 1 if cell.upper() in _LABELS else 0


def _checked(upos: str) -> str | None:
    if upos not in (*_LABELS, "_"):
        raise InputError(f"'{upos}' is not one of UD's tags. Use _ or one of {', '.join(_LABELS)}.")
    return None if upos == "_" else upos


def _usual_upos(label: str) -> str | None:
    """Return a common label's UPOS. Subclasses are ignored: `n3`, `N.M` and `Transitive verb` are known by a part."""
    if upos := _UPOS.get(letters(label)):
        return upos
    parts = [letters(part) for part in re.findall(r"[^\W\d_]+", label)]
    # `A1S` and `A3` are persons of a set of agreement markers, and no adjectives.
    if any(map(_AFFIXES.fullmatch, parts)) or re.fullmatch(r"(?i)A[123](sg?|pl?|du?)?", label):
        return None
    # A single letter after the first is a gender, a class or a role.
    found = [_UPOS[part] for place, part in enumerate(parts) if part in _UPOS and (len(part) > 1 or not place)]
    if found[:2] in (["NOUN", "PROPN"], ["PROPN", "NOUN"]):
        return "PROPN"
    # In a phrase such as "verb particle", the head may come first or last.
    return found[0] if found and (" " not in label.partition(" (")[0] or len(set(found)) == 1) else None
