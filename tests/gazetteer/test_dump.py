import zipfile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geofill
from geofill.gazetteer.dump import read_dump
from geofill.gazetteer.load import Gazetteer


def record(number, name, others, lat, lon, feature, country):
    cells = [number, name, name, others, lat, lon, *feature.split("."), country, "", "", "", "", "", 0, "", "", "", ""]
    return "\t".join(map(str, cells)) + "\n"


DUMP = (
    record(90000001, "Old Faithful", "", 44.4605, -110.8281, "H.GYSR", "US")
    + record(90000002, "Zirbel National Park", "", 37.85, -119.56, "L.PRK", "US")
    + record(90000003, "Tour Zennack", "Zennack Tower,Zennackturm", 48.8583, 2.2945, "S.MNMT", "FR")
)


def read(file, text):
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return pl.concat(read_dump(file))


def test_landmarks_are_found_only_with_the_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "XX.zip", "w") as archive:
        archive.writestr("readme.txt", "About this file")
        archive.writestr("XX.txt", DUMP)
    titles = ["Old Faithful erupting", "Camping in Zirbel", "Zennackturm bei Nacht", "The Zennack Tower, Paris"]
    asked = pl.DataFrame({"title": [*titles, "My old faithful dog"]})
    found = geofill.locate(asked, method="words", gazetteer=tmp_path / "XX.zip")
    assert found["lat"].to_list() == pytest.approx([44.4605, 37.85, 48.8583, 48.8583, None], abs=1e-4)
    assert geofill.locate(asked, method="words")["lat"][2] is None


def test_a_changed_file_is_read_again(tmp_path):
    asked, file = pl.DataFrame({"title": ["Zennackturm"]}), tmp_path / "places.txt"
    for lat in ("48.8583", "10.5"):
        file.write_text(DUMP.replace("48.8583", lat), "utf-8")
        assert geofill.locate(asked, method="words", gazetteer=file)["lat"].item() == pytest.approx(
            float(lat), abs=1e-4
        )


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + DUMP.replace("\n", "\r\n"),
        "My places\ngeonameid\tname\n\n" + DUMP + "\t\t\n# the end",
        DUMP.replace(".", ",").replace("-", "−"),
        DUMP.replace("Tour Zennack", '"Tour\u00a0Zennack"').replace("FR", "fr"),
    ],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    assert read(tmp_path / "saved.txt", saved).equals(read(tmp_path / "clean.txt", DUMP))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "", "holds no places"),
        ("a.txt", DUMP.replace("\t", ";"), "separated by tabs"),
        ("a.txt", DUMP.replace("44.4605", "144"), "line 1: no name with a valid latitude"),
        ("a.txt", DUMP.replace("2.2945", "nan"), "line 3: no name with a valid latitude"),
        ("a.txt", DUMP.encode("utf-16"), "not UTF-8"),
        ("a.zip", DUMP, "not a zip file"),
    ],
    ids=range(6),
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(geofill.InputError, match=f"{name}.*{cause}"):
        read(tmp_path / name, content)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(geofill.InputError, match="no such gazetteer file"):
        Gazetteer(tmp_path / "absent.txt")


@given(st.integers(0, len(DUMP)), st.integers(0, 9), st.text(max_size=6))
def test_damage_gives_sound_places_or_an_error(tmp_path_factory, at, cut, inserted):
    try:
        places = read(tmp_path_factory.getbasetemp() / "damaged.txt", DUMP[:at] + inserted + DUMP[at + cut :])
    except geofill.InputError as error:
        assert "damaged.txt" in str(error)
    else:
        assert places.select((pl.col("lat").abs() <= 90) & (pl.col("lon").abs() <= 180)).to_series().all()
