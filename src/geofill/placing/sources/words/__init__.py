"""What captions, tags and folder names say about a position."""
