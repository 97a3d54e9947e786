"""Which code a cached chain or result was made by."""

import hashlib
from functools import cache
from pathlib import Path

# All that reads trees, trains, parses or scores. The command line and the web pages cannot change a result.
_PACKAGES = ("corpus", "features", "metrics", "networks", "model", "reading", "training", "trees")


@cache
def code_digest(root: Path = Path(__file__).parents[1]) -> str:
    """Any edit changes it, for nothing short of a training could tell whether an edit matters."""
    files = sorted(file.relative_to(root).as_posix() for name in _PACKAGES for file in (root / name).rglob("*.py"))
    return hashlib.sha256("\0".join((root / file).read_text("utf-8") for file in files).encode()).hexdigest()[:12]
