"""What a scan finds out about a file, for code to decide by. The `problem` column has the words for people."""

from enum import IntFlag


class Flag(IntFlag):
    """The catalogue stores these numbers."""

    INACCESSIBLE = 1
    """A disk or a permission kept the file or a sidecar from being read, which can pass without the file changing."""
    UNKNOWN_MARK = 2
    """It has geofill tags that are damaged, or from a newer release."""
    OVERRULED = 4
    """An earlier estimate in its sidecar hides a position of its own."""
    LOST_FIX = 8
    """The receiver had lost its fix, so the position may be an earlier one."""
