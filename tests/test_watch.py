"""Streams come from a server that the test itself starts on the loopback address."""

import io
import json
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from films import crossing, film, gallery, nobody
from walkers import NAMES, masks, silhouettes

import gaitdyn
from gaitdyn.base.urls import without_secrets
from gaitdyn.silhouettes import step_rhythm
from gaitdyn.site import feeding, streams
from gaitdyn.site.watching import shown
from gaitdyn.synthetic import Scene

SECRET = "hunter2"
MJPEG = "multipart/x-mixed-replace; boundary=x"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("watch")
    gallery(made / "p.gait").close()
    for person in range(2):
        film(made / f"{person}.ts", np.concatenate([crossing(person), nobody(15)]))
    return made


@pytest.fixture
def people(folder):
    with gaitdyn.Gallery(folder / "p.gait") as opened:
        yield opened


@contextmanager
def camera(*connections, kind="video/mp2t", pause_s=0.0, linger=None):
    """Serves one list of chunks to each connection and hangs up; after the last it refuses.

    With an event as `linger`, it sets that once all is sent, and repeats the last chunk.
    """
    left = list(connections)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if left else 503)
            self.send_header("Content-Type", kind)
            self.end_headers()
            chunks = left.pop(0) if left else []
            with suppress(ConnectionError):
                for chunk in chunks:
                    self.wfile.write(chunk)
                    time.sleep(pause_s)
                while linger and chunks:
                    linger.set()
                    self.wfile.write(chunks[-1])
                    time.sleep(0.04)

        def log_message(self, *words):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://ada:{SECRET}@127.0.0.1:{server.server_port}/door?key={SECRET}"
        server.shutdown()


def best(passings):
    return [passing.found.ranking[0].name for passing in passings]


def test_files_are_followed_to_their_end(folder, people):
    assert best(gaitdyn.watch(people, [folder / "1.ts", str(folder / "0.ts")])) == ["Ben", "Ada"]


def test_a_dropped_stream_is_connected_again_and_its_threads_end(folder, people):
    clips = [[(folder / f"{person}.ts").read_bytes()] for person in range(2)]
    before = set(threading.enumerate())
    with camera(clips[0], [], clips[1]) as url, pytest.warns(match="dropped") as caught:
        first, second = islice(gaitdyn.watch(people, url), 2)
    assert best([first, second]) == ["Ada", "Ben"]
    assert second.walk.start_s > first.walk.end_s
    assert SECRET not in first.walk.source + str(caught[0].message)
    assert not [
        each
        for each in set(threading.enumerate()) - before
        if "gaitdyn-feeder" in each.name or "gaitdyn-decoder" in each.name
    ]


def test_a_live_rig_answers_without_a_camera_that_is_down(folder, people):
    rig = gaitdyn.Gallery()
    rig.enroll_all(
        {name: gaitdyn.Walk({"a": people.walks(name)[0].views[""]}) for name in people.names}
    )
    clip = [(folder / "1.ts").read_bytes()]
    with camera(clip) as up, camera() as down, pytest.warns(gaitdyn.GaitWarning):
        # The clip arrives at once, so its clock runs ahead of the other camera's.
        (passing,) = islice(gaitdyn.watch(rig, {"a": up, "b": down}, offsets_s={"a": -9}), 1)
    assert (best([passing]), passing.found.cameras) == (["Ben"], ("a",))


def jpegs(frames):
    return [
        b"--x\r\nContent-Type: image/jpeg\r\n\r\n%b\r\n" % cv2.imencode(".jpg", frame)[1].tobytes()
        for frame in frames
    ]


def test_motion_jpeg_is_timed_by_its_arrival(people):
    parts = jpegs(Scene().film([crossing(1, fps=15, seconds=3.2, start_s=-0.1)]))
    with camera(parts, kind=MJPEG, pause_s=1 / 15) as url:
        (passing,) = islice(gaitdyn.watch(people, url), 1)
    assert np.median(np.diff(passing.walk.views[""].times_s)) > 0.05


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_the_command_prints_as_it_goes_and_ends_cleanly(folder, ending):
    with camera([(folder / "1.ts").read_bytes()]) as url:
        words = [sys.executable, "-m", "gaitdyn", "watch", folder / "p.gait", url, "--json"]
        with subprocess.Popen(
            words,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        ) as command:
            line, rest = command.stdout.readline(), command.stdout.readline()
            command.send_signal(ending)
            messages = command.communicate(timeout=20)[1]
    assert json.loads(line)["ranking"][0]["name"] == "Ben"
    assert (command.returncode, json.loads(rest)["event"]) == (0, "dropped")
    assert "Traceback" not in messages
    assert SECRET not in line + messages


@pytest.fixture(scope="module")
def just_passed():
    """Ben's walk ends with the clip, long before the scene model has read its first seconds."""
    return jpegs(Scene().film([crossing(1)]))


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_does_not_lose_the_last_passage(folder, just_passed, ending):
    sent = threading.Event()
    with camera(just_passed, kind=MJPEG, linger=sent) as url:
        words = [sys.executable, "-m", "gaitdyn", "watch", folder / "p.gait", url, "--fps", "25"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as command:
            assert sent.wait(60)
            time.sleep(1)
            command.send_signal(ending)
            lines = command.communicate(timeout=30)[0].splitlines()
    assert command.returncode == 0
    assert len(lines) == 1


@pytest.mark.parametrize("way", ["stop", "close"])
def test_another_thread_stops_it_after_the_last_passage(people, just_passed, way):
    sent = threading.Event()
    with camera(just_passed, kind=MJPEG, linger=sent) as url:
        passings = gaitdyn.watch(people, url, fps=25)
        threading.Thread(
            target=lambda: (sent.wait(), time.sleep(1), getattr(passings, way)())
        ).start()
        assert best(passings) == ["Ben"]


def test_a_file_is_left_at_the_stop(folder, people):
    passings = gaitdyn.watch(people, [folder / "1.ts", folder / "0.ts"])
    assert best([next(passings)]) == ["Ben"]
    passings.stop()
    assert list(passings) == []


def changes_of_state(events):
    """A clip that arrives at once can also put a busy machine behind."""
    return [each for each in events if each.kind not in ("behind", "caught_up")]


def until(kind, people, sources, **options):
    """The passings and the events, up to the first event of a kind."""
    events = []

    def on_event(event):
        events.append(event)
        if event.kind == kind:
            passings.stop()

    with closing(gaitdyn.watch(people, sources, on_event=on_event, **options)) as passings:
        return list(passings), events


def test_a_camera_that_returns_too_small_for_its_region_is_reported_and_waited_for(
    folder, people, tmp_path
):
    whole = [(folder / "1.ts").read_bytes()]
    small = [film(tmp_path / "small.ts", nobody(30, (60, 100))).read_bytes()]
    events = []
    region = 0, 0, 200, 120
    with (
        camera(whole, small, whole) as url,
        pytest.warns(gaitdyn.GaitWarning) as caught,
        closing(gaitdyn.watch(people, url, region=region, on_event=events.append)) as passings,
    ):
        assert best(islice(passings, 2)) == ["Ben", "Ben"]
    assert [each.kind for each in changes_of_state(events)[:4]] == [
        "dropped",
        "unusable",
        "dropped",
        "returned",
    ]
    assert sum("reaches past" in str(each.message) for each in caught) == 1
    with camera(small) as url, pytest.raises(gaitdyn.InputError, match="reaches past"):
        next(gaitdyn.watch(people, url, region=region))


def test_a_frozen_picture_is_an_event_and_an_empty_scene_is_not(people):
    quiet = jpegs(Scene().film([nobody(65)]))
    parts = quiet + quiet[-1:] * 60 + jpegs(Scene().film([crossing(1)[40:45]]))
    with camera(parts, kind=MJPEG) as url, pytest.warns(gaitdyn.GaitWarning) as caught:
        _, events = until("dropped", people, url, fps=5)
    assert [each.kind for each in events] == ["frozen", "returned", "dropped"]
    assert "the picture has frozen" in str(caught[0].message)


def test_a_stream_is_joined_ten_seconds_before_its_key_frame(people):
    with av.open(buffer := io.BytesIO(), "w", "mpegts") as container:
        options = {"g": "250", "sc_threshold": "0", "preset": "ultrafast", "crf": "18"}
        stream = container.add_stream("libx264", 25, options)
        stream.height, stream.width = nobody(1).shape[1:]
        for image in Scene().film([np.concatenate([nobody(250), crossing(1)])]):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    content = buffer.getvalue()
    joined_late = content[len(content) // 188 // 30 * 188 :]
    with camera([joined_late]) as url, pytest.warns(match="dropped"):
        passings, _ = until("dropped", people, url)
    assert best(passings) == ["Ben"]


def test_under_load_frames_are_shed_and_the_walk_keeps_its_pace_and_its_time(people):
    def slow_segmenter(frame):
        time.sleep(0.1)
        return frame[..., 0] > 127

    parts = jpegs(np.concatenate([crossing(1, start_s=-0.3), nobody(5)]))
    people.fit()
    started = datetime.now(UTC)
    with (
        camera(parts, kind=MJPEG, pause_s=1 / 25) as url,
        pytest.warns(gaitdyn.GaitWarning) as caught,
    ):
        ((walk, found),), events = until("dropped", people, url, segmenter=slow_segmenter)
    assert "cannot keep up" in str(caught[0].message)
    assert [each.kind for each in events] == ["behind", "dropped"]
    assert events[1].dropped_frames > len(parts) / 3
    assert found.ranking[0].name == "Ben"
    assert (walk.time - started).total_seconds() == pytest.approx(walk.end_s, abs=2)


@pytest.mark.parametrize("cost_s", [0.03, 0.06, 0.15, 0.5])
def test_the_lag_stays_bounded_at_any_cost_and_shedding_ends_with_the_load(monkeypatch, cost_s):
    pace, now_s, lags_s, taken = feeding._Pace(), 0.0, [], []
    monkeypatch.setattr(feeding, "time", type("Clock", (), {"monotonic": lambda: now_s}))
    for number in range(25 * 80):
        time_s = number / 25
        now_s = max(now_s, time_s)
        if pace.wants(streams.Stamped(None, time_s, 0, time_s, False)):
            pace.note_cost(spent_s := cost_s if time_s < 60 else 0.01)
            now_s += spent_s
            lags_s.append(now_s - time_s)
            taken.append(time_s)
        if number == 25 * 59:
            assert pace.is_behind == (cost_s > 0.04)
    assert max(lags_s) < 3
    assert sum(time_s < 60 for time_s in taken) > 0.6 * min(60 / cost_s, 25 * 60)
    assert not pace.is_behind


def test_a_cameras_drifting_clock_is_followed_but_a_burst_is_not():
    drifting, bursting = streams._Skew(), streams._Skew()
    for number in range(3600):
        drift_s = drifting.after(number * 0.999, number + 0.3 * (number % 2))
        burst_s = bursting.after(number / 25, number / 100)
    assert drift_s == pytest.approx(3.6, abs=0.05)
    assert burst_s == 0


@pytest.mark.parametrize("command", ["watch", "identify"])
def test_no_error_shows_the_password(folder, run, capfd, command):
    with camera() as url:
        failed = run(command, folder / "p.gait", url)
    assert failed.exit_code == 2
    assert "127.0.0.1" in failed.stderr
    assert SECRET not in failed.output + capfd.readouterr().err


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://ada:{}@host/a",
        "rtsp://ada:a@{}/b@host/a",
        "rtsp://ada:a?{}#@host/a",
        "http://host/a?user=ada&password={}",
        "http://host/a?user=ada@home&password={}",
        "rtsp://host/user=ada_password={}_channel=1",
        "rtsp:/ada:{}@host/a",
        "door=RTSP://ada:{}@host",
    ],
)
def test_secrets_are_hidden_wherever_they_stand(url):
    assert SECRET not in without_secrets(url.format(SECRET))


@pytest.mark.parametrize(
    "words",
    [
        ["enroll", "n.gait", "--from", "rtsp://ada:{}@door.example/a//b"],
        ["train", "v.bg", "--from", "rtsp://ada:{}@door.example/a"],
        ["train", "v.bg", "--data", "http://door.example/a?password={}"],
        ["watch", "GALLERY", "ada:{}@door.example/main"],
        ["watch", "GALLERY", "door=ada:a={}@door.example:554/main"],
        ["watch", "GALLERY", "door.example/main?password={}"],
        ["watch", "rtsp://ada:{}@door.example/a", "GALLERY"],
        ["list", "GALLERY", "Ada", "rtsp://ada:{} \\'@door.example/a"],
        ["identify", "GALLERY", "a.mp4", "--top=rtsp://ada:{}@door.example/a"],
        ["watch", "GALLERY", "rtsp//ada:{}@door.example/a"],
        ["review", "rtsp://ada:{}@door.example/a"],
        ["rtsp://ada:{}@door.example/a"],
    ],
    ids=" ".join,
)
def test_an_address_in_the_wrong_place_or_form_keeps_its_password(folder, run, words):
    failed = run(*(folder / "p.gait" if w == "GALLERY" else w.format(SECRET) for w in words))
    assert (failed.exit_code, "door.example" in failed.output) == (2, True)
    assert SECRET not in failed.output


def test_a_drop_and_a_return_are_events(folder, people):
    clips, events = [[(folder / f"{person}.ts").read_bytes()] for person in range(2)], []
    with camera(clips[0], [], clips[1]) as url, pytest.warns(match="dropped"):
        list(islice(gaitdyn.watch(people, {"door": url}, on_event=events.append), 2))
    assert [each[:2] for each in changes_of_state(events)[:2]] == [
        ("dropped", "door"),
        ("returned", "door"),
    ]
    assert SECRET not in events[0].source


@pytest.fixture
def two_places(run):
    """Ada passes the door as someone else passes the corridor, in step with her."""
    people = gaitdyn.Gallery("p.gait")
    for person, name in enumerate(NAMES[:4]):
        views = [masks(person, take=take) for take in (1, 2)]
        people.enroll(name, [gaitdyn.Walk.from_masks({"door": m, "hall": m}) for m in views])
    people.close()
    np.save("ada.npy", masks(0))
    np.save("ada-again.npy", masks(0, take=3))

    def in_step_with_ada(person):
        cadences = (step_rhythm(silhouettes(each)).cadence_hz for each in (0, person))
        np.save("other.npy", masks(person, fps=25 / np.divide(*cadences)))

    return in_step_with_ada


def names(done):
    return [json.loads(line)["name"] for line in done.stdout.splitlines()]


@pytest.mark.parametrize(("other", "name"), [(1, "Ben"), (40, None)])
def test_two_people_in_two_places_are_not_joined(run, two_places, other, name):
    two_places(other)
    done = run("watch", "p.gait", "door=ada.npy", "hall=other.npy", "--json")
    assert (names(done), "answered apart" in done.stderr) == (["Ada", name], True)
    assert names(run("watch", "p.gait", "door=ada.npy", "hall=ada-again.npy", "--json")) == ["Ada"]


def test_a_camera_that_the_gallery_lacks_is_answered_apart(run):
    gallery = gaitdyn.Gallery("p.gait")
    gallery.enroll("Ada", [gaitdyn.Walk({"door": silhouettes(0, take=n)}) for n in (1, 2)])
    np.save("a.npy", masks(0))
    assert names(run("watch", "p.gait", "door=a.npy", "hall=a.npy", "--json")) == ["Ada", None]


def test_a_site_has_separate_cameras_and_rigs_with_their_own_options(run, two_places):
    np.save("lying.npy", np.rot90(masks(0, take=3), 1, (1, 2)))
    Path("site.toml").write_text("""
        [cameras.door]
        source = "ada.npy"
        rig = "entrance"
        [cameras.hall]
        source = "lying.npy"
        rig = "entrance"
        rotate = 90
        [cameras.yard]
        source = "ada.npy"
    """)
    lines = run("watch", "p.gait", "site.toml", "--json").stdout.splitlines()
    joined, alone = map(json.loads, lines)
    assert (joined["name"], joined["cameras"]) == ("Ada", ["door", "hall"])
    assert (alone["name"], "no camera yard" in alone["reason"]) == (None, True)


def test_a_sites_secrets_come_from_the_environment_and_stay_there(tmp_path, monkeypatch):
    site = tmp_path / "site.toml"
    site.write_text('[cameras.door]\nsource = "rtsp://ada:${PASS}@door.example/${TOKEN}"')
    monkeypatch.setenv("PASS", "a@b/c")
    with pytest.raises(gaitdyn.InputError, match=r"door: .* no variable TOKEN"):
        gaitdyn.read_site(site)
    monkeypatch.setenv("TOKEN", SECRET)
    (url,) = gaitdyn.read_site(site).sources[0].values()
    assert url == f"rtsp://ada:a%40b%2Fc@door.example/{SECRET}"
    assert shown(url) == "rtsp://***@door.example/${TOKEN}"
    (copy,) = pickle.loads(pickle.dumps(gaitdyn.read_site(site))).sources[0].values()
    assert (copy, shown(copy)) == (url, shown(url))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[camera.door]\nsource = 0", r"\[cameras.NAME\]"),
        ("[cameras.door]\nurl = 'a'", "give its source"),
        ("[cameras.door]\nsource = 0\nrotation = 90", "no setting 'rotation'"),
        ("[cameras.door]\nsource = 0\nrotate = 45", "door: rotate by 90"),
        ("[cameras.door", "not TOML"),
    ],
)
def test_a_slip_in_a_sites_file_is_named(tmp_path, text, cause):
    (tmp_path / "site.toml").write_text(text)
    with pytest.raises(gaitdyn.InputError, match=cause):
        gaitdyn.read_site(tmp_path / "site.toml")
