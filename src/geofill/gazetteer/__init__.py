"""The world's place names, offline."""
