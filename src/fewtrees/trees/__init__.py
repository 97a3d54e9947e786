"""Algorithms on trees, free of torch.

Arc tables have shape [n, n + 1]: row d is word d + 1, and column h is head h, where 0 is the root.
A tree is an array of n heads, exactly one of them 0.

A batch is a [B, N, N + 1] array with [B] lengths. Each sentence's table stands in its top left corner, and the rest is
padding. One step of numpy then serves every sentence, so these algorithms are quick without being compiled.
"""
