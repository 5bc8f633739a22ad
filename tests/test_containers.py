"""What only a video's bytes tell: mirrored tracks, other tracks, new sizes, and cut frames."""

import json
import struct
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import groupby

import av
import cv2
import numpy as np
import pytest
from films import SETTINGS, SIZE, crossing, gallery, nobody, record

from gaitdyn import GaitWarning, InputError, NoWalkError, read_walks
from gaitdyn.sources.containers import misses_its_end
from gaitdyn.sources.video import Video
from gaitdyn.synthetic import Scene

FRAMES = np.array(list(Scene().film([crossing(1)])))
EMPTY = np.array(list(Scene().film([nobody(len(FRAMES))])))


def widened(frames):
    return np.pad(frames, ((0, 0), (0, 0), (40, 40), (0, 0)), mode="edge")


@pytest.mark.parametrize("kind", ["mp4", "mov"])
@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda image: image.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda image: image[::-1, ::-1].swapaxes(0, 1)),
        ((-1, 0, 0, -1), lambda image: image[::-1, ::-1]),
        ((0, 1, -1, 0), lambda image: np.rot90(image, -1)),
    ],
)
def test_a_tracks_matrix_is_honoured(tmp_path, kind, matrix, shown):
    """By (a, b, c, d), a stored point (x, y) is shown at (a x + c y, b x + d y)."""
    video = record(tmp_path / f"a.{kind}", FRAMES[40:42])
    stored = next(Video(video).frames()).image
    data = bytearray(video.read_bytes())
    a, b, c, d = (each << 16 for each in matrix)
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    video.write_bytes(data)
    np.testing.assert_array_equal(next(Video(video).frames()).image, shown(stored))


def test_a_mirrored_matroska_track_is_honoured(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("libx264", 25, SETTINGS)
        stream.height, stream.width = SIZE
        stream.set_display_rotation(0, hflip=True)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(FRAMES[40], "bgr24"))])
        container.mux(stream.encode())
    shown = next(Video(tmp_path / "a.mkv").frames()).image
    assert cv2.absdiff(shown, FRAMES[40, :, ::-1]).mean() < 4


@contextmanager
def streamed(data):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *words):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.handle_request, daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{server.server_port}/door"
        thread.join()


def joined(path, *parts, codec="libx264"):
    path.write_bytes(b"".join(record(path, part, codec=codec).read_bytes() for part in parts))
    return path


def widths(source):
    each = (frame.image.shape[1] for frame in Video(source).frames())
    return [(width, len(list(same))) for width, same in groupby(each)]


@pytest.mark.parametrize(
    ("kind", "codec"), [("ts", "libx264"), ("h264", "libx264"), ("ts", "libx265"), ("ts", "mpeg4")]
)
def test_each_frame_has_its_own_shape_in_a_file_and_in_a_stream(tmp_path, kind, codec):
    larger = [cv2.resize(frame, None, fx=2, fy=2) for frame in FRAMES[:4]]
    parts = FRAMES[:30], widened(FRAMES[:28]), FRAMES[:3], larger
    video = joined(tmp_path / f"a.{kind}", *parts, codec=codec)
    assert widths(video) == [(200, 30), (280, 28), (200, 7)]
    with streamed(video.read_bytes()) as url:
        assert widths(url) == [(200, 30), (280, 28), (200, 7)]


def test_people_are_ranked_and_drawn_on_both_sides_of_a_new_shape(run, tmp_path):
    gallery("p.gait").close()
    video = joined(tmp_path / "a.ts", FRAMES, widened(FRAMES))
    done = run("identify", "p.gait", video, "--json", "--annotate", "named.mp4")
    assert [each["ranking"][0]["name"] for each in json.loads(done.stdout)] == ["Ben", "Ben"]
    assert widths(tmp_path / "named.mp4") == [(200, 2 * len(FRAMES))]


def with_tracks(path, *tracks, codec="libx264", **options):
    with av.open(str(path), "w", options=options) as container:
        streams = [container.add_stream(codec, 25, SETTINGS) for _ in tracks]
        for stream in streams:
            stream.height, stream.width = SIZE
        for stream, frames in zip(streams, tracks, strict=True):
            for image in frames:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
            container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("mp4", {}),
        ("mov", {"movflags": "frag_keyframe+empty_moov"}),
        ("mkv", {}),
        ("ts", {}),
        ("avi", {"codec": "mpeg4"}),
        ("mpg", {"codec": "mpeg2video"}),
    ],
)
def test_a_second_track_is_named_and_a_thumbnail_is_not(tmp_path, kind, options):
    video = with_tracks(tmp_path / f"a.{kind}", FRAMES[:30], FRAMES[:1], FRAMES[:30], **options)
    assert "a second video track" in Video(video).unread
    assert "-map 0:v:2" in Video(video).unread
    assert not Video(with_tracks(video, FRAMES[:30], FRAMES[:1], **options)).unread


def test_the_second_track_is_named_whether_or_not_the_first_shows_a_walk(tmp_path):
    with pytest.raises(NoWalkError, match=r"second video track.*ffmpeg"):
        read_walks(with_tracks(tmp_path / "a.mkv", EMPTY[:30], FRAMES))
    with pytest.warns(GaitWarning, match=r"second video track.*ffmpeg"):
        assert len(read_walks(with_tracks(tmp_path / "a.mkv", FRAMES, EMPTY))) == 1


@pytest.mark.parametrize("lines", [1, 41])
def test_text_that_starts_like_a_packet_does_not_break_a_transport_stream(tmp_path, lines):
    video = record(tmp_path / "a.ts", FRAMES[40:52])
    whole = video.read_bytes()
    video.write_bytes(whole + lines * b"GPS 52.52 13.40".ljust(47))
    assert not misses_its_end(video)
    video.write_bytes(whole[:-100])
    assert misses_its_end(video)


def frame_starts(data):
    """The packets of 188 bytes in which FFmpeg's first stream starts a frame."""
    return [at for at in range(0, len(data), 188) if data[at + 1 : at + 3] == b"\x41\x00"]


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_transport_stream_cut_between_two_packets_of_a_frame_is_broken(tmp_path, codec):
    video = record(tmp_path / "a.ts", FRAMES[20:80], codec=codec)
    whole = video.read_bytes()
    for start in frame_starts(whole)[25:28]:
        video.write_bytes(whole[: start + 2 * 188])
        assert misses_its_end(video)
    video.write_bytes(whole[: frame_starts(whole)[25] + 20 * 188])  # deep in a key frame
    assert misses_its_end(video)


@pytest.mark.parametrize("codec", ["libx264", "libx265", "mpeg2video"])
def test_a_last_frame_that_fills_its_packet_is_whole(tmp_path, codec):
    video = record(tmp_path / "a.ts", FRAMES[40:52], codec=codec)
    whole = video.read_bytes()
    for end in [*frame_starts(whole)[1:], len(whole)]:
        last = max(at for at in range(0, end, 188) if whole[at + 1 : at + 3] in (b"\x01\0", b"A\0"))
        packet = whole[last : last + 188]
        if packet[3] & 0x20 and packet[4]:
            # The stuffing stays, but in a field that now announces something.
            packet = packet[:5] + b"\x20" + packet[6:]
        video.write_bytes(whole[:last] + packet)
        assert not misses_its_end(video)


def test_fragments_without_their_playlist_are_refused_with_the_way_out(tmp_path):
    options = {"hls_time": "1", "hls_list_size": "0", "hls_segment_type": "fmp4"}
    record(tmp_path / "index.m3u8", FRAMES, **options).unlink()
    with pytest.raises(InputError, match="not their playlist"):
        read_walks(tmp_path)
    parts = [tmp_path / "init.mp4", *sorted(tmp_path.glob("*.m4s"))]
    (tmp_path / "joined.mp4").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert len(read_walks(tmp_path / "joined.mp4")) == 1


def with_longer_sound(path, **options):
    """It states two seconds more than it has frames for."""
    with av.open(str(path), "w", options=options) as container:
        picture = container.add_stream("libx264", 25, SETTINGS)
        picture.height, picture.width = SIZE
        sound = container.add_stream("aac", 8000, layout="mono")
        for image in FRAMES[30:80]:
            container.mux(picture.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        noise = np.random.default_rng(0).random((1, 32_000), np.float32)
        samples = av.AudioFrame.from_ndarray(noise, "fltp", "mono")
        samples.sample_rate, samples.pts = 8000, 0
        container.mux([*picture.encode(), *sound.encode(samples), *sound.encode()])
    return path


def problems_of(path):
    video = Video(path)
    assert list(video.frames())
    return [str(each) for each in video.problems]


@pytest.mark.parametrize("kind", ["mkv", "flv", "ts"])
@pytest.mark.parametrize("trailer", [b"", b"END1"])
def test_zeros_after_a_whole_file_are_no_damage(tmp_path, kind, trailer):
    video = with_longer_sound(tmp_path / f"a.{kind}")
    video.write_bytes(video.read_bytes() + bytes(8192) + trailer)
    assert problems_of(video) == []


@pytest.mark.parametrize("kind", ["mkv", "flv"])
def test_zeros_in_place_of_a_files_end_are_damage(tmp_path, kind):
    video = record(tmp_path / f"a.{kind}", FRAMES)
    whole = video.read_bytes()
    video.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    (problem,) = problems_of(video)
    assert "damaged" in problem
