"""Opens stills, the previews inside RAW files, and key frames of videos."""

import io
import mmap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from geofill.core.errors import InputError
from geofill.reading.media.names import RAWS, VIDEOS, suffix_of

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

MAX_PIXELS = 260_000_000
"""Above the 200 megapixels of the largest phone cameras."""
MAX_SIDE = 200_000
"""Resampling takes memory for each row and column, however few pixels they hold."""

VIDEO_SUFFIXES = VIDEOS | {".m2v", ".mpeg", ".mpg", ".wmv"}  # these hold no time, but a table can name them


class UndecodableError(InputError):
    """The file holds no picture that can be used. The text is the cause alone."""


def is_video(path: str | Path) -> bool:
    return suffix_of(str(path)) in VIDEO_SUFFIXES


def open_picture(path: str | Path, shortest_side: int) -> Image.Image:
    """The picture, or a video's middle key frame: RGB, upright, and not much larger than asked for."""
    return open_pictures(path, shortest_side, frames=1)[0]


def open_pictures(path: str | Path, shortest_side: int, frames: int) -> list[Image.Image]:
    """The same, with up to `frames` key frames of a video, the middle one first."""
    with as_undecodable():
        pictures = _key_frames(path, frames) if is_video(path) else [_upright_still(path, shortest_side)]
        # Twice the size is left, so that the caller's own resampling loses nothing.
        return [picture.reduce(max(1, min(picture.size) // (2 * shortest_side))) for picture in pictures]


def open_as_stored(path: str | Path) -> Image.Image:
    """RGB at full size and with the orientation ignored, as CEDD is defined."""
    with as_undecodable():
        if is_video(path):
            return _key_frames(path, 1)[0]
        with _open_still(path, None) as picture:
            return _to_rgb(picture)


@contextmanager
def as_undecodable() -> Iterator[None]:
    """Decoders raise almost any kind of error on a damaged file. All become `UndecodableError`."""
    try:
        yield
    except UndecodableError:
        raise
    except UnidentifiedImageError as error:
        raise UndecodableError("the picture is damaged, or in a format that cannot be decoded") from error
    except Exception as error:
        cause = getattr(error, "strerror", None) or (error.args or [type(error).__name__])[-1]
        raise UndecodableError(f"cannot be decoded: {cause}") from error


@cache
def prepare_pillow() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()
    Image.MAX_IMAGE_PIXELS = None  # `_open_still` has a limit that today's phones fit under
    warnings.filterwarnings("ignore", module=r"PIL\.")  # remarks on damaged metadata, which is not used here


def _open_still(path: str | Path, shortest_side: int | None) -> Image.Image:
    prepare_pillow()
    picture = _raw_preview(path, shortest_side) if suffix_of(str(path)) in RAWS else Image.open(path)
    if picture.width * picture.height > MAX_PIXELS:
        picture.close()
        raise UndecodableError(f"{picture.width} × {picture.height} pixels is over {MAX_PIXELS // 10**6} megapixels")
    if max(picture.size) > MAX_SIDE:
        picture.close()
        raise UndecodableError(f"{picture.width} × {picture.height} pixels has a side over the limit of {MAX_SIDE:,}")
    return picture


def _upright_still(path: str | Path, shortest_side: int) -> Image.Image:
    with _open_still(path, shortest_side) as picture:
        picture.draft(None, (shortest_side, shortest_side))
        ImageOps.exif_transpose(picture, in_place=True)
        return _to_rgb(picture)


def _to_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    elif picture.mode == "F":  # editors save these from 0 to 1, and instruments on any scale
        levels = np.nan_to_num(np.asarray(picture), posinf=0).clip(0)
        picture = Image.fromarray((levels / max(levels.max(), 1) * 255).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "black"), picture.convert("RGBA"))
    return picture.convert("RGB")


def _raw_preview(path: str | Path, shortest_side: int | None) -> Image.Image:
    """The smallest preview that is large enough, or else the largest."""
    import exiv2

    exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
    with open(path, "rb") as file:
        raw = exiv2.ImageFactory.open(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    raw.readMetadata()
    manager = exiv2.PreviewManager(raw)
    previews = list(manager.getPreviewProperties())
    if not previews:
        raise UndecodableError("the RAW file holds no preview")
    enough = (p for p in previews if shortest_side and min(p.width_, p.height_) >= shortest_side)
    picture = Image.open(io.BytesIO(bytes(manager.getPreviewImage(next(enough, previews[-1])).data())))
    tags = raw.exifData()
    if "Exif.Image.Orientation" in tags:
        picture.getexif()[ExifTags.Base.Orientation] = tags["Exif.Image.Orientation"].toInt64()
    return picture


@contextmanager
def open_video(path: str | Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The container and its first stream of pictures."""
    import av

    # With no protocol allowed, FFmpeg cannot follow a playlist to another file or to a server.
    options = {"protocol_whitelist": "none"}
    with open(path, "rb") as file, av.open(file, "r", options=options) as video:
        streams = [s for s in video.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        if not streams:
            raise UndecodableError("the video has no picture")
        yield video, streams[0]


def _key_frames(path: str | Path, count: int) -> list[Image.Image]:
    from av.error import FFmpegError

    with open_video(path) as (video, stream):
        frames: dict[int | None, VideoFrame] = {}
        for share in sorted(((n + 0.5) / count for n in range(count)), key=lambda share: abs(share - 0.5)):
            with suppress(FFmpegError):
                video.seek((video.start_time or 0) + int(share * (video.duration or 0)))
                frames |= {frame.pts: frame for frame in islice(video.decode(stream), 1)}
    if not frames:  # a stream that is cut short, or has no index, may still be read from its start
        with open_video(path) as (video, stream):
            frames = {frame.pts: frame for frame in islice(video.decode(stream), 1)}
    if not frames:
        raise UndecodableError("no frame of the video can be decoded")
    return [frame.to_image().rotate(frame.rotation, expand=True) for frame in frames.values()]
