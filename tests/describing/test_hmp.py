import json
import tracemalloc
import wave

import av
import numpy as np
import pytest

from geofill.core.errors import InputError
from geofill.describing.hmp import count_patterns, hmp
from geofill.describing.hmp_frames import block_means, dc_images


def write_clip(path, codec="libx264", frames=30, size=(96, 64), pixels="yuv420p", contrast=160):
    scene = np.random.default_rng(0).integers(40, 41 + contrast, (size[1] // 4 + 1, size[0] // 4 + 1, 3), np.uint8)
    scene = scene.repeat(4, axis=0).repeat(4, axis=1)[: size[1], : size[0]]
    with av.open(path, "w") as video:
        stream = video.add_stream(codec, 25, width=size[0], height=size[1], pix_fmt=pixels, gop_size=12)
        for n in range(frames):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(scene, n, axis=1), "rgb24")))
        video.mux(stream.encode())
    return path


def fully_decoded(path):
    with av.open(path) as video:
        return [(frame.key_frame, frame.to_ndarray()[: frame.height]) for frame in video.decode(video=0)]


def test_counts_equal_every_reference_case(shared):
    cases = json.loads((shared / "hmp" / "expected.json").read_text())
    assert len(cases) == 8
    for name, case in cases.items():
        counts = count_patterns(np.array(case["dc_frames"], np.uint8))
        assert {str(n): counts[n] for n in np.flatnonzero(counts)} == case["counts"], name


def test_the_papers_worked_figure():
    frames = np.uint8([(106, 111, 100, 88), (91, 94, 95, 90), (90, 93, 96, 91)]).reshape(3, 2, 2)
    assert count_patterns(frames)[2056] == 1


def test_a_change_of_size_starts_a_new_sequence():
    small, large = (list(np.random.default_rng(0).integers(0, 9, (3, side, side), np.uint8)) for side in (4, 6))
    assert np.array_equal(count_patterns(small + large), count_patterns(small) + count_patterns(large))


def test_blocks_are_rounded_means_with_the_edge_repeated():
    luma = np.zeros((8, 9), np.uint8)
    luma[:4, :8], luma[:, 8] = 1, 255
    assert block_means(luma).tolist() == [[1, 255], [0, 255]]


def test_a_modern_codec_gives_every_12th_frame(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", size=(100, 70))
    expected = [block_means(luma) for _, luma in fully_decoded(clip)[::12]]
    assert len(expected) == 3
    assert np.array_equal(list(dc_images(clip)), expected)
    assert hmp(clip).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [("a.mpg", "mpeg1video", "yuv420p"), ("a.mpg", "mpeg2video", "yuv420p"), ("a.avi", "mjpeg", "yuvj420p")],
)
def test_dc_coefficients_equal_the_means_of_a_full_decode(tmp_path, name, codec, pixels):
    clip = write_clip(tmp_path / name, codec, pixels=pixels, contrast=60)
    frames = fully_decoded(clip)
    expected = [block_means(luma) for key, luma in (frames[::12] if codec == "mjpeg" else frames) if key]
    assert len(expected) >= 3
    assert np.array_equal(list(dc_images(clip)), expected)


def test_ten_bit_video_is_described_like_eight_bit(tmp_path):
    eight, ten = (hmp(write_clip(tmp_path / f"{kind}.mkv", "ffv1", pixels=kind)) for kind in ("yuv420p", "yuv420p10le"))
    assert np.minimum(eight, ten).sum() > 0.7


def test_memory_does_not_grow_with_length():
    frame = np.random.default_rng(0).integers(0, 255, (90, 160), np.uint8)
    tracemalloc.start()
    count_patterns(frame.copy() for _ in range(300))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60 * frame.size


def test_bad_videos_get_a_reason(tmp_path):
    (tmp_path / "junk.mp4").write_bytes(b"not a video" * 99)
    with wave.open(str(tmp_path / "sound.avi"), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    write_clip(tmp_path / "still.mp4", frames=1)
    write_clip(tmp_path / "blank.mp4", contrast=0)
    reasons = {"junk.mp4": "decoded", "sound.avi": "no picture", "still.mp4": "one frame", "blank.mp4": "blank"}
    for name, reason in reasons.items():
        with pytest.raises(InputError, match=reason):
            hmp(tmp_path / name)
