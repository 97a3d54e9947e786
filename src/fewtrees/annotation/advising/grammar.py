"""A grammar in llama.cpp's notation, GBNF, that holds a small model to the format of an answer."""

from collections.abc import Iterable, Iterator

from fewtrees.annotation.advising.requests import Request
from fewtrees.ud.inventory import RELATIONS


def grammar_for(request: Request, used: Iterable[str]) -> str:
    """Return a grammar of the whole answers to this request that have UD's relations or the `used` ones."""
    sizes = [len(sentence.words) for sentence in request.sentences]
    lines = (f'"{label}" unrooted-{size}-1 "\\n"' for label, size in zip(request.labels, sizes, strict=True))
    relations = RELATIONS.union(name for name in used if name.replace(":", "").isalpha()) - {"root"}
    rules = [f"root ::= {' '.join(lines)}", f"relation ::= {_any_of(sorted(relations))}"]
    for size in sorted(set(sizes)):
        rules += _sentence_rules(size)
    return "\n".join(rules) + "\n"


def _sentence_rules(size: int) -> Iterator[str]:
    """Yield the rules for a sentence of this size, in which one word is the root and none is its own head.

    `unrooted-5-2` is the rest of a sentence of five words from the second on, if the root is still to come.
    """
    yield f'unrooted-{size}-{size} ::= " {size}=0:root"'
    yield f'rooted-{size}-{size + 1} ::= ""'
    for word in range(1, size + 1) if size > 1 else ():
        here, rest = f"{size}-{word}", f"{size}-{word + 1}"
        heads = _any_of(head for head in range(1, size + 1) if head != word)
        yield f'arc-{here} ::= " {word}=" ({heads}) ":" relation'
        yield f"rooted-{here} ::= arc-{here} rooted-{rest}"
        if word < size:
            yield f'unrooted-{here} ::= arc-{here} unrooted-{rest} | " {word}=0:root" rooted-{rest}'


def _any_of(choices: Iterable[object]) -> str:
    return " | ".join(f'"{choice}"' for choice in choices)
