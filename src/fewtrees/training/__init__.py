"""Objectives, update rules, one loop, and recipes."""
