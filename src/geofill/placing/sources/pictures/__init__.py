"""Finds located pictures that look like the asked ones, and judges what that is worth."""
