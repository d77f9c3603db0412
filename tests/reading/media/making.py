"""Small real files for the tests of reading."""

import json
import os
import struct
from datetime import datetime

import av
import numpy as np
import pillow_heif
from PIL import Image

import geofill

pillow_heif.register_heif_opener()


def photo(path, taken="2024:05:03 10:00:00", at=None, model="Canon EOS R6", make="Canon", exif=(), gps=(), **options):
    tags = Image.Exif()
    if model:
        tags.update({0x010F: make, 0x0110: model})
    tags.get_ifd(0x8769).update({0x9003: taken} if taken else {})
    tags.get_ifd(0x8769).update(exif)
    if at:
        sides = {1: "NS"[at[0] < 0], 3: "EW"[at[1] < 0]}
        tags.get_ifd(0x8825).update({**sides, 2: (abs(at[0]), 0, 0), 4: (abs(at[1]), 0, 0), **dict(gps)})
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.effect_noise((32, 32), 60).convert("RGB").save(path, exif=tags.tobytes(), **options)
    return path


def video(path, **metadata):
    with av.open(str(path), "w") as file:
        file.metadata.update(metadata)
        stream = file.add_stream("mpeg4", rate=5, width=32, height=32)
        frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
        file.mux([*stream.encode(frame), *stream.encode()])
    return path


def box(kind, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def movie(path, *inside, created="2024-05-03T08:00:00", brand=b"isom", after=b"", seconds=0):
    date = int((datetime.fromisoformat(created) - datetime(1904, 1, 1)).total_seconds())
    header = box(b"mvhd", struct.pack(">5I", 0, date, date, 1000, 1000 * seconds))
    path.write_bytes(box(b"ftyp", brand, bytes(4)) + box(b"moov", header, *inside) + after)
    return path


def keys(**texts):
    names = [box(b"mdta", f"com.apple.quicktime.{name.replace('_', '.')}".encode()) for name in texts]
    items = [box((n + 1).to_bytes(4), box(b"data", bytes(8), text.encode())) for n, text in enumerate(texts.values())]
    return box(b"meta", box(b"hdlr", bytes(8), b"mdta"), box(b"keys", bytes(8), *names), box(b"ilst", *items))


def xmp(at=None, ours=None, body="", **exif):
    """`ours` is the position that geofill's mark repeats."""
    if at:
        exif |= {"GPSLatitude": f"{at[0]},0N", "GPSLongitude": f"{at[1]},0E"}
    attributes = " ".join(f'e:{name}="{value}"' for name, value in exif.items())
    if ours:
        attributes += f' xmlns:g="urn:geofill:xmp/" g:Latitude="{ours[0]}" g:Longitude="{ours[1]}" g:Radius="250"'
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description xmlns:e="http://ns.adobe.com/exif/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
        xmlns:ps="http://ns.adobe.com/photoshop/1.0/" {attributes}>{body}</rdf:Description>
        </rdf:RDF></x:xmpmeta>""".encode()


def takeout(path, at=(0, 0), seconds=1714723200, **more):
    place = {"latitude": at[0], "longitude": at[1]}
    path.write_text(json.dumps({"photoTakenTime": {"timestamp": str(seconds)}, "geoData": place, **more}))


def scanned(folder, *columns):
    """The named columns, by file name."""
    rows = geofill.scan(folder).select("path", *columns).rows()
    return {os.path.basename(path): tuple(rest) if rest[1:] else rest[0] for path, *rest in rows}
