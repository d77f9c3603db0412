"""Reads Natural Earth's 1:10m shapefiles, from naturalearthdata.com or conda-forge's `cartopy_offlinedata`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any


def features(folder: Path, layer: str) -> Iterator[dict[str, Any]]:
    """Each feature's attributes, by their lower-case names, and its Shapely `geometry`."""
    import shapefile
    import shapely

    with shapefile.Reader(next(folder.rglob(f"ne_10m_{layer}.shp"))) as reader:
        for feature in reader.iterShapeRecords():
            if feature.shape.points:
                attributes = {name.lower(): value for name, value in feature.record.as_dict().items()}
                yield attributes | {"geometry": shapely.make_valid(shapely.geometry.shape(feature.shape))}
