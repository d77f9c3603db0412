"""Where geofill keeps its own files."""

import os
from pathlib import Path

import platformdirs


def state_folder() -> Path:
    """Holds what cannot be made again, and everything that contains a position."""
    return _made(os.environ.get("GEOFILL_HOME") or platformdirs.user_data_dir("geofill", appauthor=False))


def cache_folder() -> Path:
    """Holds what can be made again: the model, vectors and thumbnails. Never the user's positions."""
    return _made(os.environ.get("GEOFILL_CACHE") or platformdirs.user_cache_dir("geofill", appauthor=False))


def _made(name: str) -> Path:
    folder = Path(name)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
