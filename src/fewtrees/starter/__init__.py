"""The models that come with fewtrees. They are trained on many languages, and parse one that they have never seen."""

from pathlib import Path

STARTER, STARTER_XLMR = "starter", "starter-xlmr"


def model_folder(name: Path) -> Path:
    """Return the folder that a model's name stands for. A folder of the user's wins over a starter of the same name."""
    return Path(__file__).parent / name if str(name) in (STARTER, STARTER_XLMR) and not name.is_dir() else name
