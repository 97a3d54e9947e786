"""Objectives: a network and a batch to a summed loss."""
