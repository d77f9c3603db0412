"""Settings for the processes that are geofill's own: the command and its workers. The Python API leaves them alone."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Nearly all objects here are modules or rows, which hold no cycles to find, least of all on the way out."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
