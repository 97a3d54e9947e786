"""The recipes that come with fewtrees."""

from pathlib import Path

_FOLDER = Path(__file__).parent


def recipe_path(name: str) -> Path | None:
    return _paths().get(name)


def named_recipes() -> dict[str, str]:
    """Each recipe's name and text. A name that begins with "_" is only a part, for recipes to extend."""
    return {name: path.read_text("utf-8") for name, path in _paths().items() if not path.name.startswith("_")}


def _paths() -> dict[str, Path]:
    paths = sorted(
        _FOLDER.rglob("*.toml"), key=lambda path: (len(path.parts), path.stem != "default", path.with_suffix(""))
    )
    return {path.relative_to(_FOLDER).with_suffix("").as_posix(): path for path in paths}
