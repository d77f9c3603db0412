import io
import tarfile
from datetime import UTC, datetime

import polars as pl
import pytest
from PIL import Image

import geofill
from geofill.describing.model import NoModelError, graph_file
from geofill.simulating.files import write_mp4


def test_without_the_model_a_folder_s_name_still_counts(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("GEOFILL_CACHE", str(tmp_path / "cache"))
    for album in ("Spain", "Old"):
        (tmp_path / "Pictures" / album).mkdir(parents=True)
        Image.effect_noise((64, 48), 50).save(tmp_path / "Pictures" / album / "a.jpg")
    done = run("locate", tmp_path / "Pictures", "--out", tmp_path / "out.csv")
    assert "Scenery is not being used" in done.stderr
    assert pl.read_csv(tmp_path / "out.csv").sort("path")["place"].to_list() == [None, "Spain"]


def test_a_real_photo_and_a_video_of_it_are_recognised(shared, tmp_path):
    try:
        graph_file("scenery", None)
    except NoModelError as error:
        pytest.skip(str(error))
    near_angkor = (pl.col("lat") - 13.43).abs() + (pl.col("lon") - 103.87).abs() < 0.1
    with tarfile.open(shared / "world" / "flickr.tar") as archive:
        names = pl.read_parquet(shared / "world" / "flickr.parquet").filter(near_angkor)["path"][:3]
        photos = [Image.open(io.BytesIO(archive.extractfile(name).read())).convert("RGB") for name in names]
    (folder := tmp_path / "Pictures").mkdir()
    for number, photo in enumerate(photos):
        photo.save(folder / f"{number}.jpg")
    (clips := tmp_path / "Videos").mkdir()
    for number, photo in enumerate(photos):
        write_mp4(clips / f"{number}.mp4", photo.resize((320, 240)), "Phone", datetime(2024, 5, 1, tzinfo=UTC))
    for found in map(geofill.locate, (folder, clips)):
        assert (found["lat"] - 13.43).abs().max() < 0.3
