"""The default family of networks in numpy, for parsing on the CPU without the seconds that importing torch takes.

Each part reads the weights of its namesake in torch, and tests hold the two equal. Arrays have a row for each of a
batch's W words, and no padding.
"""
