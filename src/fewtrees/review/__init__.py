"""The review page: its state, its edits, its files, its server and its scripts."""
