"""Algorithms on trees, free of torch.

Arc tables have shape [n, n + 1]: row d is word d + 1, and column h is head h, where 0 is the root.
A tree is an array of n heads, exactly one of them 0.
"""
