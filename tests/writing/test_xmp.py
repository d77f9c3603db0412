import pytest
from hypothesis import given
from hypothesis import strategies as st

from geofill import InputError
from geofill.core import mark
from geofill.metadata.errors import Refusal
from geofill.metadata.xmp import BLANK, Packet, as_stored

RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
EXIF = '"http://ns.adobe.com/exif/1.0/"'
LATITUDE, CITY = "XMP-exif:GPSLatitude", "XMP-photoshop:City"
NESTED = '<e:Shown><rdf:Description e:GPSLatitude="5,0N"/></e:Shown>'
LAYOUTS = [
    "",
    f"<rdf:RDF {RDF}/>",
    f"<rdf:RDF {RDF}>\r\n</rdf:RDF>\0\0",
    f"<rdf:RDF {RDF}><!-- <rdf:Description> --><rdf:Description a='>' xmlns:exif='urn:other'/></rdf:RDF>",
    f'<rdf:RDF {RDF} xmlns:e={EXIF}><rdf:Description e:GPSLatitude = "0,0N">{NESTED}</rdf:Description></rdf:RDF>',
    f"<rdf:RDF {RDF}><rdf:Description/><rdf:Description><GPSLatitude xmlns={EXIF}>0</GPSLatitude>"
    "</rdf:Description></rdf:RDF>",
    f'<?xml version="1.0" encoding="ISO-8859-1"?><rdf:RDF {RDF}><rdf:Description a="1"/></rdf:RDF>',
]
words = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1)


@given(st.sampled_from(LAYOUTS), words)
def test_values_are_written_into_any_layout_and_stay_text(layout, city):
    old = Packet(layout.encode())
    new = Packet(old.edited({LATITUDE: "1,30S", CITY: city}).data)
    assert new.fields == {LATITUDE: "1,30S", CITY: city}
    assert new.others == old.others
    assert (NESTED.encode() in new.data) == (NESTED in layout)


@given(st.sampled_from(LAYOUTS[1:]), st.integers(0, 250), st.integers(0, 3), st.text("<>/\"'= :&!-a", max_size=3))
def test_a_damaged_packet_is_refused_or_edited_rightly(layout, at, cut, junk):
    try:
        new = Packet((layout[:at] + junk + layout[at + cut :]).encode()).edited({LATITUDE: "1,30S"})
    except Refusal:
        return
    assert Packet(new.data).fields[LATITUDE] == "1,30S"


def test_a_motion_photo_keeps_its_single_description():
    assert Packet(LAYOUTS[6].encode()).edited({LATITUDE: "1,30S"}).data.count(b"<rdf:Description") == 1


def test_removing_our_tags_removes_our_namespace():
    marked = Packet(b"").edited({"XMP-geofill:Version": "1"})
    assert b"geofill" not in marked.edited({"XMP-geofill:Version": None}).data


def test_utf_16_is_refused():
    with pytest.raises(Refusal):
        Packet(LAYOUTS[3].encode("utf-16")).edited({LATITUDE: "1,30S"})


def test_the_mark_tells_estimates_from_what_the_user_has_moved():
    ours = {"Latitude": "-33.8567844", "Longitude": "179.9999999", "Source": "estimate", "Radius": "120"}
    assert mark.source_of(-33.85678, -180, [{}, ours]) == ("estimate", 120)
    assert mark.source_of(-33.8569, 180, [ours]) == ("user", None)
    assert mark.source_of(-33.85678, 180, [ours | {"Source": "user"}]) == ("user", None)
    assert mark.source_of(-33.85678, 180, [{"CorrectedTime": "2024-05-03T12:00:00"}]) == ("fix", None)
    with pytest.raises(InputError, match="version '2'"):
        mark.check_version({"Version": "2"})


@given(st.text(max_size=30), st.lists(st.text(max_size=8), max_size=3))
def test_any_caption_and_keywords_read_back_and_come_out_again(caption, keywords):
    packet = Packet(BLANK).with_properties({"XMP-dc:Description": caption, "XMP-dc:Subject": "\n".join(keywords)})
    assert (Packet(packet.data).text("XMP-dc:Description") or "") == as_stored(caption)
    assert packet.edited(dict.fromkeys(packet.fields)).is_empty
