"""A table as a library. It is only read."""

import os
from typing import Any

from geofill.core.paths import path_to_text
from geofill.libraries.base import Listing


class Table:
    def __init__(self, source: Any, number: int) -> None:
        """`source` is a path or a data frame. A frame is known by its `number` among the inputs."""
        self._source = source
        self.name = path_to_text(source) if isinstance(source, str | os.PathLike) else f"table {number}"

    def list_items(self) -> Listing:
        from geofill.reading.tables.read import read_table  # as slow to import as thousands of photos are to read

        return Listing(read_table(self._source))
