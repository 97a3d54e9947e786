"""Rules that split a token into words ("du" into "de le", "yoktu" into "yok tu"), and their features."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from fewtrees.corpus.spacing import nfc
from fewtrees.features.edits import common_stem
from fewtrees.features.forms import fold, hash_text, shape


class SplitRule(NamedTuple):
    """A way to split a token: `prefix + stem + suffix` becomes `before + stem + after`, where tabs part the words.

    The words form a multiword token, or else are separate tokens, as "do" and "n't" once were in UD.
    """

    prefix: str
    suffix: str
    before: str
    after: str
    multiword: bool

    @classmethod
    def between(cls, form: str, words: list[str], multiword: bool) -> list["SplitRule"]:
        """Return the rules that split this form into these words: one with its stem in each word, the longest first."""
        source = fold(form)
        target = "\t".join(map(fold, words))
        offset = 0
        rules = []
        for word in target.split("\t"):
            in_source, in_word, size = common_stem(source, word)
            before, after = target[: offset + in_word], target[offset + in_word + size :]
            rules.append(cls(source[:in_source], source[in_source + size :], before, after, multiword))
            offset += len(word) + 1
        return sorted(rules, key=lambda rule: len(rule.prefix + rule.suffix))

    def apply(self, form: str) -> list[str]:
        """Split a form into its words, which keep its case and its style of quotes."""
        stem = form[len(self.prefix) : len(form) - len(self.suffix)]
        words = (self.before + stem + self.after).split("\t")
        if fold("".join(words)) == fold(form):
            characters = iter(form)
            return ["".join(next(characters) for _ in word) for word in words]
        if form.isupper() and len(form) > 1:
            return [nfc(word.upper()) for word in words]
        if form[0].isupper():
            words[0] = words[0][0].upper() + words[0][1:]
        return list(map(nfc, words))


class SplitRules:
    """Rules that are tied to one form, and productive ones that fit any form with their prefix and suffix."""

    def __init__(self, by_form: Mapping[str, list[SplitRule]], productive: Iterable[SplitRule]):
        self._by_form = by_form
        self._by_edges: dict[tuple[str, str], list[SplitRule]] = defaultdict(list)
        for rule in productive:
            self._by_edges[rule.prefix, rule.suffix].append(rule)
        self._edge_sizes = sorted({(len(prefix), len(suffix)) for prefix, suffix in self._by_edges})

    def candidates(self, form: str) -> list[SplitRule]:
        """Return the rules that could split this form."""
        if not self._by_form:
            return []
        folded = fold(form)
        if " " in form or len(folded) != len(form):
            return []
        rules = list(self._by_form.get(folded, ()))
        for front, back in self._edge_sizes:
            if front + back < len(folded):
                edges = folded[:front], folded[len(folded) - back :]
                rules += [rule for rule in self._by_edges.get(edges, ()) if rule not in rules]
        return rules


def split_features(forms: list[str], index: int, rule: SplitRule, lexicon: Mapping[str, int]) -> list[int]:
    """Return the hashed features of applying this rule to the token at `index`."""
    before, word, after, later = (
        fold(forms[place]) if 0 <= place < len(forms) else "" for place in range(index - 1, index + 3)
    )
    stem = word[len(rule.prefix) : len(word) - len(rule.suffix)]
    host = next((part for part in f"{rule.before}{stem}{rule.after}".split("\t") if stem in part), stem)
    known = f"{min(lexicon.get(word, 0), 2)} {min(lexicon.get(host, 0), 2)}"
    is_last = index + 1 >= len(forms) or not forms[index + 1][:1].isalnum()
    shared = [
        "",
        known,
        is_last,
        f"{known} {is_last}",
        min(len(stem), 6),
        shape(forms[index]),
        stem,
        stem[:3],
        stem[:5],
        *(stem[-size:] for size in range(1, 6)),
        f"{stem[-2:]} {is_last}",
        before,
        after,
        before[-2:],
        after[-2:],
    ]
    rule_only = [word, f"{word} {before}", f"{word} {after}", f"{word} {before[-2:]}", f"{word} {after} {later}"]
    name = " ".join(map(str, rule))
    features = [*shared, *(f"{name} {feature}" for feature in shared + rule_only)]
    return [number << 32 | hash_text(str(feature)) for number, feature in enumerate(features)]
