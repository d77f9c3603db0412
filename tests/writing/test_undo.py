import shutil
import sqlite3

import pytest

from geofill import GeofillError, InputError
from geofill.api.undo import undo
from geofill.libraries.folder import Folder
from geofill.runtime.folders import state_folder
from geofill.writing.requests import Correction
from geofill.writing.restore import undoable
from tests.writing.support import LIMA, exiftool, needs_exiftool, outcomes_of_undo, photo, put, snapshot, tags_of

TIME = Correction("2024-05-03T09:53:00+02:00", "2024-05-03T12:00:00+02:00", "found")
both_ways = pytest.mark.parametrize("embed", [False, True], ids=["sidecar", "embedded"])


@pytest.fixture
def folder(tmp_path):
    for number, name in enumerate(["a.jpg", "trip/b.jpg"]):
        photo(tmp_path / "library" / name, quality=50 + number)
    return tmp_path / "library"


def photos(folder):
    return sorted(folder.rglob("*.jpg"))


@both_ways
def test_writes_are_taken_back_one_at_a_time(folder, embed):
    start = snapshot(folder)
    put(folder, photos(folder), embed=embed)
    middle = snapshot(folder)
    put(folder, photos(folder), LIMA, embed=embed)
    undo(folder)
    assert snapshot(folder) == middle
    undo(folder)
    assert snapshot(folder) == start
    assert undo(folder).is_empty()


@both_ways
@pytest.mark.parametrize("later", [{"position": None, "time": TIME}, {"position": LIMA}], ids=["times", "better"])
def test_undoing_out_of_order_still_ends_at_the_first_bytes(folder, embed, later):
    start = snapshot(folder)
    put(folder, photos(folder), embed=embed)
    put(folder, photos(folder), embed=embed, **later)
    undo(folder, write=Folder(folder).past_writes()[-1].number)
    everything = b"".join(content for content, *_ in snapshot(folder).values())
    assert b"-33.856" not in everything
    assert (b"CorrectedTime" if "time" in later else b"-12.046") in everything
    undo(folder)
    assert snapshot(folder) == start


def test_a_chosen_write_leaves_the_others(folder):
    first, second = photos(folder)
    put(folder, [first])
    put(folder, [second])
    assert outcomes_of_undo(folder, write=Folder(folder).past_writes()[-1].number) == ["removed"]
    assert [path.name for path in folder.rglob("*.xmp")] == ["b.jpg.xmp"]
    with pytest.raises(InputError, match="no write 99"):
        undo(folder, write=99)


@both_ways
def test_the_library_may_move_and_its_files_be_renamed(folder, embed):
    start = sorted(snapshot(folder).values())
    put(folder, photos(folder), embed=embed)
    moved = shutil.move(folder, folder.with_name("elsewhere"))
    for path in list(moved.glob("trip/b.*")):
        path.rename(moved / path.name.replace("b", "renamed"))
    undo(moved)
    assert sorted(snapshot(moved).values()) == start


def test_files_that_have_swapped_names_get_their_own_bytes_back(folder):
    start = sorted(snapshot(folder).values())
    first, second = photos(folder)
    put(folder, [first, second], embed=True)
    first.rename(folder / "spare")
    second.rename(first)
    (folder / "spare").rename(second)
    undo(folder)
    assert sorted(snapshot(folder).values()) == start


def test_a_part_that_has_left_the_library_can_be_undone_where_it_is(folder):
    start = snapshot(folder / "trip")
    put(folder, photos(folder), embed=True)
    away = (folder / "trip").rename(folder.with_name("away"))
    assert outcomes_of_undo(folder) == ["restored", "left"]
    assert outcomes_of_undo(away) == ["restored"]
    assert snapshot(away) == start


def test_an_undo_stays_inside_its_folder(folder):
    start = snapshot(folder)
    put(folder, photos(folder))
    copy = shutil.copytree(folder, folder.with_name("copy"))
    undo(copy)
    assert snapshot(copy) == start
    undo(folder / "trip")
    assert [path.name for path in folder.rglob("*.xmp")] == ["a.jpg.xmp"]
    undo(folder)
    assert snapshot(folder) == start


def test_an_equal_sidecar_from_another_write_is_not_mistaken_for_a_deleted_one(folder):
    first, second = photos(folder)
    put(folder, [first])
    put(folder, [second])
    (folder / "trip/b.jpg.xmp").unlink()
    assert outcomes_of_undo(folder) == ["unchanged"]
    assert (folder / "a.jpg.xmp").exists()


@needs_exiftool
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.jpg.xmp"])
def test_from_a_file_edited_and_renamed_since_only_ours_is_taken_out(tmp_path, name):
    path = photo(tmp_path / name.removesuffix(".xmp"), format="PNG" if "png" in name else "JPEG")
    put(tmp_path, [path], LIMA._replace(altitude_m=5, place=("Lima", None, "Peru")), time=TIME, embed=path.name == name)
    exiftool("-overwrite_original", "-XMP:Rating=5", "-XMP:City=Callao", tmp_path / name)
    renamed = (tmp_path / name).rename(tmp_path / f"new-{name}")
    assert outcomes_of_undo(tmp_path) == ["cleaned"]
    tags = tags_of(renamed)[renamed.name]
    assert (tags["XMP-xmp:Rating"], tags["XMP-photoshop:City"]) == (5, "Callao")
    assert not [tag for tag in tags if "GPS" in tag or "geofill" in tag or "Country" in tag]
    assert tags.get("ExifIFD:DateTimeOriginal", "") in (
        "2024:05:03 12:00:00",
        tags.get("XMP-exif:DateTimeOriginal", ""),
    )
    assert "09:53" not in str(tags.values())


@needs_exiftool
def test_a_position_that_the_user_has_moved_stays(folder):
    put(folder, [folder / "a.jpg"], embed=True)
    exiftool("-overwrite_original", "-GPSLatitude=34", folder / "a.jpg")
    undo(folder)
    tags = tags_of(folder / "a.jpg")["a.jpg"]
    assert tags["Composite:GPSPosition"] == "-34 151.2152967"
    assert not [tag for tag in tags if "geofill" in tag or "PositioningError" in tag]


def test_the_journal_holds_no_copy_and_a_damaged_entry_harms_nothing(tmp_path):
    path = photo(tmp_path / "a.jpg", comment=bytes(range(256)) * 200)
    put(tmp_path, [path], embed=True)
    written = snapshot(tmp_path)
    with sqlite3.connect(state_folder() / "journal.sqlite") as journal:
        assert journal.execute("SELECT length(difference) FROM entries").fetchone()[0] < 500
        journal.execute("UPDATE entries SET difference = substr(difference, 1, 20)")
    assert outcomes_of_undo(tmp_path) == ["failed"]
    assert snapshot(tmp_path) == written

    journal.execute("PRAGMA user_version = 2")
    journal.close()
    with pytest.raises(GeofillError, match="format 2"):
        undo(tmp_path)


@pytest.mark.parametrize("embed", [False, True])
def test_a_write_is_counted_whole_after_renames_and_a_later_write(tmp_path, embed):
    files = [photo(tmp_path / "library" / "day" / f"{name}.jpg", model=f"Lumen {name}") for name in "abc"]
    put(tmp_path / "library", files, embed=embed)
    for old in files[0].parent.glob("a.*"):
        old.rename(old.with_name(old.name.replace("a.", "z.")))
    put(tmp_path / "library", sorted(files[0].parent.glob("*.jpg")), LIMA, embed=embed)
    trip = (tmp_path / "library" / "day").rename(tmp_path / "library" / "trip")
    assert [len(plan.files) for plan in undoable(trip)] == [3, 3]
    moved = (tmp_path / "library").rename(tmp_path / "moved")
    assert [len(plan.files) for plan in undoable(moved)] == [3, 3]
