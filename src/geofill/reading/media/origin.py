"""Tells screenshots, scans and downloads from a camera's own pictures."""

import re
from functools import lru_cache

from geofill.reading.media.tags import Tags

SCANNER = re.compile(r"scan|noritsu|perfection|opticfilm|plustek|^sp-?(500|[123]000)|fastfoto|^ff-6[48]0|^ls-\d+")
"""In a make or a model, in lower case."""
_NAMES = re.compile(
    r"(?P<screenshot>screen[ _-]?(?:shot|record|cap)|rpreplay|bildschirm|capture d.e?.?cran|schermata"
    r"|captura de (?:pantalla|tela)|schermafbeelding|sk.{1,2}rm(?:bild|avbild|billede)|zrzut ekranu"
    r"|снимок экрана|スクリーンショット|스크린샷|截屏|截图|截圖)"
    r"|(?P<scan>(?<![a-z])(?:photo|cam)?scan(?:ned)?(?![a-z]))"
    r"|(?P<download>-wa\d{4}|whatsapp|telegram|^signal-\d|^(?:photo|video)_(?:\d+@|\d{4}-)|^fb_img|^received_"
    r"|^mmexport|^snapchat-|^viber_|^kakaotalk|^download)"
)


def origin_of(name: str, own: list[Tags], inside: Tags, everything: Tags, *, is_video: bool) -> str | None:
    """The `origin` column. `inside` is the file's `own` layers as one, and `everything` adds its sidecars."""
    if found := everything.origin or origin_in(name):
        return found
    if everything.make or everything.model:
        return "scan" if _is_scanner(everything.make or "", everything.model or "") else None
    # A time or a position shows that a camera made the file, unless geofill wrote it.
    marks = [tags.mark for tags in own if tags.mark]
    time_was_added = any("CorrectedTime" in each and "RecordedTime" not in each for each in marks)
    has_time = (inside.taken or (is_video and inside.created)) and not time_was_added
    has_position = inside.position and not any("Latitude" in each for each in marks)
    return None if has_time or has_position or inside.problem else "download"


def origin_in(name: str) -> str | None:
    """From a file's name alone."""
    found = _NAMES.search(name.lower())
    return found.lastgroup if found else None


@lru_cache(maxsize=256)
def _is_scanner(make: str, model: str) -> bool:
    return bool(SCANNER.search(model.lower()) or SCANNER.search(make.lower()))
