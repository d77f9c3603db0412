import subprocess
import sys

import pandas as pd
import polars as pl
import pytest

import geofill
from geofill.core.errors import InputError

ROWS = {"id": ["a", "b"], "time": ["2024-01-01T10:00:00Z", "2024-01-01T10:01:00Z"], "lat": [1, None], "lon": [2, None]}


def assert_is_read(inputs):
    assert geofill.scan(inputs)["id"].to_list() == ["a", "b"]
    assert geofill.locate(inputs)["id"].to_list() == ["b"]


@pytest.mark.parametrize("gather", [list, set, pd.Series, pl.Series, lambda paths: dict(enumerate(paths)).values()])
def test_paths_may_come_in_any_collection(tmp_path, gather):
    pl.DataFrame(ROWS).write_csv(tmp_path / "rows.csv")
    assert_is_read(gather([str(tmp_path / "rows.csv")]))


@pytest.mark.filterwarnings("error::polars.exceptions.PerformanceWarning")
@pytest.mark.parametrize(
    "frame", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, lambda rows: pl.DataFrame(rows).to_arrow()]
)
def test_a_data_frame_is_one_input(frame):
    assert_is_read(frame(ROWS))


@pytest.mark.parametrize("verb", ["scan", "locate", "evaluate"])
@pytest.mark.parametrize("wrong", [ROWS, 5, b"rows.csv"])
def test_what_is_no_input_is_named(verb, wrong):
    with pytest.raises(InputError, match=f"a path or a data frame, not {type(wrong).__name__}"):
        getattr(geofill, verb)(wrong)


def test_help_does_not_wait_for_polars():
    code = "import sys, geofill.cli.main; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
