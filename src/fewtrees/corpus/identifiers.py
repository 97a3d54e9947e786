"""Giving every sentence of an output a `sent_id` and a `# text`."""

from collections import Counter
from collections.abc import Iterable, Iterator

from fewtrees.corpus.sentence import Sentence, about
from fewtrees.errors import InputError, warn

_REPEATS_NAMED = 5


def identified(sentences: Iterable[Sentence], prefix: str = "", taken: Iterable[str] = ()) -> Iterator[Sentence]:
    """Number the sentences that have no ID. An ID that is already taken gets a suffix."""
    if any(character.isspace() or character == "/" for character in prefix):
        raise InputError(f"the ID prefix {prefix!r} holds white space or a slash, which a sent_id cannot. Remove it.")
    # Only given IDs are remembered, so plain text of any length takes no memory here.
    given: set[str] = set()
    elsewhere = set(taken)
    repeats = 0
    copies: Counter[str] = Counter()
    numbered: list[range] = []

    def is_taken(name: str) -> bool:
        digits = name.removeprefix(prefix)
        is_number = name.startswith(prefix) and digits.isascii() and digits.isdecimal() and digits[0] != "0"
        return name in given or (is_number and any(int(digits[:18]) in run for run in numbered))

    for number, sentence in enumerate(sentences, 1):
        written_id = sentence.sent_id
        name = base = written_id or f"{prefix}{number}"
        # The rest of the input is still unread, so a repeat's suffix must be one that no later ID is likely to have.
        is_repeat = bool(written_id) and is_taken(base)
        suffix = "repeat" if is_repeat else ""
        while is_taken(name) or name in elsewhere:
            copies[base] += 1
            name = f"{base}-{suffix}{copies[base] + 1}"
        if is_repeat:
            repeats += 1
            if repeats <= _REPEATS_NAMED:
                warn(about(sentence, f"an earlier sentence has this sent_id, so this one becomes {name}."))
        if written_id or name != base:
            given.add(name)
        else:
            start = numbered.pop().start if numbered and numbered[-1].stop == number else number
            numbered.append(range(start, number + 1))
        if name != written_id:
            sentence.set_comment("sent_id", name)
        if sentence.comment("text") is None:
            sentence.set_comment("text", sentence.text)
        yield sentence
    if repeats > _REPEATS_NAMED:
        warn(f"in all, {repeats:,} sentences repeated an earlier sent_id, and were given a suffix such as -repeat2.")
