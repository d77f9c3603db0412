"""An Immich server as a library."""
