"""Says what the user's photo program needs in order to see what is written."""

import re
from contextlib import suppress
from pathlib import Path

from geofill.metadata.xmp import DARKTABLE
from geofill.writing.content import read_bytes
from geofill.writing.exclusive import files_under
from geofill.writing.requests import Style

_LIGHTROOM = re.compile(rb"ns\.adobe\.com/camera-raw-settings/|Photoshop Lightroom")
_SAMPLE = 100

AFTER_SIDECARS = (
    "Immich: run the Sidecar Metadata job with Discover, and with Sync for sidecars that it already knew.",
    "digiKam: switch on 'Read from sidecar files', then Reread Metadata From Files.",
    "darktable: switch on 'look for updated XMP files on startup' before you next start it, or it overwrites them.",
    "Lightroom: needs --lightroom for RAW files and --embed for the others, then Read Metadata From File.",
)
AFTER_EMBEDDING = "Modification times are kept, so tell your photo program to read the files' metadata again."


def warnings_for(folder: Path, style: Style) -> list[str]:
    """What to know before writing, going by the traces that programs leave in a library."""
    traces = [path for path in files_under(folder) if path.lower().endswith((".xmp", ".lrcat"))]
    sidecars, texts = [path for path in traces if path.lower().endswith(".xmp")], []
    for path in sidecars[:: len(sidecars) // _SAMPLE + 1]:
        with suppress(OSError):
            texts.append(read_bytes(path, 1 << 14))
    warnings = []
    if len(traces) > len(sidecars) or any(map(_LIGHTROOM.search, texts)):
        needs = [
            *([] if style.lightroom else ["it reads only IMG.xmp beside a RAW file (add --lightroom)"]),
            *([] if style.embed else ["it ignores sidecars of JPEG, HEIC and TIFF files (add --embed)"]),
        ]
        warnings.append(
            f"This looks like Lightroom's folder{': ' if needs else ''}{', and '.join(needs)}. "
            "In Lightroom, Save Metadata To File before this write, and Read Metadata From File after it."
        )
    if any(DARKTABLE in text for text in texts):
        warnings.append(
            "darktable keeps its edits here. Close it, and switch on 'look for updated XMP files on startup' first, "
            "or it overwrites the positions."
        )
    return warnings
