"""Recognises places from the pixels alone, with no located picture to compare with."""
