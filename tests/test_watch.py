"""Streams come from a server that the test itself starts on the loopback address."""

import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice

import cv2
import numpy as np
import pytest
from films import crossing, film, gallery, nobody

import gaitdyn
from gaitdyn.capture.urls import without_secrets
from gaitdyn.synthetic import Scene

SECRET = "hunter2"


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
def camera(*connections, kind="video/mp2t", pause_s=0.0):
    """Serves one list of chunks to each connection and hangs up; after the last it refuses."""
    left = list(connections)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if left else 503)
            self.send_header("Content-Type", kind)
            self.end_headers()
            for chunk in left.pop(0) if left else []:
                self.wfile.write(chunk)
                time.sleep(pause_s)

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
    assert not [each for each in set(threading.enumerate()) - before if "_read" in each.name]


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


def test_motion_jpeg_is_timed_by_its_arrival(people):
    frames = Scene().film([crossing(1, fps=15, seconds=3.2, start_s=-0.1)])
    parts = [
        b"--x\r\nContent-Type: image/jpeg\r\n\r\n%b\r\n" % cv2.imencode(".jpg", frame)[1].tobytes()
        for frame in frames
    ]
    served = camera(parts, kind="multipart/x-mixed-replace; boundary=x", pause_s=1 / 15)
    with served as url:
        (passing,) = islice(gaitdyn.watch(people, url), 1)
    assert np.median(np.diff(passing.walk.views[""].times_s)) > 0.05


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_prints_as_it_goes_and_stops_on_ctrl_c(folder):
    with camera([(folder / "1.ts").read_bytes()]) as url:
        words = [sys.executable, "-m", "gaitdyn", "watch", folder / "p.gait", url, "--json"]
        with subprocess.Popen(
            words,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        ) as command:
            line = command.stdout.readline()
            time.sleep(0.5)
            command.send_signal(signal.SIGINT)
            rest, messages = command.communicate(timeout=20)
    assert json.loads(line)["ranking"][0]["name"] == "Ben"
    assert (command.returncode, rest) == (0, "")
    assert "Traceback" not in messages
    assert SECRET not in line + messages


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
