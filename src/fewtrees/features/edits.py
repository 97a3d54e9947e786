"""Edit rules, which turn a form into its lemma and carry over to forms never seen."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import takewhile
from operator import eq

from fewtrees.corpus.spacing import nfc
from fewtrees.features.forms import lower
from fewtrees.features.spelling import visible

# The search for a stem takes quadratic time, and no word is longer.
_LONGEST_WORD = 100
_CASINGS: dict[str, Callable[[str], str]] = {
    "lower": lower,
    "same": lambda form: form,
    "title": lambda form: form[:1].upper() + lower(form[1:]),
}
_DOTLESS_CASINGS = _CASINGS | {
    "lower": lambda form: lower(form.replace("I", "ı")),
    "title": lambda form: form[:1].replace("i", "İ").upper() + lower(form[1:].replace("I", "ı")),
}


@lru_cache(maxsize=1 << 17)
def lemma_rule(form: str, lemma: str) -> str:
    """Return the rule that turns this form into this lemma.

    It has five tab-separated fields: the casing, how much to cut and what to add in front, and the same behind.
    """
    form, lemma = visible(form), visible(lemma)
    candidates = [(name, common_stem(recase(form), lemma), len(recase(form))) for name, recase in _CASINGS.items()]
    casing, (in_form, in_lemma, size), length = max(candidates, key=lambda candidate: candidate[1][2])
    fields = casing, in_form, lemma[:in_lemma], length - in_form - size, lemma[in_lemma + size :]
    return "\t".join(map(str, fields))


@lru_cache(maxsize=1 << 16)
def apply_lemma_rule(rule: str, form: str, dotless_i: bool = False) -> str | None:
    """Return the lemma that the rule makes of the form, or None if the rule does not fit the form.

    It does not fit if it leaves nothing of the form, cuts it at a space, or adds letters that cannot belong to it.
    """
    casing, cut_front, front, cut_back, back = rule.split("\t")
    form = (_DOTLESS_CASINGS if dotless_i else _CASINGS)[casing](nfc(form))
    stem = form[int(cut_front) : max(len(form) - int(cut_back), 0)]
    lemma = nfc(front + stem + back)
    if not stem or lemma != " ".join(lemma.split()):
        return None
    if not any(map(str.isalpha, form)):
        # Punctuation, symbols and figures are not inflected.
        return form if lemma == form else None
    fits_front = not front or _is_part_of_word(form[0])
    fits_back = not back or _is_part_of_word(form[-1])
    return lemma if fits_front and fits_back and any(map(str.isalnum, stem)) else None


class RuleEvidence:
    """Which letters each rule cut from the training words. A rule itself says only how many it cuts."""

    def __init__(self, forms_and_lemmas: Iterable[tuple[str, str]]):
        self._cuts: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for written_form, written_lemma in forms_and_lemmas:
            form, lemma = lower(written_form), lower(written_lemma)
            in_form, in_lemma, size = common_stem(form, lemma)
            edit = f"{in_form}\t{lemma[:in_lemma]}\t{len(form) - in_form - size}\t{lemma[in_lemma + size :]}"
            self._cuts[edit].add((form[:in_form], form[in_form + size :]))

    def speaks_against(self, rule: str, form: str) -> bool:
        """Tell whether the rule would cut letters from this form that it cut from no training word."""
        edit = lower(rule.partition("\t")[2])
        cut_front, _, cut_back, _ = edit.split("\t")
        form = lower(nfc(form))
        cuts = form[: int(cut_front)], form[len(form) - int(cut_back) :]
        return any(cuts) and cuts not in self._cuts.get(edit, ())


def _is_part_of_word(character: str) -> bool:
    """Tell whether an affix can stand beside this character.

    Many spellings write a glottal stop as an apostrophe, and a tone as a digit.
    """
    return unicodedata.category(character)[0] in "LMN" or character in "'\u2019"


def lemma_rule_parts(rule: str) -> list[str]:
    """Name the steps of a rule, so that a network can share what it learns between rules with a step in common."""
    casing, cut_front, front, cut_back, back = rule.split("\t")
    return [casing, f"front {cut_front} {front}", f"cut {cut_back}", f"add {back}", f"back {cut_back} {back}"]


def common_stem(first: str, second: str) -> tuple[int, int, int]:
    """Return where the longest shared substring starts in each string, and its length.

    Of several, it is the earliest. For very long strings, only their shared beginning is looked at.
    difflib gives the same, more slowly.
    """
    if max(len(first), len(second)) > _LONGEST_WORD:
        return 0, 0, len(list(takewhile(bool, map(eq, first, second))))
    best_start = size = 0
    for start in range(len(first)):
        while start + size < len(first) and first[start : start + size + 1] in second:
            best_start = start
            size += 1
    return best_start, second.index(first[best_start : best_start + size]), size
