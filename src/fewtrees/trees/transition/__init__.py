"""The arc-standard transition system, its oracle, and the search for derivations."""
