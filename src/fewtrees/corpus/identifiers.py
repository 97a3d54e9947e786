"""Giving every sentence of an output a `sent_id` and a `# text`."""

from collections import Counter
from collections.abc import Iterable, Iterator

from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import InputError


def identified(sentences: Iterable[Sentence], prefix: str = "", taken: Iterable[str] = ()) -> Iterator[Sentence]:
    """Number the sentences that have no ID. An ID that is already taken gets a suffix."""
    if any(character.isspace() for character in prefix):
        raise InputError(f"the ID prefix {prefix!r} holds white space, which a sent_id cannot. Remove it.")
    # Only given IDs are remembered, so plain text of any length takes no memory here.
    given = set(taken)
    copies: Counter[str] = Counter()
    numbered: list[range] = []

    def is_taken(name: str) -> bool:
        digits = name.removeprefix(prefix)
        is_number = name.startswith(prefix) and digits.isascii() and digits.isdecimal() and digits[0] != "0"
        return name in given or (is_number and any(int(digits[:18]) in run for run in numbered))

    for number, sentence in enumerate(sentences, 1):
        own = sentence.sent_id
        name = base = own or f"{prefix}{number}"
        while is_taken(name):
            copies[base] += 1
            name = f"{base}-{copies[base] + 1}"
        if own or name != base:
            given.add(name)
        else:
            start = numbered.pop().start if numbered and numbered[-1].stop == number else number
            numbered.append(range(start, number + 1))
        if name != own:
            sentence.set_comment("sent_id", name)
        if sentence.comment("text") is None:
            sentence.set_comment("text", sentence.text)
        yield sentence
