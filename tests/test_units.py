import pytest
from hypothesis import given
from hypothesis import strategies as st

from geofill import InputError
from geofill.text.units import read_metres, read_seconds, spell_metres


def test_units_as_people_type_them():
    assert [read_metres(typed) for typed in (500, "500m", " 0.5 KM")] == [500] * 3
    assert [read_seconds(typed) for typed in (1.5, "90min", "1.5 h")] == [5400] * 3


@given(st.floats(20, 900_000))
def test_a_spelled_distance_reads_back_nearly_the_same(metres):
    assert read_metres(spell_metres(metres)) == pytest.approx(metres, rel=0.06)


@given(st.text(max_size=8))
def test_any_text_is_a_distance_or_a_clear_error(text):
    try:
        assert read_metres(text) >= 0
    except InputError as error:
        assert "not a distance" in str(error)
