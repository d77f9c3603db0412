import pytest

from geofill import GeofillError
from geofill.runtime.folders import state_folder
from geofill.storing.database import open_database

SCHEMA = "CREATE TABLE notes (text TEXT)"


def test_only_a_block_that_ends_well_is_kept():
    with open_database("test", SCHEMA, 1) as database:
        database.execute("INSERT INTO notes VALUES ('kept')")
    with pytest.raises(KeyboardInterrupt), open_database("test", SCHEMA, 1) as database:
        database.execute("INSERT INTO notes VALUES ('dropped')")
        raise KeyboardInterrupt
    with open_database("test", SCHEMA, 1) as database:
        assert database.execute("SELECT * FROM notes").fetchall() == [("kept",)]


def test_a_newer_format_is_refused_by_name():
    with open_database("test", SCHEMA, 2):
        pass
    with pytest.raises(GeofillError, match=r"test\.sqlite is in format 2"), open_database("test", SCHEMA, 1):
        pass


def test_a_damaged_file_is_named_and_left_alone():
    path = state_folder() / "test.sqlite"
    path.write_text("not a database" * 100)
    with pytest.raises(GeofillError, match=r"test\.sqlite is damaged"), open_database("test", SCHEMA, 1):
        pass
    assert path.read_text() == "not a database" * 100
