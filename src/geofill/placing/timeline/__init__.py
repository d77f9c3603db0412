"""Puts every device on one timeline, and decides who travelled with whom."""
