import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from geofill.core import geo

points = st.builds(geo.to_points, st.floats(-90, 90), st.floats(-180, 180))


def test_a_degree_of_latitude_is_111_km():
    assert geo.metres_between(geo.to_points(10, 5), geo.to_points(11, 5)) == pytest.approx(111_195, abs=1)


def test_the_short_way_crosses_the_date_line_and_the_pole():
    half = np.array(0.5)
    _, lon = geo.to_degrees(geo.along_great_circle(geo.to_points(0, 179), geo.to_points(0, -179), half))
    lat, _ = geo.to_degrees(geo.along_great_circle(geo.to_points(89, 0), geo.to_points(89, 180), half))
    assert (abs(lon), lat) == pytest.approx((180, 90))


@given(points)
def test_degrees_round_trip(point):
    assert geo.metres_between(geo.to_points(*geo.to_degrees(point)), point) < 1e-6


@given(points, points, st.floats(0, 1))
def test_a_share_of_the_way_is_that_share_of_the_distance(start, end, share):
    whole = geo.metres_between(start, end)
    assume(whole < 0.999 * geo.FARTHEST_M)
    between = geo.along_great_circle(start, end, np.array(share))
    assert geo.metres_between(start, between) == pytest.approx(share * whole, abs=0.01)
    assert geo.metres_between(between, end) == pytest.approx((1 - share) * whole, abs=0.01)
