import io
import os
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from geofill.metadata import exif
from geofill.metadata.errors import Refusal
from geofill.metadata.fields import positions_in
from geofill.metadata.jpeg import Jpeg
from geofill.writing.requests import Correction, Kind, Request
from geofill.writing.tags import changes_for
from tests.writing.support import LIMA, SYDNEY, jpeg_bytes

fuzzed = settings(max_examples=int(os.environ.get("GEOFILL_FUZZ", 300)))
TIME = Correction("2024-05-03T09:53:00+02:00", "2024-05-03T12:00:00", "found")
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:GPSLatitude="0,0N"
 exif:GPSLongitude="0,0E" exif:GPSLongitudeRef="E" exif:Flash="1"/></rdf:RDF></x:xmpmeta>"""


def edit(data, position=SYDNEY, **request):
    jpeg = Jpeg(data)
    return jpeg.edited(changes_for(Request("", "", position, **request), jpeg.fields, Kind.STILL))


def with_exif(tags, endian=">", **options):
    block = Image.Exif()
    block.endian = endian
    block.get_ifd(0x8769).update(tags)
    return jpeg_bytes(exif=block, **options)


def two_pictures(**options):
    return jpeg_bytes(format="MPO", save_all=True, append_images=[Image.new("RGB", (16, 16), "red")], **options)


def gps_by_pillow(data):
    gps = Image.open(io.BytesIO(data)).getexif().get_ifd(0x8825)
    return [sum(float(p) / 60**i for i, p in enumerate(gps[at + 1])) * (-1 if gps[at] in "SW" else 1) for at in (1, 3)]


def frames(data):
    with Image.open(io.BytesIO(data)) as image:
        return [image.seek(frame) or image.tobytes() for frame in range(getattr(image, "n_frames", 1))]


SEEDS = [
    jpeg_bytes(),
    jpeg_bytes(exif=b""),
    jpeg_bytes(xmp=XMP, progressive=True),
    with_exif({exif.MAKER_NOTE: bytes(range(200)), 0x9003: "2024:05:03 12:00:00"}, "<"),
    two_pictures(),
    edit(jpeg_bytes(xmp=XMP), LIMA, time=TIME),
]


@given(st.sampled_from(SEEDS), st.floats(-90, 90), st.floats(-180, 180))
def test_any_position_reads_back_through_pillow(data, lat, lon):
    edited = edit(data, SYDNEY._replace(lat=lat, lon=lon))
    assert gps_by_pillow(edited) == pytest.approx([lat, lon], abs=1e-7)
    assert frames(edited) == frames(data)


@fuzzed
@given(
    st.sampled_from(SEEDS),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 2), st.binary(max_size=4)), min_size=1, max_size=4),
    st.booleans(),
)
def test_a_damaged_file_is_refused_or_keeps_its_picture_and_tags(data, damage, with_time):
    headers, data = data.index(b"\xff\xdb"), bytearray(data)
    for share, longer, junk in damage:
        at = 3 + int(share * headers)
        data[at : at + len(junk) + (longer == 2)] = junk
    try:
        old = Jpeg(bytes(data))
        new = Jpeg(edit(bytes(data), time=TIME if with_time else None))
    except Refusal:
        return
    assert new.data[new._scan :] == old.data[old._scan :]
    assert positions_in(new.fields)
    assert all(found == pytest.approx(SYDNEY[:2], abs=1e-7) for found in positions_in(new.fields))
    for directory in (old._block.main, old._block.exif):
        assert all(new._block.value(entry) == old._block.value(entry) for entry in directory.entries)


def test_no_exif_byte_moves_but_the_pointer():
    old = Jpeg(SEEDS[3])._block.data
    new = Jpeg(edit(SEEDS[3], time=TIME))._block.data
    assert new[8 : len(old)] == old[8:]


def test_a_conflicting_xmp_position_is_replaced_and_its_hemisphere_tag_dropped():
    fields = Jpeg(edit(jpeg_bytes(xmp=XMP), LIMA)).fields
    assert fields["XMP-exif:GPSLongitude"] == "77,2.565240W"
    assert "XMP-exif:GPSLongitudeRef" not in fields


def test_writing_again_reuses_the_room_and_leaves_no_trace_of_the_old_position():
    once = edit(jpeg_bytes(), SYDNEY)
    assert len(edit(edit(once, LIMA), SYDNEY)) == len(once)
    latitude = Jpeg(once)._block.value(Jpeg(once)._block.gps.entries[2])
    assert latitude in once
    assert latitude not in edit(once, None, withdraw=True)


def test_the_multi_picture_index_stays_right_when_xmp_follows_it():
    data = two_pictures()
    at, segment = data.index(b"\xff\xdb"), b"http://ns.adobe.com/xap/1.0/\0" + XMP
    data = bytearray(data[:at] + struct.pack(">HH", 0xFFE1, len(segment) + 2) + segment + data[at:])
    second = data.rindex(b"\xff\xd8\xff")
    start = data.index(b"MPF\0") + 4
    row = data.index(struct.pack("<I", second - len(segment) - 4 - start), start)
    struct.pack_into("<I", data, row, second - start)
    struct.pack_into("<I", data, row - 20, second)

    edited = edit(bytes(data))
    assert frames(edited) == frames(data)
    assert Image.open(io.BytesIO(edited)).mpinfo[0xB002][0]["Size"] == edited.rindex(b"\xff\xd8\xff")


def with_preview_after_the_picture():
    size = len(with_exif({exif.MAKER_NOTE: bytes(12)}))
    start = with_exif({exif.MAKER_NOTE: bytes(12)}).index(b"Exif\0\0") + 6
    return with_exif({exif.MAKER_NOTE: struct.pack(">8xI", size - start)}) + jpeg_bytes()


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (with_exif({exif.MAKER_NOTE: bytes(65_400)}), "Exif segment is full"),
        (jpeg_bytes(xmp=XMP.replace(b'"1"', b'"%b"' % (b"1" * 65_000))), "XMP segment is full"),
        (with_preview_after_the_picture(), "preview that would move"),
        (jpeg_bytes(extra=b"\xff\xeb\0\x0aJPc2pa\0\0"), "Content Credentials"),
        (jpeg_bytes(extra=b"\xff\xe1\0\x08Exif\0\0"), "more than one Exif"),
        (jpeg_bytes(xmp=b"<x:xmpmeta"), "XMP is damaged"),
        (jpeg_bytes()[:200], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_edited_safely_is_refused(data, reason):
    with pytest.raises(Refusal, match=reason):
        edit(data)


def test_xmp_padding_gives_way():
    assert positions_in(Jpeg(edit(jpeg_bytes(xmp=XMP + b" " * 65_100 + b'<?xpacket end="w"?>'))).fields)
