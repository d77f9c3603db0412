"""Infers each clock's error and each device's companions together, in one hidden Markov model. Start at `chains.py`."""
