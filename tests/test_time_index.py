import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from geofill.core.time_index import nearest

ROWS = st.lists(st.tuples(st.integers(0, 3), st.none() | st.integers(-50, 50)), max_size=12)


@given(ROWS, ROWS)
def test_the_nearest_in_a_group_is_the_nearest(asked, known):
    tables = [pl.DataFrame(rows, {"group": pl.Int64, "at": pl.Float64}, orient="row") for rows in (asked, known)]
    found = nearest(tables[0], tables[1].with_row_index(), on="at", by="group", take="index")
    for (group, at), (index, gap) in zip(asked, found.iter_rows(), strict=True):
        gaps = [abs(at - then) for other, then in known if other == group and None not in (at, then)]
        assert gap == min(gaps, default=None)
        assert index is None if gap is None else known[index][0] == group and np.abs(known[index][1] - at) == gap
