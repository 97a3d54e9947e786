"""What a review remembers beside the treebank. The treebank is whole without it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fewtrees.errors import InputError
from fewtrees.utils.versioned import check_format

FORMAT = 2
_TABLES = f"""
CREATE TABLE IF NOT EXISTS drafters (draft TEXT PRIMARY KEY, drafter TEXT);
CREATE TABLE IF NOT EXISTS proposals (tree TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS cleared (arc TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS suspects (arc TEXT PRIMARY KEY, suspect BLOB);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT);
PRAGMA user_version = {FORMAT};
"""


class Memory:
    """The review's own database. It is SQLite, since each edit adds a little and a kill may come at any time."""

    def __init__(self, path: Path):
        self._path = path
        with self.transaction() as database:
            found = database.execute("PRAGMA user_version").fetchone()[0]
            check_format({"format": found}, FORMAT, "the review's memory", path)
            database.executescript(_TABLES)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Open the database for some statements, of which all take effect or none."""
        try:
            database = sqlite3.connect(self._path)
            try:
                with database:
                    yield database
            finally:
                database.close()
        except sqlite3.Error as error:
            remedy = "Check the free space. If the file is damaged, delete it and start again: it holds no annotation."
            raise InputError(f"cannot be used: {error}. {remedy}", self._path) from None

    def fact(self, name: str) -> str | None:
        """Return the value that was stored under this name, if any."""
        with self.transaction() as database:
            rows = database.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchall()
        return rows[0][0] if rows else None

    def set_fact(self, name: str, value: str) -> None:
        with self.transaction() as database:
            database.execute("REPLACE INTO facts VALUES (?, ?)", [name, value])
