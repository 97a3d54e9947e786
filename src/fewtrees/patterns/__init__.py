"""Requests over trees: reading them, matching them, counting their hits, and rewriting what they find."""
