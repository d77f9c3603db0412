"""A video as DC images: the mean brightness of every 8×8 block, decoded no further than the codec needs."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from geofill.describing.decode import UndecodableError, open_video

Plane = NDArray[np.uint8]

_FRAME_STEP = 12  # the original recipe re-encodes to MPEG-2, which has one I-frame in 12
_MPEG = ("mpeg1video", "mpeg2video")
_INTRA_ONLY = ("mjpeg", "dvvideo")
_EIGHT_BIT_LUMA_FIRST = {"gray", "nv12", "nv21"} | {
    f"yuv{variant}{chroma}p" for variant in ("", "j", "a") for chroma in (410, 411, 420, 422, 440, 444)
}


def dc_images(path: str | Path) -> Iterator[Plane]:
    """The I-frames of MPEG-1 and MPEG-2, and every 12th frame of anything else."""
    with open_video(path) as (video, stream):
        codec, rest = stream.codec_context, (packet for packet in video.demux(stream) if packet.size)
        opening = list(islice(rest, 2))
        if len(opening) < 2:
            raise UndecodableError("the video has one frame" if opening else "the video has no frames")
        packets = chain(opening, rest)
        # Worker processes already fill the cores.
        codec.thread_type, codec.thread_count = "AUTO", int(os.environ.get("OMP_NUM_THREADS") == "1")
        if codec.name in _MPEG + _INTRA_ONLY:
            # At an eighth of the size, the decoder takes each block's DC coefficient and does no transform.
            codec.options, codec.skip_frame = {"lowres": "3"}, "NONKEY"
            step = 1 if codec.name in _MPEG else _FRAME_STEP
            images = (_padded(_luma(frame), 2) for frame in _decoded(codec, islice(packets, 0, None, step)))
        else:
            images = (block_means(_luma(frame)) for frame in islice(_decoded(codec, packets), 0, None, _FRAME_STEP))
        if (first := next(images, None)) is None:
            raise UndecodableError("no frame of the video can be decoded")
        yield first
        yield from images


def block_means(luma: Plane) -> Plane:
    luma = _padded(luma, 16)
    columns = luma.reshape(-1, 8, luma.shape[1]).sum(axis=1, dtype=np.uint16)
    return np.asarray((sum(columns[:, start::8] for start in range(8)) + 32) // 64, np.uint8)


def _decoded(codec: av.VideoCodecContext, packets: Iterable[av.Packet[av.VideoStream]]) -> Iterator[av.VideoFrame]:
    """Damaged frames are passed over, as a player would."""
    for packet in packets:
        with suppress(av.InvalidDataError):
            yield from codec.decode(packet)
    with suppress(av.InvalidDataError):
        yield from codec.decode(None)


def _luma(frame: av.VideoFrame) -> Plane:
    plane = (frame if frame.format.name in _EIGHT_BIT_LUMA_FIRST else frame.reformat(format="yuv420p")).planes[0]
    return np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width]


def _padded(plane: Plane, multiple: int) -> Plane:
    return np.pad(plane, [(0, -side % multiple) for side in plane.shape], mode="edge")
