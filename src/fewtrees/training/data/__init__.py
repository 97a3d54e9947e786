"""What a training reads, and how it is split, varied and batched."""
