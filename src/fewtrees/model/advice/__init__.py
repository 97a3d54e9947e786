"""How a model reads advice: `trust.py` says how often it is right, and `weighing.py` joins it to the votes."""
