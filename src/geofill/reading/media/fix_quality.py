"""How far off a fix may be, from what Exif and XMP say about how it was made."""

import re

METRES_PER_DOP = 5
_HIGHEST_DOP = 10  # receivers give no fix much beyond this; phones that state more mean metres
_WIFI_M, _MAST_M = 100, 2000
_BY_NETWORK = re.compile("CELL|NETWORK", re.IGNORECASE)
_BY_WIFI = re.compile("WLAN|WI-?FI", re.IGNORECASE)


def accuracy_of(error_m: float, dop: float, method: str, *, has_altitude: bool) -> float | None:
    """In metres, from GPSHPositioningError, else GPSDOP, else GPSProcessingMethod. Zero stands for "not stated"."""
    if error_m:
        return error_m
    if dop:
        return max(min(dop, _HIGHEST_DOP) * METRES_PER_DOP, dop)
    if not method or "GPS" in method.upper():
        return None
    if _BY_NETWORK.search(method):
        # Android says CELLID for Wi-Fi too. A mast gives no altitude.
        return _WIFI_M if has_altitude else _MAST_M
    return _WIFI_M if _BY_WIFI.search(method) else None
