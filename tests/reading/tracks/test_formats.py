import gzip
import json
import struct
import zipfile
from datetime import datetime
from functools import reduce
from operator import xor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from geofill import InputError
from geofill.core.items import TRACK_POINTS
from geofill.reading import unpacking
from geofill.reading.tracks.json_stream import record_batches
from tests.reading.tracks.support import is_track, read_track

TIMES = ["2024-05-03T23:59:50Z", "2024-05-04T02:00:10+02:00"]
EXPECTED = [(datetime(2024, 5, 3, 23, 59, 50), -33.5, 151.25), (datetime(2024, 5, 4, 0, 0, 10), -33.75, -70.5)]
POINTS = [(time, lat, lon) for time, (_, lat, lon) in zip(TIMES, EXPECTED, strict=True)]
SECONDS = [1714780790, 1714780810]


def each(template):
    return "".join(template.format(time=time, lat=lat, lon=lon) for time, lat, lon in POINTS)


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n"


def fit():
    def position(index):
        return [round(degrees * 2**31 / 180) for degrees in EXPECTED[index][1:]]

    start = SECONDS[0] - 631_065_600
    body = b"\x60\0\1" + struct.pack(">HB", 20, 3) + bytes([253, 4, 134, 0, 4, 133, 1, 4, 133, 1, 0, 2, 0])
    body += b"\0" + struct.pack(">Iii", start, *position(0)) + b"xx"
    body += b"\x41\0\0" + struct.pack("<HB", 20, 2) + bytes([0, 4, 133, 1, 4, 133])
    body += bytes([0xA0 | (start + 20) & 0x1F]) + struct.pack("<ii", *position(1))
    return struct.pack("<BBHI4s", 12, 16, 100, len(body), b".FIT") + body + b"\0\0"


def e7(lat, lon):
    return {"latitudeE7": round(lat * 1e7) % 2**32, "longitudeE7": round(lon * 1e7)}


GPX = (
    '<gpx xmlns="http://www.topografix.com/GPX/1/1"><wpt lat="1" lon="1"><time>2020-01-01T00:00:00Z</time></wpt>'
    "<trk><name>Fish & chips</name><trkseg>"
    + each('<trkpt lat="{lat}" lon="{lon}"><time>{time}</time></trkpt>')
    + '<trkpt lat="0" lon="0"><time>2024-05-04T01:00:00Z</time></trkpt><trkpt lat="2" lon="2"/></trkseg></trk></gpx>'
)
KML = (
    "<kml><Placemark><Track>"
    + each("<when>{time}</when>")
    + each("<coord>{lon} {lat} 0</coord>")
    + "</Track></Placemark></kml>"
)
NMEA = (
    sentence("GPGGA,235950,3330.000,S,15115.000,E,1,08,1.0,5,M,,M,,")
    + sentence("GPRMC,000000,V,0100.000,N,00100.000,E,,,060180,,")
    + "$GPRMC,000005,A,4400.000,N,00100.000,E,,,040524,,*00\r\n"
    + sentence("GNRMC,000010,A,3345.000,S,07030.000,W,,,040524,,")
)
FILES = {
    "a.gpx": GPX,
    "a.gpx.gz": gzip.compress(GPX.encode()),
    "cut.gpx": GPX[:-40],
    "wide.gpx": ('<?xml version="1.0" encoding="UTF-16"?>' + GPX).encode("utf-16"),
    "track.kml": KML,
    "marks.kml": "<kml>"
    + each(
        "<Placemark><TimeStamp><when>{time}</when></TimeStamp><Point><coordinates>{lon},{lat}</coordinates></Point></Placemark>"
    )
    + "</kml>",
    "a.tcx": '  <?xml version="1.0"?><TrainingCenterDatabase>'
    + each(
        "<Trackpoint><Time>{time}</Time><Position><LatitudeDegrees>{lat}</LatitudeDegrees>"
        "<LongitudeDegrees>{lon}</LongitudeDegrees></Position></Trackpoint>"
    )
    + "</TrainingCenterDatabase>",
    "a.fit": fit(),
    "prefix.gpx": GPX.replace("</time></trkpt>", "</time><extensions><x:hr>98</x:hr></extensions></trkpt>"),
    "prefix.kml": KML.replace("Track>", "gx:Track>").replace("coord>", "gx:coord>"),
    "logbook.xml": "<History>"
    + each(
        "<Trackpoint><Position><Latitude>{lat}</Latitude><Longitude>{lon}</Longitude></Position>"
        "<Time>{time}</Time></Trackpoint>"
    )
    + "</History>",
    "a.igc": "AXXX1\rHFDTEDATE:030524,01\rB2359503330000S15115000EA0030000310\rB0000000100000N00100000EV0000000000\r"
    "B0000103345000S07030000WA0030000310\r",
    "winplus.txt": "TP,D,-33.5, 151.25, 05/03/2024, 23:59:50, 0\nTP,D,-33.75, -70.5, 05/04/2024, 00:00:10, 0\n",
    "bramor.log": " 1 0015 -33.5 151.25 149 169.31 03/05/2024 23:59:50 169.31 8.88 28.07 ypr\n"
    " 1 0016 -33.75 -70.5 149 169.31 04/05/2024 00:00:10 169.31 8.88 28.07 ypr\n",
    "magellan.log": sentence("PMGNTRK,3330.000,S,15115.000,E,00092,M,235950.00,A,,030524")
    + sentence("PMGNTRK,3345.000,S,07030.000,W,00092,M,000010.00,A,,040524"),
    "excel.nmea": "$GPRMC;235950;A;3330,0;S;15115,0;E;;;30524;;*11;;\n$GPRMC;10;A;3345;S;7030;W;;;40524;;*22;;\n",
    "spaces.txt": "time   lat   lon\n" + each("{time}  {lat}   {lon} \n"),
    "units.csv": "time,lat,lon\nUTC,deg,deg\n2024-05-03 23:59:50,-33.5,151.25\n2024-05-04 00:00:10,-33.75,-70.5\n",
    "e7.csv": "locations/activity/0/timestampMs,locations/timestampMs,locations/latitudeE7,locations/longitudeE7\n"
    "1,1714780790000,3959967296,1512500000\n2,1714780810000,-337500000,-705000000\n",
    "pairs.csv": "timestamp,LatLng\n" + each('{time},"{lat}°, {lon}°"\n'),
    "journey.csv": f"start_time,end_time,start_lat,start_lon,end_lat,end_lon\n"
    f"{','.join(TIMES)},-33.5,151.25,-33.75,-70.5",
    "polarsteps.json": {
        "locations": [
            {"lat": lat, "lon": lon, "time": float(seconds)}
            for seconds, (_, lat, lon) in zip(SECONDS[::-1], POINTS[::-1], strict=True)
        ]
    },
    "a.log": "Logger v2\n" + NMEA,
    "wide.nmea": NMEA.encode("utf-16"),
    "a.csv": "time,lat,lon\n" + each("{time},{lat},{lon}\n") + "2024-05-04T0",
    "logger.csv": "INDEX,RCR,DATE,TIME,VALID,LATITUDE,N/S,LONGITUDE,E/W\n1,T,2024/05/03,23:00:00,No fix,1,N,1,E\n"
    "2,T,2024/05/03,23:59:50,SPS,33.5,S,151.25,E\n3,T,2024/05/04,00:00:10,SPS,33.75,S,70.5,W\n",
    "a.rec": "".join(
        f'x\t*\t{{"_type":"location","lat":{lat},"lon":{lon},"tst":{tst}}}\n'
        for tst, (_, lat, lon) in zip(SECONDS, POINTS, strict=True)
    ),
    "line.geojson": {
        "type": "Feature",
        "properties": {"coordTimes": TIMES},
        "geometry": {"type": "LineString", "coordinates": [[lon, lat] for _, lat, lon in POINTS]},
    },
    "Records.json": {
        "locations": [
            e7(lat, lon) | {"timestampMs": f"{seconds}000"}
            for seconds, (_, lat, lon) in zip(SECONDS, POINTS, strict=True)
        ]
    },
    "2024_MAY.json": {
        "timelineObjects": [
            {
                "activitySegment": {
                    "startLocation": e7(*POINTS[0][1:]),
                    "endLocation": e7(*POINTS[1][1:]),
                    "duration": {"startTimestamp": TIMES[0], "endTimestamp": TIMES[1]},
                }
            }
        ]
    },
    "android.json": {
        "semanticSegments": [{"startTime": TIMES[0], "timelinePath": [{"point": "-33.5°, 151.25°", "time": TIMES[0]}]}],
        "rawSignals": [{"wifiScan": {}}, {"position": {"LatLng": "-33.75°, -70.5°", "timestamp": TIMES[1]}}],
    },
    "ios.json": [
        {
            "startTime": time.replace("23:59", "23:55").replace("02:00:10", "01:56:10"),
            "timelinePath": [{"point": f"geo:{lat},{lon}", "durationMinutesOffsetFromStartTime": "4"}],
        }
        for time, lat, lon in POINTS
    ],
}


def save(path, content):
    content = json.dumps(content) if isinstance(content, dict | list) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_points(tmp_path, name, caplog):
    path = save(tmp_path / name, FILES[name])
    points = read_track(path, named=True)
    assert points.schema == TRACK_POINTS
    assert points.select("time", "lat", "lon").rows() == [
        (time, pytest.approx(lat), pytest.approx(lon)) for time, lat, lon in EXPECTED
    ]
    assert points.select("track", "local", "named").unique().rows() == [(name, False, True)]
    assert is_track(path)
    assert ("cut short" in caplog.text) == (name == "cut.gpx")


@given(st.sampled_from(list(FILES)), st.data())
def test_a_damaged_file_loads_or_is_refused(tmp_path_factory, name, data):
    path = save(tmp_path_factory.getbasetemp() / name, FILES[name])
    whole = path.read_bytes()
    start = data.draw(st.integers(0, len(whole)))
    path.write_bytes(whole[:start] + data.draw(st.binary(max_size=3)) + whole[start + data.draw(st.integers(0, 60)) :])
    try:
        assert read_track(path, named=False)["lat"].is_between(-90, 90).all()
    except InputError as error:
        assert name in str(error)


def test_visits_and_accuracy(tmp_path):
    visit = {"startTime": TIMES[0], "endTime": TIMES[1], "visit": {"topCandidate": {"placeLocation": "geo:1,2"}}}
    signal = {"position": {"LatLng": "3°, 4°", "timestamp": "2024-06-01T00:00:00Z", "accuracyMeters": 18000}}
    points = read_track(save(tmp_path / "t.json", [visit, signal]), named=False)
    assert points.select("until", "accuracy_m").rows() == [(EXPECTED[1][0], None), (None, 18000)]


def test_a_tablet_at_home_does_not_join_the_phone_s_day(tmp_path):
    phone = [e7(10 + n / 10, 10) | {"deviceTag": 1, "timestamp": f"2024-05-03T1{n}:00:00Z"} for n in range(3)]
    tablet = [
        e7(50, 50) | {"deviceTag": 2, "timestamp": f"2024-05-0{day}T10:3{n}:00Z"} for day in (3, 4) for n in range(4)
    ]
    points = read_track(save(tmp_path / "Records.json", {"locations": phone + tablet}), named=False)
    assert points["lon"].to_list() == [10] * 3 + [50] * 4


def test_a_time_without_a_zone_is_local_except_where_the_format_says_utc(tmp_path):
    for name, text, local in (
        ("a.csv", "time,lat,lon\n2024-05-03 10:00:00,1,2\n", True),
        ("b.csv", "time (UTC),lat,lon\n2024-05-03 10:00:00,1,2\n", False),
        ("c.gpx", '<gpx><trkpt lat="1" lon="2"><time>2024-05-03T10:00:00</time></trkpt></gpx>', False),
    ):
        points = read_track(save(tmp_path / name, text), named=True)
        assert points.select("time", "local").rows() == [(datetime(2024, 5, 3, 10), local)]


VALUES = st.recursive(
    st.text('a"\\{}[],') | st.integers(0, 9),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('"{['), inner),
    max_leaves=5,
)
RECORDS = st.lists(st.fixed_dictionaries({"n": VALUES}), max_size=6)


@given(RECORDS, RECORDS, st.booleans(), st.integers(1, 60))
def test_json_is_read_whole_wherever_it_is_cut_into_blocks(tmp_path_factory, first, second, bare, block_bytes):
    document = first + second if bare else {"a": first, "other": {"deep": {"x": 1}}, "b": second}
    path = save(tmp_path_factory.getbasetemp() / "blocks.json", document)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unpacking, "BLOCK_BYTES", block_bytes)
        assert [
            record for batch in record_batches(unpacking.InputFile(path)) for record in batch if "n" in record
        ] == first + second


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.gpx", "", "the file is empty"),
        ("a.gpx", "<gpx/>", "no points"),
        ("a.gpx", '<gpx><rte><rtept lat="1" lon="2"/></rte></gpx>', "no times"),
        ("a.gpx", "<gpx><trk></gpx>", "not valid XML"),
        ("a.gpx", "<gpx>" + "<a>" * 300, "nested deeper than the limit of 256"),
        ("a.gpx", '<!DOCTYPE gpx [<!ENTITY a "aaaa">]><gpx>&a;</gpx>', "declares XML entities"),
        ("a.json", '{"locations":' + "[" * 100_000, "nested deeper than the limit of 256"),
        ("a.nmea", sentence("GPGGA,235950,3330.000,S,15115.000,E,1,08,1.0,5,M,,M,,"), "no RMC or ZDA sentence"),
        ("a.csv", "lat,lon\n1,2\n", "no times"),
        ("a.csv", "date,time,lat,lon\n01/02/2024,10:00,1,2\n", "row 1 .*is ambiguous"),
        ("a.kmz", "not a zip file", "cannot be read"),
        ("a.txt", "Dear diary", "not a track"),
        ("a.gpx", "<gpx><depth></gpx>", "not valid XML"),
        ("a.gpx", ('<!DOCTYPE gpx [<!ENTITY a "a">]>' + GPX).encode("utf-16"), "declares XML entities"),
        ("truncated.json", '{"locations": [1 2]}', "not valid JSON"),
        ("a.igc", "AXXX\nB2359503330000S15115000EA0030000310\n", "no HFDTE record"),
    ],
    ids=range(16),
)
def test_a_refusal_names_its_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_track(save(tmp_path / name, content), named=True)


def test_limits_on_size_and_expansion(tmp_path):
    for name, padding in (("small.kmz", 0), ("bomb.kmz", 60_000_000)):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("doc.kml", KML + " " * padding)
    assert len(read_track(tmp_path / "small.kmz", named=True)) == 2
    with pytest.raises(InputError, match="200 times its size"):
        read_track(tmp_path / "bomb.kmz", named=True)
    with save(tmp_path / "huge.gpx", GPX).open("r+b") as file:
        file.truncate(500_000_001)
    with pytest.raises(InputError, match=r"larger than the limit of 0\.5 GB"):
        read_track(tmp_path / "huge.gpx", named=True)


def test_other_files_in_a_folder_are_not_tracks(tmp_path):
    assert not is_track(save(tmp_path / "a.jpg.json", {"title": "a.jpg", "geoData": {"latitude": 1, "longitude": 2}}))
    assert not is_track(save(tmp_path / "photos.csv", "path,time,lat,lon\na.jpg,2024-05-03T10:00:00Z,1,2\n"))
    assert not is_track(save(tmp_path / "notes.txt", "time and date\n"))


@pytest.mark.parametrize("header", ["altitude (ft)", "Altitude (Feet)", "ALT(FT)"])
def test_a_tables_altitude_in_feet(tmp_path, header):
    table = save(tmp_path / "a.csv", f"time,lat,lon,{header}\n2024-05-03T10:00:00Z,46,14.5,1000\n")
    assert read_track(table)["altitude_m"].to_list() == [pytest.approx(304.8)]


def test_a_row_that_says_it_is_not_valid_is_left_out(tmp_path):
    rows = "time,lat,lon,valid\n2024-05-03T10:00:00Z,46,14.5,true\n2024-05-03T10:01:00Z,47,14.5,FALSE\n"
    assert read_track(save(tmp_path / "a.csv", rows))["lat"].to_list() == [46]
