"""Videos as recorders write them give the walks of a clean file, or say what is wrong."""

import json
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from films import SETTINGS, SIZE, crossing, film, gallery, nobody, overlap, record

from gaitdyn import GaitError, GaitWarning, InputError, NoWalkError, Walk, read_walks
from gaitdyn.sources.containers import misses_its_end
from gaitdyn.sources.video import Video
from gaitdyn.synthetic import Scene, write_video

TRUTH = crossing(1)
START_S = Walk.from_masks(TRUTH).start_s


@cache
def clean(scene=0):
    return np.array(list(Scene(scene).film([TRUTH])))


def starts_s(*arguments, **options):
    return [walk.start_s for walk in read_walks(*arguments, **options)]


@pytest.mark.parametrize(("name", "codec"), [("a.h264", "libx264"), ("a.hevc", "libx265")])
def test_a_bare_stream_has_its_own_rate(tmp_path, name, codec):
    video = record(tmp_path / name, clean()[::2], 12.5, codec).rename(tmp_path / "a.dav")
    (walk,) = read_walks(video)
    assert np.median(np.diff(walk.views[""].times_s)) == pytest.approx(0.08)


def test_fps_overrides_a_wrong_rate(tmp_path):
    video = record(tmp_path / "a.mp4", clean(), 200)
    with pytest.raises(NoWalkError, match="--fps"):
        read_walks(video)
    assert overlap(*read_walks(video, fps=25), TRUTH) > 0.8


@pytest.mark.parametrize("every", [2, 3, 5])
def test_repeated_frames_are_dropped(tmp_path, every):
    (walk,) = read_walks(record(tmp_path / "a.mp4", clean()[::every].repeat(every, axis=0)))
    np.testing.assert_allclose(np.diff(walk.views[""].times_s), every / 25, atol=1e-5)


def test_a_video_that_stalls_keeps_its_walk(tmp_path):
    held = [n if n % 9 < 3 else n - n % 9 + 2 for n in range(len(TRUTH))]
    assert len(read_walks(record(tmp_path / "a.mp4", clean()[held]))) == 1


@pytest.mark.parametrize("fade", [0, 25], ids=["cut", "dissolve"])
def test_every_clip_of_an_export_is_read(tmp_path, fade):
    first, second = clean(0), clean(0).copy()
    second[:, :60] = second[:, :60] * 0.6
    between = [cv2.addWeighted(first[-1], 1 - t, second[0], t, 0) for t in np.linspace(0, 1, fade)]
    pause = [*second[[0] * 3 * fade]]
    video = record(tmp_path / "a.mkv", [*first, *first, *between, *pause, *second])
    later_s = (2 * len(TRUTH) + 4 * fade) / 25
    assert starts_s(video) == pytest.approx([START_S, START_S + 4.6, START_S + later_s], abs=0.3)


def test_people_on_either_side_of_a_cut_are_not_joined(tmp_path):
    after = list(Scene(5).film([crossing(3)[55:]]))
    assert len(read_walks(record(tmp_path / "a.mkv", [*clean()[:55], *after]))) == 2


@pytest.mark.parametrize("kind", ["mp4", "mkv", "ts", "avi", "flv", "h264"])
def test_a_zeroed_stretch_is_passed_over_with_a_warning(tmp_path, kind):
    faststart = {"movflags": "faststart"} if kind == "mp4" else {}
    video = record(tmp_path / f"a.{kind}", [*clean()] * 3, **faststart)
    whole = video.read_bytes()
    first, last = int(0.38 * len(whole)), int(0.62 * len(whole))
    video.write_bytes(whole[:first] + bytes(last - first) + whole[last:])
    with pytest.warns(GaitWarning, match="damaged"):
        walks = read_walks(video)
    assert [len(walk) > 70 for walk in (walks[0], walks[-1])] == [True, True]
    assert walks[0].end_s < 4.6 < walks[-1].start_s


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("mp4", {"movflags": "frag_keyframe+empty_moov"}),
        ("mkv", {"live": "1"}),
        ("ts", {}),
        ("m2ts", {}),
        ("flv", {}),
    ],
)
def test_a_cut_file_warns_and_a_whole_one_does_not(tmp_path, kind, options):
    video = record(tmp_path / f"a.{kind}", [*clean()] * 2, **options)
    assert len(read_walks(video)) == 2
    video.write_bytes(video.read_bytes()[: int(0.8 * video.stat().st_size) | 1])
    with pytest.warns(GaitWarning, match="breaks off"):
        assert starts_s(video) == pytest.approx([START_S], abs=0.3)


@pytest.mark.parametrize(("quarters", "rotate"), [(1, 90), (-1, 270), (-1, -90)])
def test_a_camera_on_its_side_is_named_as_the_cause_and_turned(tmp_path, quarters, rotate):
    video = record(tmp_path / "a.mp4", np.rot90(clean(), quarters, (1, 2)))
    with pytest.raises(NoWalkError, match="--rotate"):
        read_walks(video)
    assert overlap(*read_walks(video, rotate=rotate), TRUTH) > 0.8


def test_a_region_leaves_the_rest_out_and_keeps_the_pictures_pixels(tmp_path):
    other = np.array(list(Scene().film([crossing(3, 270)])))
    video = record(tmp_path / "a.mp4", np.concatenate([other, clean()], axis=1))
    (walk,) = read_walks(video, region=(0, SIZE[0], SIZE[1], SIZE[0]))
    assert overlap(walk, TRUTH) > 0.8
    assert walk.views[""].boxes_px[:, 1].min() > SIZE[0]


def test_each_camera_has_its_own_options(run):
    gallery("p.gait").close()
    record("a.mp4", [cv2.resize(frame, (SIZE[1] // 2, SIZE[0])) for frame in clean()])
    np.save("b.npy", np.rot90(TRUTH[::2], 1, (1, 2)))
    options = "--pixel-aspect", "a=2:1", "--rotate", "b=90", "--fps", "b=25/2"
    listed = run("inspect", "a=a.mp4", "b=b.npy", *options).stdout
    assert (listed.count(" frames, "), "cameras: a, b" in listed) == (1, True)
    (answer,) = json.loads(run("identify", "p.gait", "a.mp4", "--pixel-aspect", 2, "--json").stdout)
    assert answer["ranking"][0]["name"] == "Ben"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--rotate", "45"], "90, 180 or 270"),
        (["--rotate", "b=90"], "rotation for camera b"),
        (["--rotate", "90", "--rotate", "180"], "once"),
        (["--pixel-aspect", "1:0"], "RATIO"),
        (["--pixel-aspect", "9"], "0.25 to 4"),
        (["--region", "0,0,100"], "four whole numbers"),
        (["--region", "150,0,100,100"], "200 x 120"),
        (["--fps", "nan"], "RATE"),
    ],
)
def test_wrong_options_are_explained(run, words, message):
    np.save("a.npy", TRUTH)
    failed = run("inspect", "a.npy", *words)
    assert (failed.exit_code, message in failed.stderr) == (2, True)


def test_a_misspelt_keyword_or_segmenter_is_not_ignored():
    with pytest.raises(TypeError, match="rotation"):
        read_walks("a.mp4", rotation=90)
    with pytest.raises(InputError, match="'person'"):
        read_walks("a.mp4", segmenter="people")


def test_the_same_file_gives_the_same_walks_wherever_arrays_lie(tmp_path):
    video, held = film(tmp_path / "a.mp4", TRUTH, scene=Scene(shake_px=1, noise=5)), []
    seen = set()
    for size in 1, 17, 4099:
        held += [np.empty(size * n, np.uint8) for n in range(1, 200)]
        seen.add(read_walks(video)[0].views[""].frames.tobytes())
    assert len(seen) == 1


@pytest.mark.parametrize("kind", ["interlaced", "AV1"])
def test_the_declared_opencv_decodes_what_earlier_ones_did_not(tmp_path, kind):
    codec, options = {
        "interlaced": ("libx264", {"flags": "+ildct+ilme", "crf": "18"}),
        "AV1": ("libsvtav1", {"preset": "12", "crf": "20"}),
    }[kind]
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream(codec, 25, options)
        stream.height, stream.width = SIZE
        for image in [*clean()[40:45], None]:
            frame = None if image is None else av.VideoFrame.from_ndarray(image, "bgr24")
            container.mux(stream.encode(frame))
    shown = next(Video(tmp_path / "a.mkv").frames()).image
    assert cv2.absdiff(shown, clean()[40]).mean() < 5


def test_another_packages_cv2_is_named(run, monkeypatch):
    film("a.mp4", nobody(5))
    monkeypatch.setattr(cv2, "__version__", "4.11.0")
    monkeypatch.delattr(cv2.utils, "logging")
    with pytest.raises(GaitError, match=r"4\.11\.0.*overwritten"):
        read_walks("a.mp4")
    assert "opencv-python-headless" in run("inspect", "a.mp4").stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["full.mp4", "full.avi"])
def test_a_full_disk_fails_the_video(run, name):
    write_video("a.mp4", clean()[30:60])
    Path(name).symlink_to("/dev/full")
    failed = run("inspect", "a.mp4", "-o", name)
    assert (failed.exit_code, "Wrote" in failed.stderr) == (2, False)


def test_a_black_frame_is_no_cut(tmp_path):
    frames = clean().copy()
    frames[55] = 0
    assert len(read_walks(record(tmp_path / "a.mp4", frames))) == 1


@pytest.mark.parametrize("kind", ["mov", "mkv"])
def test_silence_and_a_pause_are_no_damage(tmp_path, kind):
    with av.open(str(tmp_path / f"a.{kind}"), "w") as container:
        stream = container.add_stream("libx264", 25, SETTINGS)
        stream.height, stream.width = SIZE
        sound = container.add_stream("pcm_s16le", 48_000, layout="mono")
        for number, image in enumerate([*clean()] * 2):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = number + 20 * (number >= len(TRUTH))
            container.mux(stream.encode(frame))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 600_000), "i2"), "s16", "mono")
        silence.sample_rate = 48_000
        container.mux([*stream.encode(), *sound.encode(silence), *sound.encode()])
    assert starts_s(tmp_path / f"a.{kind}") == pytest.approx([START_S, START_S + 5.4], abs=0.2)


def test_bare_jpegs_have_no_rate_and_say_so(tmp_path):
    (tmp_path / "a.mjpeg").write_bytes(b"".join(cv2.imencode(".jpg", f)[1] for f in clean()))
    with pytest.warns(GaitWarning, match="no frame rate"):
        read_walks(tmp_path / "a.mjpeg")
    assert len(read_walks(tmp_path / "a.mjpeg", fps=25)) == 1


@pytest.mark.parametrize(
    ("kind", "codec", "options"),
    [
        ("ts", "libx264", {}),
        ("mkv", "libx264", {}),
        ("mkv", "libx264", {"live": "1"}),
        ("flv", "libx264", {}),
        ("wmv", "wmv2", {}),
        ("mxf", "mpeg2video", {}),
        ("mpg", "mpeg2video", {}),
        ("vob", "mpeg2video", {}),
        ("avi", "mpeg4", {}),
    ],
)
def test_bytes_after_a_whole_file_are_no_break_and_a_cut_is(tmp_path, kind, codec, options):
    video = record(tmp_path / f"a.{kind}", clean()[:40], codec=codec, **options)
    whole = video.read_bytes()
    if kind == "avi":  # as it is written to a pipe
        whole = whole[:4] + b"\xff" * 4 + whole[8:]
    for tail in b"", bytes(5000), b"\xff" * 77, b"exported by a recorder\n":
        video.write_bytes(whole + tail)
        opened = Video(video)
        assert (len(list(opened.frames())), opened.problems) == (40, [])
    video.write_bytes(whole[: int(0.7 * len(whole)) | 1])
    assert misses_its_end(video)


@pytest.mark.parametrize("start", [lambda data: data[300:], lambda data: bytes(999) + data])
def test_a_bare_stream_that_starts_anywhere_has_its_own_rate(tmp_path, start):
    video = record(tmp_path / "a.h264", clean()[:80], 12.5)
    video.write_bytes(start(video.read_bytes()))
    times_s = [frame.time_s for frame in Video(video).frames()]
    assert np.median(np.diff(times_s)) == pytest.approx(0.08)


def test_saved_motion_jpeg_says_that_it_has_no_rate(tmp_path):
    head = b"--x\r\nContent-Type: image/jpeg\r\n\r\n"
    parts = (head + cv2.imencode(".jpg", frame)[1].tobytes() + b"\r\n" for frame in clean())
    (tmp_path / "a.mjpeg").write_bytes(b"".join(parts))
    with pytest.warns(GaitWarning, match="no frame rate.*--fps"):
        assert len(read_walks(tmp_path / "a.mjpeg")) == 1


def test_a_folder_of_hls_parts_is_one_recording(run):
    gallery("p.gait").close()
    Path("hls").mkdir()
    record(Path("hls/index.m3u8"), clean(), hls_time="1", hls_list_size="0")
    assert len(list(Path("hls").iterdir())) > 3
    (answer,) = json.loads(run("identify", "p.gait", "hls", "--json").stdout)
    assert answer["start_s"] == pytest.approx(START_S, abs=0.3)


@pytest.mark.parametrize("gain", [1, 0.2])
def test_the_light_is_blamed_only_in_the_dark(tmp_path, gain):
    upside_down = (gain * clean()[:, ::-1]).astype(np.uint8)
    with pytest.raises(NoWalkError) as refused:
        read_walks(record(tmp_path / "a.mp4", upside_down))
    assert ("light" in str(refused.value).replace(str(tmp_path), "")) == (gain < 1)
    assert "--rotate" in str(refused.value)
