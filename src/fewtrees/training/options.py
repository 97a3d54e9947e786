"""How one training is run, whatever its recipe and its data."""

from dataclasses import dataclass, field
from pathlib import Path

from fewtrees.errors import InputError
from fewtrees.utils.progress import Reporter
from fewtrees.utils.workers import available_cores


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options of one training that are not in its recipe. `cache` keeps chains for trainings that begin alike."""

    epochs: int | None = None
    seed: int = 0
    threads: int = field(default_factory=available_cores)
    device: str = "cpu"
    resume: bool = False
    cache: Path | None = None
    encoding: str | None = None
    skip_invalid: bool = False
    trust_drafts: bool = False
    # A treebank under review is mostly drafts, so there it is no news that their guesses are not learned.
    expects_drafts: bool = False
    reporter: Reporter = field(default_factory=lambda: Reporter(False))

    def __post_init__(self) -> None:
        for name, value, least in (("epochs", self.epochs, 1), ("threads", self.threads, 1), ("seed", self.seed, 0)):
            if value is not None and not least <= value < 2**32:
                raise InputError(f"{name} is {value}. Make it between {least} and {2**32 - 1:,}.")
