"""Finding the arcs of a treebank that are probably wrong.

Two opinions are mixed on each word's head and relation: a parser's, and the usage in the treebank's other sentences.
An arc is suspect only if both doubt it. `judges.py` says which parser is asked.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from fewtrees.annotation.judges import SHOWN_COLUMNS, Assignment, assign
from fewtrees.annotation.suspects import Arc, Suspect
from fewtrees.annotation.usage import Counts, Pair, Usage, crosses
from fewtrees.corpus.sentence import Sentence, Word, stretches
from fewtrees.features.counts.examples import fingerprint
from fewtrees.language.statements import Language
from fewtrees.model.drafting import given_part
from fewtrees.model.model import Model
from fewtrees.model.parser import Parser
from fewtrees.model.seen import wording
from fewtrees.trees.votes import Votes
from fewtrees.ud.inventory import universal
from fewtrees.ud.rules import learn_constraints, violations
from fewtrees.utils.arrays import Floats

# The parser's part in the mixture.
_PARSER_WEIGHT = 0.6
# An arc is suspect if another is this many times as probable.
_ODDS = 10
# The annotated head is weighed against this many of the parser's favourites.
_RIVAL_HEADS = 5
# An arc is this much less probable if it breaks one of UD's rules that the treebank otherwise keeps to.
_RULE_BREAKING = 0.01
_STRETCH_WORDS = 10_000
_TINY = 1e-9


def audit_with(
    model: Model | None,
    trees: Sequence[Sentence],
    examples: Sequence[Sentence] = (),
    device: str = "cpu",
    language: Language | None = None,
) -> list[Suspect]:
    """Audit the trees with no training, by the model or the starter. `examples` are read too, but are not judged."""
    known = with_examples(trees, examples)
    return audit(known, assign(trees, model, known, device, language))


def with_examples(trees: Sequence[Sentence], examples: Sequence[Sentence]) -> list[Sentence]:
    """Return the trees, and after them those examples that are not among them."""
    present = set(map(fingerprint, trees)) if examples else set()
    return [*trees, *(example for example in examples if fingerprint(example) not in present)]


def audit(
    trees: Sequence[Sentence], assignments: Iterable[Assignment], report: Callable[[int], None] | None = None
) -> list[Suspect]:
    """Return the suspect arcs of the assigned trees, the least probable first.

    Usage is counted in all the `trees`. `report` is told how many have been judged so far.
    """
    counts = Counts.of(trees)
    used_relations = Counter(word.deprel for tree in trees for word in tree.words if word.deprel)
    copies = defaultdict(list)
    for tree in trees:
        copies[wording(tree)].append(tree)
    # A short sentence may stand hundreds of times, so its copies are counted once.
    counts_of_copies = {words: Counts.of(same) for words, same in copies.items() if len(same) > 1}
    constraints = learn_constraints(list(trees))
    rules = constraints.rules if constraints else []
    suspects = []
    judged = 0
    for assignment in assignments:
        labels = _Labels(used_relations, assignment.parser)
        for tree, votes in _votes(assignment):
            usage = Usage(counts, counts_of_copies.get(wording(tree)) or Counts.of([tree]))
            breakers = {violation.word for violation in violations(tree.words) if violation.rule in rules}
            for word in tree.words:
                if suspect := _judge(tree, word, votes, usage, labels, word.id in breakers):
                    suspects.append(suspect)
            judged += 1
            if report:
                report(judged)
    return sorted(suspects, key=lambda suspect: suspect.probability)


class _Labels:
    """The relations of a treebank and of a parser in one list, and how the parser's opinion carries over to it.

    A family is a universal relation with its subtypes. Where the parser's networks lack a member that the treebank
    uses, it has an opinion only on the family.
    """

    def __init__(self, used: Counter[str], parser: Parser):
        decoder = parser.decoder
        parsers_relations = decoder.relations
        self._root = decoder.root_relation
        parsers_families = set(map(universal, parsers_relations))
        shared = sum(count for relation, count in used.items() if universal(relation) in parsers_families)
        # A parser of another scheme still knows something of heads, but its relations would be no cure.
        self._parsers_relations = parsers_relations if 2 * shared > used.total() else []
        self.names = list(dict.fromkeys([*self._parsers_relations, *used]))
        self.numbers = {name: number for number, name in enumerate(self.names)}
        families = np.array([universal(name) for name in self.names])
        is_coarse = np.isin(families, [universal(name) for name in used if name not in parser.ensemble.relations])
        # [R, R]: whether the parser cannot tell two relations apart.
        self.alike = np.eye(len(self.names), dtype=bool) | ((families[:, None] == families) & is_coarse)

    def mixed(self, by_parser: Floats, by_usage: Floats, heads: list[int]) -> Floats:
        """Mix the parser's shares of its relations with usage's shares of all `names`. Each has a row for each head."""
        if not self._parsers_relations:
            return by_usage
        padded = np.zeros_like(by_usage)
        padded[:, : len(self._parsers_relations)] = by_parser
        # A parser is not trained to name the root's relation, since there is no choice.
        if self._root in self.numbers:
            is_root = np.array(heads) == 0
            padded[is_root] = 0
            padded[:, self.numbers[self._root]] = is_root
        within_family = by_usage / (by_usage @ self.alike)
        return _mixed((padded @ self.alike) * within_family + _TINY, by_usage)


def _votes(assignment: Assignment) -> Iterator[tuple[Sentence, Votes]]:
    """Yield each tree with the parser's votes, for which it is shown the tree's tags but not its arcs."""
    for stretch in stretches(assignment.trees, _STRETCH_WORDS):
        choices = dict(assignment.parser.decide([given_part(tree, SHOWN_COLUMNS) for tree in stretch]))
        for index, tree in enumerate(stretch):
            yield tree, choices[index].votes


def _judge(
    tree: Sentence, word: Word, votes: Votes, usage: Usage, labels: _Labels, breaks_rule: bool
) -> Suspect | None:
    """Return the word's arc as a suspect, if another arc that fits the rest of the tree is far more probable."""
    if word.head is None:
        return None
    words, row = tree.words, word.id - 1
    heads = [word.head, *_rival_heads(words, word, votes.heads[row])]
    pairs = [Pair.of(words, word, head) for head in heads]
    head_shares = _mixed(votes.heads[row, heads] + _TINY, np.array([usage.arc_rate(pair) for pair in pairs]))
    head_shares *= [usage.crossing_rate() if crosses(words, word, head) else 1.0 for head in heads]
    head_shares /= head_shares.sum()

    if word.deprel:
        by_usage = np.array([usage.relation_shares(pair, labels.numbers) for pair in pairs])
        arc_shares = head_shares[:, None] * labels.mixed(votes.relation_table(row)[heads], by_usage, heads)
        if breaks_rule:
            arc_shares[0, labels.alike[labels.numbers[word.deprel]]] *= _RULE_BREAKING
            arc_shares /= arc_shares.sum()
        best_head, best_relation = np.unravel_index(arc_shares.argmax(), arc_shares.shape)
        proposed = Arc(heads[best_head], labels.names[best_relation])
        probability = arc_shares[0] @ labels.alike[labels.numbers[word.deprel]]
        proposed_probability = arc_shares[best_head] @ labels.alike[best_relation]
    else:
        proposed = Arc(heads[head_shares.argmax()], None)
        probability, proposed_probability = head_shares[0], head_shares.max()
    if proposed_probability < _ODDS * probability:
        return None
    return Suspect(
        sent_id=tree.sent_id,
        file=tree.source,
        line=tree.line,
        word=word.id,
        form=word.form,
        text=tree.text,
        annotated=Arc(word.head, word.deprel),
        proposed=proposed,
        probability=float(probability),
        proposed_probability=float(proposed_probability),
    )


def _rival_heads(words: list[Word], word: Word, shares: Floats) -> list[int]:
    """Return the likeliest other heads that the word could take without making a cycle."""
    below = {word.id}
    while dependents := {other.id for other in words if other.head in below} - below:
        below |= dependents
    likeliest = np.argsort(-shares).tolist()
    return [head for head in likeliest if head != word.head and head not in below][:_RIVAL_HEADS]


def _mixed(by_parser: Floats, by_usage: Floats) -> Floats:
    """Normalise two opinions along their last axis, and mix them."""
    parsers_part = _PARSER_WEIGHT * by_parser / by_parser.sum(-1, keepdims=True)
    mixture: Floats = parsers_part + (1 - _PARSER_WEIGHT) * by_usage / by_usage.sum(-1, keepdims=True)
    return mixture
