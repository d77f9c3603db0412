from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from geofill import InputError
from geofill.core.items import ITEMS
from geofill.reading.tables.read import read_table

NOON = datetime(2024, 7, 1, 12)


def test_parquet_keeps_vectors_and_drops_other_columns(tmp_path):
    table = pl.DataFrame(
        {
            "photo_id": [1, 2],
            "Latitude": [1.5, float("nan")],
            "Longitude": [2.5, float("nan")],
            "keywords": [["old town", "rain"], []],
            "embedding": [[1.0, 2.0], None],
            "gist": [[1, 2, 3], [4, 5, 6]],
            "faces": [[1], [1, 2]],
            "views": [3, 4],
        }
    )
    table.write_parquet(tmp_path / "a [1].parquet")
    items = read_table(tmp_path / "a [1].parquet")
    assert items.schema == {**ITEMS, "embedding": pl.Array(pl.Float32, 2), "gist": pl.Array(pl.Float32, 3)}
    assert items.select("id", "lat", "tags", "embedding").rows() == [
        ("1", 1.5, "old town,rain", [1, 2]),
        ("2", None, None, None),
    ]


def test_a_vector_of_nan_is_no_vector():
    table = pl.DataFrame({"embedding": np.array([[1, 2], [np.nan, np.nan]])})
    assert read_table(table)["embedding"].to_list() == [[1, 2], None]


def test_a_vector_of_the_wrong_length_is_refused_by_name():
    with pytest.raises(InputError, match=r"column 'hmp'.*10 values, where hmp has 6075"):
        read_table(pl.DataFrame({"hmp": np.ones((2, 10))}))


@pytest.mark.parametrize(
    ("column", "taken"),
    [
        (pl.Series([NOON]), "2024-07-01T12:00:00"),
        (pl.Series([NOON]).dt.replace_time_zone("UTC"), "2024-07-01T12:00:00Z"),
        (pl.Series([NOON]).dt.replace_time_zone("Asia/Kathmandu"), "2024-07-01T12:00:00+05:45"),
        (pl.Series([date(2024, 7, 1)]), "2024-07-01"),
        (pl.Series([None]), None),
    ],
)
def test_typed_times(column, taken):
    assert read_table(pl.LazyFrame({"taken": column}))["taken"].item() == taken


def test_pandas(tmp_path):
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame(
        {
            "id": ["a", 2],
            "path": [tmp_path / "a.jpg", None],
            "user": pd.Categorical(["ann", None]),
            "taken": pd.to_datetime([NOON, None]).tz_localize("America/St_Johns"),
            "lat": pd.array([1.5, None]),
            "lon": [2.5, np.nan],
            "tags": [["x", "y"], np.nan],
            "embedding": [np.ones(2), None],
            "anything": [{"a": 1}, [object()]],
        }
    ).set_index("id")
    assert read_table(table).select("id", "path", "user", "taken", "lat", "tags", "embedding").rows() == [
        ("a", str(tmp_path / "a.jpg"), "ann", "2024-07-01T12:00:00-02:30", 1.5, "x,y", [1, 1]),
        ("2", None, None, None, None, None, None),
    ]


def test_what_is_not_a_table(tmp_path):
    (tmp_path / "cut.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(InputError, match=r"cut\.parquet: not a readable Parquet file"):
        read_table(tmp_path / "cut.parquet")
    with pytest.raises(InputError, match=r"gone\.csv: cannot be read"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="a path or a data frame"):
        read_table(7)
