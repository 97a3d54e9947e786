"""One file for each format that sentences are read from or written in."""
