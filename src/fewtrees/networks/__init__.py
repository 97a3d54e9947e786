"""Layers and scorers. A network holds no loss and no optimizer."""
