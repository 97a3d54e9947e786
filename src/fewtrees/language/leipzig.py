"""The labels of the Leipzig Glossing Rules and their common variants, and UD's features for them.

A label with two readings has no entry. OBL is a case or a stem, AOR a tense or an aspect, SUBJ a subject or a mood, and
CONT an aspect or a place.
"""

import re

# Each feature's values, with their labels. The first label is the usual one.
_LABELS_BY_VALUE = {
    "Animacy": {"Anim": "ANIM", "Hum": "HUM", "Inan": "INAN", "Nhum": "NHUM"},
    "Aspect": {
        "Hab": "HAB",
        "Imp": "IPFV IPF IMPF IMPFV IMPERF",
        "Iter": "ITER",
        "Perf": "PFV PRF PERF",
        "Prog": "PROG",
        "Prosp": "PROSP",
    },
    "Case": {
        "Abe": "ABESS",
        "Abl": "ABL",
        "Abs": "ABS",
        "Acc": "ACC",
        "Ade": "ADESS ADE AD.ESS",
        "All": "ALL",
        "Ben": "BEN",
        "Com": "COM COMIT",
        "Dat": "DAT",
        "Del": "DELAT SUPER.ABL",
        "Ela": "ELAT ELA IN.ABL",
        "Equ": "EQUAT",
        "Erg": "ERG",
        "Ess": "ESS",
        "Gen": "GEN",
        "Ill": "ILL ILLAT",
        "Ine": "INESS INE IN.ESS",
        "Ins": "INS INST INSTR",
        "Lat": "LAT",
        "Loc": "LOC",
        "Nom": "NOM",
        "Par": "PRTV PARTIT",
        "Per": "PERL",
        "Sub": "SUBESS SUB.ESS",
        "Sup": "SUPESS SUPER.ESS",
        "Tra": "TRANSL",
        "Voc": "VOC",
    },
    "Clusivity": {"Ex": "EXCL", "In": "INCL"},
    "Definite": {"Cons": "CSTR CONS", "Def": "DEF", "Ind": "INDF INDEF"},
    "Degree": {"Cmp": "CMPR", "Sup": "SUPL SUPERL"},
    "Deixis": {"Prox": "PROX", "Remt": "DIST"},
    "Evident": {"Fh": "WIT", "Nfh": "NWIT UNW HSY"},
    "Gender": {"Fem": "F FEM", "Masc": "M MASC", "Neut": "N NEUT"},
    "Mood": {
        "Cnd": "COND CND",
        "Des": "DESID",
        "Imp": "IMP IMPER",
        "Ind": "IND INDIC",
        "Irr": "IRR",
        "Jus": "JUSS",
        "Opt": "OPT",
        "Pot": "POT",
        "Sub": "SBJV",
    },
    "NumType": {"Card": "CARD", "Ord": "ORD"},
    "Number": {"Dual": "DU DUAL", "Pauc": "PAUC", "Plur": "PL PLUR", "Sing": "SG SING", "Tri": "TRI"},
    "Person": {"1": "1", "2": "2", "3": "3"},
    "Polarity": {"Neg": "NEG"},
    "PronType": {"Dem": "DEM"},
    "Tense": {"Fut": "FUT", "Past": "PST PAST", "Pqp": "PLUP PLPF", "Pres": "PRS PRES NPST NONPAST"},
    "VerbForm": {"Conv": "CVB CONV", "Ger": "GER", "Inf": "INF", "Part": "PTCP", "Vnoun": "MSD VN VNOUN"},
    "Voice": {"Antip": "ANTIP", "Cau": "CAUS CAU", "Mid": "MID", "Pass": "PASS", "Rcp": "RECP"},
}
FEATURES = {
    label: f"{name}={value}"
    for name, values in _LABELS_BY_VALUE.items()
    for value, labels in values.items()
    for label in labels.split()
} | {"PROH": "Mood=Imp|Polarity=Neg"}
USUAL_LABELS = {
    f"{name}={value}": labels.split()[0]
    for name, values in _LABELS_BY_VALUE.items()
    for value, labels in values.items()
}

# Beside a person, these labels say whose person it is. The values are the names of UD's layers.
LAYERS = {
    **dict.fromkeys(["POSS", "PSOR"], "psor"),
    **dict.fromkeys(["SBJ", "SUBJ", "S", "A"], "subj"),
    **dict.fromkeys(["OBJ", "O", "P"], "obj"),
    **{"ERG": "erg", "ABS": "abs", "DAT": "dat", "IO": "io"},
}
# These have a meaning only beside a person, as in 1PL.EX.
BESIDE_A_PERSON = {"EX": "Clusivity=Ex", "IN": "Clusivity=In", "NSG": "Number=Plur"}
# After a person, as in 3s, a single letter is a number.
_SHORT_NUMBERS = {"S": "SG", "P": "PL", "D": "DU"}

_EVERYDAY_WORDS = "ALL ILL PASS PAST POT SING CARD MID HUM WIT BEN DU DUAL CONS ADE ELA INE TRI GER F M N"
_WITHOUT_FEATURES = (
    "AOR APPL ATTR AUX CLF COP DECL DET DISTR DUR EMPH EVID FOC INTR NMLZ NSG OBJ OBL POSS PRED PSOR PURP QUOT "
    "REFL REL SBJ SUBJ"
)
_IN_ANY_CASE = {*FEATURES, *_WITHOUT_FEATURES.split()} - set(_EVERYDAY_WORDS.split())
# Written like UD's values, these have two readings each: imperative or imperfective, and indicative or indefinite.
AMBIGUOUS = ("Imp", "Ind")
_WITH_PERSON = re.compile(r"(?i)(poss|[asop])?([123])(n?sg|pl|du|sing|plur|dual|masc|fem|[spdmf](?![a-z]{2}))?([a-z]*)")


def is_standard(part: str) -> bool:
    """Tell whether this part of a gloss is a label even in small letters, as `pst` is and `past` is not."""
    if part in AMBIGUOUS:
        return False
    return part.upper().rstrip("0123456789") in _IN_ANY_CASE or bool(person_labels(part))


def person_labels(part: str) -> list[str]:
    """Return the labels that are written together with a person, as in 3SG, S1PL or 3POSS, and otherwise nothing."""
    found = _WITH_PERSON.fullmatch(part)
    if not found:
        return []
    role, person, number, rest = (group.upper() for group in found.groups(""))
    # 2nd and 3rd are words.
    if rest and not (rest in FEATURES or rest in LAYERS or part.isupper()):
        return []
    return [label for label in (role, person, _SHORT_NUMBERS.get(number, number), rest) if label]
