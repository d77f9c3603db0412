import json
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from huggingface_hub import hf_hub_download
from PIL import Image, ImageEnhance
from safetensors.numpy import load_file

import geofill
from geofill.describing.dinov2 import build_graph
from geofill.describing.embedding import centre_of, pack, unpack
from geofill.describing.graph import Precision
from geofill.describing.model import MODELS, WEIGHTS
from geofill.describing.source import Vectors
from geofill.describing.supplied import Supplied
from geofill.placing.sources.pictures import budget
from geofill.runtime.inference import open_session
from geofill.simulating.files import write_mp4
from geofill.simulating.scenes import draw_scene, photograph

# What benchmarks/transformers_peer.py gives for `fractal()` as a PNG, times ten.
TRANSFORMERS = np.array(json.loads(Path(__file__).with_name("fractal_token.json").read_text()))


def fractal():
    bands = (Image.effect_mandelbrot((400, 300), (-2, -1.1, 0.9, 1.1), depth) for depth in (12, 30, 90))
    return Image.merge("RGB", list(bands))


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def scenes(folder, count):
    folder.mkdir(exist_ok=True)
    for number in range(count):
        draw_scene(np.random.default_rng(number)).save(folder / f"{number}.jpg")
    return [str(folder / f"{number}.jpg") for number in range(count)]


@pytest.fixture
def weights(model):
    return Path(hf_hub_download(MODELS["embedding"].repository, WEIGHTS, revision=MODELS["embedding"].revision))


@pytest.fixture
def offline(tmp_path):
    return os.environ | {"HF_HUB_OFFLINE": "1", "GEOFILL_CACHE": str(tmp_path / "empty cache")}


def test_the_graph_for_processors_without_vnni_agrees_with_transformers(weights):
    session = open_session(build_graph(load_file(weights), Precision.UNSIGNED))
    assert cosine(session.run(None, {"pixels": centre_of(fractal())})[0][0, 0], TRANSFORMERS) > 0.99


def test_describe_from_a_model_folder_agrees_with_transformers_and_explains_failures(run, tmp_path, weights, offline):
    (folder := tmp_path / "pictures").mkdir()
    fractal().save(folder / "a.png")
    Image.new("RGB", (1, 1)).save(folder / "b.png")
    (folder / "c.mp4").write_bytes(b"no video")
    done = run("describe", folder, "--model", weights.parent, "--out", tmp_path / "out.parquet", env=offline)
    found = pl.read_parquet(tmp_path / "out.parquet").sort("path")
    assert cosine(found["embedding"][0].to_numpy(), TRANSFORMERS) > 0.99
    assert found["embedding"].is_null().to_list() == found["problem"].is_not_null().to_list() == [False, True, True]
    assert "Described 1 of 3" in done.stdout
    assert "one pixel" in done.stdout


def test_without_the_model_locate_says_so_once_and_describe_fails(run, tmp_path, offline):
    table = tmp_path / "items.csv"
    pl.DataFrame({"path": scenes(tmp_path, 3), "lat": [1, 2, None], "lon": [1, 2, None]}).write_csv(table)
    notices = run("locate", table, env=offline).stderr.splitlines()
    assert ["--model" in line for line in notices if "Pictures are not being used" in line] == [True]
    assert "--model" in run("describe", table, env=offline, code=1).stderr


def test_other_weights_are_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("GEOFILL_CACHE", str(tmp_path / "cache"))
    with pytest.raises(geofill.InputError, match="there is no model"):
        geofill.describe(scenes(tmp_path, 1), model=tmp_path)
    (tmp_path / WEIGHTS).write_bytes(b"something else")
    with pytest.raises(geofill.InputError, match="is not facebook/dinov2-small"):
        geofill.describe(scenes(tmp_path, 1), model=tmp_path)


def test_moved_files_come_from_the_cache_and_changed_ones_do_not(tmp_path, model, monkeypatch):
    scenes(tmp_path / "old", 2)
    before = geofill.describe(tmp_path / "old").sort("path")["embedding"].to_list()
    shutil.move(tmp_path / "old", tmp_path / "new")
    with monkeypatch.context() as patch:
        patch.setattr("geofill.describing.compute.map_guarded", None)
        assert geofill.describe(tmp_path / "new").sort("path")["embedding"].to_list() == before
        patch.setattr("geofill.describing.compute.content_key", None)
        assert geofill.describe(tmp_path / "new").sort("path")["embedding"].to_list() == before
    shutil.copy2(tmp_path / "new" / "0.jpg", tmp_path / "new" / "1.jpg")
    assert geofill.describe(tmp_path / "new")["embedding"].to_list() == [before[0]] * 2


def test_patches_survive_packing():
    patches = np.random.default_rng(0).normal(1, 1, (256, 384)).astype(np.float32)
    vectors, unpacked = unpack(pack(patches[0], patches) * 2)
    assert (vectors == patches[0]).all()
    assert min(map(cosine, unpacked[1], patches, strict=False)) > 0.95


@pytest.mark.parametrize(("feature", "lengths"), [("cedd", [144, 143]), ("hmp", [10]), ("embedding", [5, 5, 6])])
def test_supplied_vectors_of_the_wrong_length_are_refused_by_name(feature, lengths):
    items = pl.DataFrame({"id": [f"item{n}" for n in lengths], feature: [[1.0] * n for n in lengths]})
    with pytest.raises(geofill.InputError, match=f"`{feature}` of item item{lengths[-1]} has {lengths[-1]} values"):
        Vectors(items)


@pytest.mark.parametrize("kind", [pl.List(pl.Float64), pl.Array(pl.Float32, 2)])
def test_supplied_vectors_come_in_the_order_asked_from_a_table_of_many_chunks(kind):
    chunks = [[[0.0, 1.0], None], [], [[2.0, np.inf], [3.0, 4.0]], [[4.0, 5.0]]]
    items = pl.concat([pl.DataFrame({"embedding": chunk}, {"embedding": kind}) for chunk in chunks], rechunk=False)
    found = Supplied(items, "embedding").take(np.array([4, 1, 3, 0, 2, 4]))
    np.testing.assert_array_equal(found, [[4, 5], [np.nan] * 2, [3, 4], [0, 1], [np.nan] * 2, [4, 5]])


def test_edits_take_the_position_and_blanks_and_new_scenes_do_not(tmp_path, model, shared):
    photos = sorted((shared / "arezzo").iterdir())
    original = Image.open(photos[3])
    asked = {
        "small": original.resize((320, 240)),
        "cropped": original.crop((50, 20, 600, 450)),
        "grey": ImageEnhance.Contrast(original.convert("L")).enhance(1.3),
        "black": Image.new("RGB", (64, 48)),
        "new": fractal(),
    }
    for name, picture in {**asked, "lens cap": Image.new("RGB", (80, 60))}.items():
        picture.save(tmp_path / f"{name}.jpg")
    paths = [*photos, *(tmp_path / f"{name}.jpg" for name in ("lens cap", *asked))]
    lon = [*map(float, range(10)), *[None] * len(asked)]
    items = pl.DataFrame({"id": [p.stem for p in paths], "path": map(str, paths), "lat": lon, "lon": lon})
    found = geofill.locate(items)
    confident = found.filter(status="confident")
    assert confident["id"].to_list() == ["small", "cropped", "grey"]
    assert confident["lon"].to_list() == pytest.approx([3] * 3)
    assert all(f"same picture as {photos[3].name}" in reason for reason in confident["reason"])


def test_the_pictures_method_ranks_photos_videos_and_supplied_vectors_together(tmp_path, model):
    paths, random = scenes(tmp_path, 6), np.random.default_rng(0)
    photograph(Image.open(paths[2]), random).save(tmp_path / "photo.jpg")
    photograph(Image.open(paths[5]), random).save(tmp_path / "other.jpg")
    write_mp4(tmp_path / "video.mp4", Image.open(paths[4]), "Phone", datetime(2024, 5, 1, tzinfo=UTC))
    lon = [1.0, 2, 3, 4, 5, 6, None, None, None]
    paths += [str(tmp_path / name) for name in ("photo.jpg", "video.mp4", "other.jpg")]
    items = pl.DataFrame({"path": paths, "lat": lon, "lon": lon})
    assert geofill.locate(items, method="pictures")["lon"].to_list() == [3, 5, 6]
    supplied = pl.when(pl.int_range(pl.len()) == 8).then(geofill.describe(items)["embedding"])
    assert geofill.locate(items.with_columns(embedding=supplied), method="pictures")["lon"].to_list() == [3, 5, 6]


def test_the_budget_limits_decoding_and_says_so(tmp_path, model, monkeypatch, caplog):
    monkeypatch.setattr(budget, "BUDGET", 4)
    noise = np.random.default_rng(7).integers(0, 255, (9, 24, 24, 3), np.uint8)
    for number, pixels in enumerate(noise):
        Image.fromarray(pixels).save(tmp_path / f"{number}.png")
    items = pl.DataFrame(
        {
            "path": [str(tmp_path / f"{number}.png") for number in range(9)],
            "taken": [*(f"2024-05-0{day}T12:00:00Z" for day in range(1, 9)), None],
            "lat": [*[1.0] * 8, None],
            "lon": [*np.linspace(1, 2, 8), None],
        }
    )
    caplog.set_level("INFO", "geofill")
    for described in (4, 8):
        geofill.locate(items)
        assert Vectors(items).ready("embedding", np.arange(9)).sum() == described
    assert "5 pictures are left out" in caplog.text
