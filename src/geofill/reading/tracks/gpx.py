"""GPX, as rows of text."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from geofill.reading.tracks.invented import NoJourney, is_virtual_type, names_a_trainer
from geofill.reading.tracks.markup import Element, children, element_batches, local_name
from geofill.reading.tracks.rows import KINDS, WIDTH, Cells
from geofill.reading.tracks.source import track_blocks
from geofill.reading.unpacking import InputFile

_PLAIN_POINT = re.compile(
    r'<(trkpt) lat="([^"]*+)" lon="([^"]*+)">\s*+(?:<ele>([^<]*+)</ele>\s*+)?+<time>([^<]*+)</time>'
)


def gpx_rows(file: InputFile) -> Iterator[Cells]:
    """The points of a small, plain track are found by a pattern, in a third of the XML parser's time."""
    blocks = track_blocks(file)
    first = list(islice(blocks, 2))
    start, end = (first[0].find(b"<trkpt"), first[0].rfind(b"</trkpt>")) if len(first) == 1 else (0, 0)
    text = first[0][start:end].decode("latin-1") if 0 < start < end else ""
    is_plain = text and not any(sign in text for sign in ("<!", "<trk>", "<trk ", "<fix", "<hdop"))
    cells: Cells = _PLAIN_POINT.split(text)[1:] if is_plain else []
    if cells and len(cells) == WIDTH * (count := text.count("<trkpt")):
        cells[WIDTH - 1 :: WIDTH] = [None] * count  # what lay between the points stands where HDOP belongs
        # The parser still sees all around them, with the last point to show whether their track is a real one.
        around = first[0][:start] + first[0][first[0].rfind(b"<trkpt", 0, end) :]
        parsed = list(chain.from_iterable(_parsed_gpx_rows(file, [around])))
        yield cells[:-WIDTH] + parsed if "trkpt" in parsed[::WIDTH] else parsed
    else:
        yield from _parsed_gpx_rows(file, chain(first, blocks))


def _parsed_gpx_rows(file: InputFile, blocks: Iterable[bytes]) -> Iterator[Cells]:
    virtual: Element | None = None
    found = False
    for batch in element_batches(file, blocks, *KINDS, "name", "type"):
        rows: Cells = []
        creator = batch[0].getroottree().getroot().get("creator", "")
        if names_a_trainer(creator, whole=True):
            raise NoJourney.virtual(file)
        for element in batch:
            if (name := local_name(element.tag)) not in KINDS:
                label, parent = element.text or "", element.getparent()
                says_so = is_virtual_type(label, creator) if name == "type" else names_a_trainer(label)
                if says_so and parent is not None and local_name(parent.tag) == "trk":
                    virtual = parent
            elif virtual is None or virtual not in element.iterancestors():
                text = children(element).get
                if text("fix") != "none":
                    rows += name, element.get("lat"), element.get("lon"), text("ele"), text("time"), text("hdop")
        found = found or bool(rows)
        yield rows
    if virtual is not None and not found:
        raise NoJourney.virtual(file)
