"""What the formats of glossed text share: tiers and their roles, aligning their lines, and the way to CoNLL-U."""
