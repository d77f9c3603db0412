"""Decides which devices travelled together, and when."""
