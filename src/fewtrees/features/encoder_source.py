"""What a model records of its encoder. Reading it needs no torch."""

from fewtrees.utils.settings import Count, Settings


class EncoderSource(Settings, frozen=True):
    """`revision` is a hub's commit, or a checksum of a folder's weights. `layers` count from 1."""

    name: str
    is_folder: bool
    revision: str | None
    layers: tuple[Count, ...]
    width: Count
    eight_bit: bool = False


def same_encoder(name: str, known: str) -> bool:
    """The hub also knows its oldest models without their owner's name."""
    return name in (known, known.partition("/")[2])
