"""The recipes that come with fewtrees."""

from pathlib import Path

_FOLDER = Path(__file__).parent


def recipe_path(name: str) -> Path | None:
    """Return the file of the recipe with this name, or None if fewtrees has no such recipe."""
    return _paths().get(name)


def named_recipes() -> dict[str, str]:
    """Return each recipe's text by its name. Files that begin with "_" are parts for others to extend, and left out."""
    return {name: path.read_text("utf-8") for name, path in _paths().items() if not path.name.startswith("_")}


def _paths() -> dict[str, Path]:
    """Return every recipe's file by its name: the default first, and those in folders last."""
    paths = sorted(
        _FOLDER.rglob("*.toml"), key=lambda path: (len(path.parts), path.stem != "default", path.with_suffix(""))
    )
    return {path.relative_to(_FOLDER).with_suffix("").as_posix(): path for path in paths}
