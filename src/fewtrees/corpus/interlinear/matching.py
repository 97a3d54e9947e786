"""Which morphemes belong to which word of a transcription, by their boundaries and their spelling."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from fewtrees.corpus.interlinear.morphemes import Morph, are_bound
from fewtrees.corpus.interlinear.spelling import are_alike, letters, shared_letters
from fewtrees.corpus.interlinear.texts import Token

# In letters: the cost of a word or morpheme left over, or of a word that ends elsewhere than the boundaries say.
_PENALTY = 1.0
_MOST_MORPHS = 20
# A word may be unlike its morphemes, but not this many letters' worth of words that are like their neighbours'.
_SLIPPED_LETTERS = 4
# Words times morphemes. A longer sentence is matched only if the counts agree.
_MOST_PAIRS = 50_000

# A run of words, and the run of morphemes that spells them.
_Match = tuple[slice, slice]


def grouped(morphs: Sequence[Morph]) -> list[list[Morph]]:
    """Into words, by the boundaries alone."""
    groups = [[morph] for morph in morphs[:1]]
    for previous, morph in pairwise(morphs):
        if are_bound(previous, morph):
            groups[-1].append(morph)
        else:
            groups.append([morph])
    return groups


def in_order(words: Sequence[str], morphs: Sequence[Morph]) -> list[Token] | None:
    """A group of morphemes for each word, if their numbers agree and nothing suggests that they have slipped."""
    tokens, groups = list(map(Token, words)), grouped(morphs)
    spelled = [token for token in tokens if letters(token.form)]
    if len(spelled) != len(groups):
        return None
    analyses = ["".join(letters(morph.form) for morph in group) for group in groups]
    slipped = 0
    for place, (token, group) in enumerate(zip(spelled, groups, strict=True)):
        token.morphs, word = group, letters(token.form)
        if word != analyses[place] and not are_alike([(word, analyses[place])]):
            slipped += len(word) * any(are_alike([(word, near)]) for near in analyses[max(place - 2, 0) : place + 3])
    return tokens if slipped < _SLIPPED_LETTERS else None


def by_spelling(words: Sequence[str], morphs: Sequence[Morph]) -> tuple[list[Token], bool]:
    """The words with their morphemes, and whether every morpheme found its word."""
    tokens = list(map(Token, words))
    places = [place for place, word in enumerate(words) if letters(word)]
    if len(places) * len(morphs) > _MOST_PAIRS:
        return tokens, False
    spelled = [letters(words[place]) for place in places]
    matches = _best_matches(spelled, morphs)
    pairs = (("".join(spelled[own]), "".join(morph.form for morph in morphs[run])) for own, run in matches)
    if not are_alike(pairs):
        return tokens, not morphs
    for own, run in matches:
        first, last = places[own.start], places[own.stop - 1]
        tokens[first : last + 1] = [Token(" ".join(words[first : last + 1]), list(morphs[run]))]
    return tokens, sum(run.stop - run.start for _, run in matches) == len(morphs)


def _best_matches(words: Sequence[str], morphs: Sequence[Morph]) -> list[_Match]:
    """The alignment that shares most letters, from its last match to its first."""
    best: dict[tuple[int, int], tuple[float, int, int]] = {(0, 0): (0, 0, 0)}
    for word in range(len(words) + 1):
        for morph in range(len(morphs) + 1):
            for step, gain in _steps(words, morphs, word, morph):
                score = best[word, morph][0] + gain
                if step not in best or score > best[step][0]:
                    best[step] = score, word, morph
    matches, word, morph = [], len(words), len(morphs)
    while word or morph:
        _, first_word, first_morph = best[word, morph]
        if first_word < word and first_morph < morph:
            matches.append((slice(first_word, word), slice(first_morph, morph)))
        word, morph = first_word, first_morph
    return matches


def _steps(
    words: Sequence[str], morphs: Sequence[Morph], word: int, morph: int
) -> Iterator[tuple[tuple[int, int], float]]:
    """Each position that can follow this one, with the gain. Only a morpheme with a space in it joins words."""
    if word < len(words):
        yield (word + 1, morph), -_PENALTY
    if morph == len(morphs):
        return
    cut = _PENALTY * (morph > 0 and are_bound(morphs[morph - 1], morphs[morph]))
    yield (word, morph + 1), -_PENALTY - cut
    run = morphs[morph : morph + _MOST_MORPHS]
    for end in {word + 1, word + 1 + run[0].form.count(" ")}:
        if end > len(words):
            continue
        cost, before = cut, 0
        for count, shared in enumerate(shared_letters("".join(words[word:end]), (letters(m.form) for m in run)), 1):
            if count > 1 and not are_bound(run[count - 2], run[count - 1]):
                # A free morpheme joins a word only if the word spells most of it.
                if 2 * (shared - before) <= len(letters(run[count - 1].form)):
                    break
                cost += _PENALTY
            before = shared
            yield (end, morph + count), shared - cost
