import io
import struct
import zlib

import av
import numpy as np
import pytest
from PIL import Image

from geofill.describing.content import content_key
from geofill.describing.decode import UndecodableError, open_as_stored, open_picture, open_pictures, prepare_pillow


def red_on_top(size=(800, 1200)):
    picture = Image.new("RGB", size, "blue")
    picture.paste("red", (0, 0, size[0], size[1] // 2))
    return picture


def is_upright(picture):
    pixels = np.asarray(picture, int)
    return picture.height > picture.width and pixels[2, :, 0].min() > 200 and pixels[-3, :, 2].min() > 200


def tagged(orientation, **tags):
    exif = Image.Exif()
    exif[0x0112] = orientation
    exif.update({getattr(Image.ExifTags.Base, name): value for name, value in tags.items()})
    return exif


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic"])
def test_a_still_comes_upright_and_reduced(tmp_path, suffix):
    prepare_pillow()
    red_on_top((400, 600)).rotate(90, expand=True).save(tmp_path / f"a.{suffix}", exif=tagged(6).tobytes())
    picture = open_picture(tmp_path / f"a.{suffix}", 50)
    assert is_upright(picture)
    assert 50 <= picture.width <= 100


def test_cedd_gets_the_pixels_as_stored(tmp_path):
    Image.new("RGBA", (30, 20), (200, 100, 50, 128)).save(tmp_path / "a.png", exif=tagged(6))
    picture = open_as_stored(tmp_path / "a.png")
    assert (picture.size, picture.getpixel((0, 0))) == ((30, 20), (100, 50, 25))


def test_a_video_gives_upright_key_frames(tmp_path):
    with av.open(tmp_path / "a.mp4", "w") as video:
        stream = video.add_stream("mpeg4", 10, width=96, height=64, gop_size=5)
        stream.set_display_rotation(-90)
        for _ in range(30):
            video.mux(stream.encode(av.VideoFrame.from_image(red_on_top((64, 96)).rotate(90, expand=True))))
        video.mux(stream.encode())
    frames = open_pictures(tmp_path / "a.mp4", 64, frames=3)
    assert len(frames) == 3
    assert all(map(is_upright, frames))


@pytest.mark.parametrize(("name", "size"), [("jølstravatnet.pef", (360, 240)), ("canon_eos_6d.dng", (1024, 683))])
def test_a_raw_file_gives_a_large_enough_preview(shared, name, size):
    assert open_picture(next((shared / "formats").rglob(name)), 224).size == size


def test_500_megapixels_are_refused_before_decoding(tmp_path):
    file = io.BytesIO()
    Image.new("L", (1, 1)).save(file, "png")
    header = b"IHDR" + struct.pack(">II", 25_000, 20_000) + file.getvalue()[24:29]
    (tmp_path / "a.png").write_bytes(
        file.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + file.getvalue()[33:]
    )
    with pytest.raises(UndecodableError, match="25000 × 20000 pixels is over"):
        open_picture(tmp_path / "a.png", 224)


@pytest.mark.parametrize("suffix", ["jpg", "heic", "nef", "mp4"])
@pytest.mark.parametrize("content", [b"", b"\xff\xd8\xff\xe1 not a picture"])
def test_a_damaged_file_gets_a_reason(tmp_path, suffix, content):
    (tmp_path / f"a.{suffix}").write_bytes(content)
    with pytest.raises(UndecodableError, match="decoded"):
        open_picture(tmp_path / f"a.{suffix}", 224)


def test_a_jpeg_keeps_its_key_through_new_tags_but_not_through_a_turn(tmp_path):
    def key(picture, exif):
        picture.save(tmp_path / "a.jpg", exif=exif)
        return content_key(str(tmp_path / "a.jpg"))

    first = key(red_on_top(), tagged(1))
    assert key(red_on_top(), tagged(1, Artist="somebody")) == first
    assert key(red_on_top(), tagged(3)) != first
    assert key(red_on_top().rotate(180), tagged(1)) != first


def test_uncompressed_files_are_told_apart_by_any_pixel(tmp_path):
    picture = red_on_top()
    picture.save(tmp_path / "a.tif")
    picture.putpixel((5, 300), (0, 0, 0))
    picture.save(tmp_path / "b.tif")
    assert content_key(str(tmp_path / "a.tif")) != content_key(str(tmp_path / "b.tif"))


def test_a_picture_one_pixel_high_is_refused_by_its_width(tmp_path):
    Image.new("1", (2_000_000, 1)).save(tmp_path / "line.png")
    with pytest.raises(UndecodableError, match="a side over the limit of 200,000"):
        open_as_stored(tmp_path / "line.png")


@pytest.mark.parametrize("white", [1.0, 4000.0])
def test_a_floating_point_tiff_keeps_its_greys(tmp_path, white):
    Image.fromarray(np.float32([[0, white / 2, white]])).save(tmp_path / "a.tif")
    assert np.asarray(open_picture(tmp_path / "a.tif", 224))[0, :, 0].tolist() == [0, 127, 255]
