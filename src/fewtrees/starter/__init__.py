"""The models that come with fewtrees. They are trained on many languages, and parse one that they have never seen."""

from pathlib import Path

STARTER, STARTER_XLMR = "starter", "starter-xlmr"


def model_folder(name: Path) -> Path:
    """A starter's name stands for its folder, unless there is a folder of that name."""
    return Path(__file__).parent / name if str(name) in (STARTER, STARTER_XLMR) and not name.is_dir() else name
