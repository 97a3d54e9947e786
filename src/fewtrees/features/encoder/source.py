"""A model's record of which encoder it uses, and the passages that an encoder reads. Neither needs torch."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from fewtrees.utils.settings import Count, Settings


class EncoderSource(Settings, frozen=True):
    """Which pretrained encoder a model uses, and which of its layers it reads.

    `revision` is a commit on the hub, or a checksum of a folder's weights. `layers` count from 1.
    """

    name: str
    is_folder: bool
    revision: str | None
    layers: tuple[Count, ...]
    width: Count
    eight_bit: bool = False


class Passage(NamedTuple):
    """A text, and the [start, end) of each stretch of it that needs states."""

    text: str
    spans: list[tuple[int, int]]

    @classmethod
    def of(cls, pieces: Sequence[str], spaces: Sequence[bool]) -> "Passage":
        """Join the pieces into a passage with a span for each. `spaces` says which pieces follow a space."""
        spaced = [f" {piece}" if space else piece for piece, space in zip(pieces, spaces, strict=True)]
        ends = accumulate(map(len, spaced))
        return cls("".join(spaced), [(end - len(piece), end) for piece, end in zip(pieces, ends, strict=True)])


def same_encoder(name: str, known: str) -> bool:
    """Return whether `name` is the `known` encoder. The hub also knows its oldest ones without their owner's name."""
    return name in (known, known.partition("/")[2])
