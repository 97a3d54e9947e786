"""The recipes that come with fewtrees."""

from pathlib import Path

_FOLDER = Path(__file__).parent / "recipes"


def named_recipes() -> dict[str, str]:
    """Each recipe's name and text."""
    paths = sorted(_FOLDER.rglob("*.toml"))
    return {path.relative_to(_FOLDER).with_suffix("").as_posix(): path.read_text("utf-8") for path in paths}
