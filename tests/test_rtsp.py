"""`watch` against MediaMTX, which the tests start on the loopback address, and over TLS."""

import json
import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
import warnings
from contextlib import ExitStack, closing, contextmanager, suppress
from fractions import Fraction
from itertools import cycle

import av
import numpy as np
import pytest
import trustme
from films import SIZE, crossing, gallery, nobody

import gaitdyn
from gaitdyn.sources.video import Video
from gaitdyn.synthetic import Scene

SECRET = "hunter2"

pytestmark = pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs mediamtx on the PATH")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Site:
    """A server that wants a password, and a camera that publishes to it."""

    def __init__(self, folder, certified_for=None):
        self.port, self.tls_port, self.authority = free_port(), free_port(), trustme.CA()
        users = [
            {"user": "ada", "pass": SECRET, "permissions": [{"action": "read"}]},
            {"user": "any", "permissions": [{"action": "publish"}]},
        ]
        settings = {
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": users,
            "paths": {"door": {}},
        }
        if certified_for:
            key = str(folder / "server.pem")
            self.authority.issue_cert(certified_for).private_key_and_cert_chain_pem.write_to_path(
                key
            )
            settings |= {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{self.tls_port}"}
            settings |= {"rtspServerKey": key, "rtspServerCert": key}
        self.folder, self.url = folder, f"rtsp://ada:{SECRET}@127.0.0.1:{self.port}/door"
        (folder / "server.yml").write_text(json.dumps(settings))

    @contextmanager
    def server(self):
        words = ["mediamtx", "server.yml"]
        with subprocess.Popen(words, cwd=self.folder, stdout=subprocess.PIPE, text=True) as process:
            try:
                log = []
                while not log or "[RTSP]" not in log[-1]:
                    log.append(process.stdout.readline())
                    assert log[-1], log
                yield
            finally:
                process.kill()

    @contextmanager
    def camera(self, person):
        """Someone who goes by again and again, at four times their real speed."""
        frames = list(Scene().film([np.concatenate([nobody(20), crossing(person)])]))
        stop, options = threading.Event(), {"rtsp_transport": "tcp"}
        output = av.open(f"rtsp://127.0.0.1:{self.port}/door", "w", "rtsp", options)
        stream = output.add_stream("libx264", 25, {"preset": "ultrafast", "g": "10", "crf": "18"})
        stream.height, stream.width = SIZE
        output.start_encoding()

        def publish():
            with suppress(av.FFmpegError), output:
                for number, image in enumerate(cycle(frames)):
                    frame = av.VideoFrame.from_ndarray(image, "bgr24")
                    frame.pts, frame.time_base = number, Fraction(1, 25)
                    output.mux(stream.encode(frame))
                    if stop.wait(0.01):
                        break

        thread = threading.Thread(target=publish)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


def wait_for(name, passings):
    """Those who were under way at a drop may come first."""
    for _, passing in zip(range(8), passings, strict=False):
        if passing.found.ranking[0].name == name:
            return passing
    raise AssertionError(f"{name} was not seen")


def test_a_dropped_camera_and_a_restarted_server_are_followed_again(tmp_path, capfd):
    site, people = Site(tmp_path), gallery()
    with (
        warnings.catch_warnings(record=True, action="always") as caught,
        closing(gaitdyn.watch(people, site.url)) as passings,
    ):
        seen = []
        for cameras in [1, 2], [3]:
            with site.server():
                for person in cameras:
                    with site.camera(person):
                        seen.append(wait_for(people.names[person], passings))
    assert [each.walk.start_s for each in seen] == sorted(each.walk.start_s for each in seen)
    assert sum("dropped" in str(each.message) for each in caught) >= 2
    said = [*(str(each.message) for each in caught), seen[0].walk.source, *capfd.readouterr()]
    assert SECRET not in "".join(said)


def test_a_wrong_password_is_an_error_that_does_not_show_it(tmp_path, run, capfd):
    gallery("p.gait").close()
    site = Site(tmp_path)
    with site.server(), site.camera(1):
        failed = run("watch", "p.gait", site.url.replace(SECRET, "swordfish"))
    assert (failed.exit_code, "password" in failed.stderr) == (2, True)
    assert "swordfish" not in failed.output + capfd.readouterr().err


def test_cameras_connect_side_by_side(tmp_path):
    """Each silent one keeps its connection open until the healthy one has shown a walk."""
    site = Site(tmp_path)
    with ExitStack() as stack:
        silent = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        urls = [f"rtsp://127.0.0.1:{each.getsockname()[1]}/a" for each in silent]
        together = []

        def accept_all():
            held = [each.accept()[0] for each in silent]
            for connection in held:
                connection.recv(4096)
            time.sleep(0.1)
            for connection in held:
                connection.setblocking(False)
                with connection, pytest.raises(BlockingIOError):
                    connection.recv(1)  # a client that had given up would have closed it
                together.append(connection)

        listener = threading.Thread(target=accept_all, daemon=True)
        listener.start()
        stack.enter_context(site.server())
        stack.enter_context(site.camera(1))
        stack.enter_context(pytest.warns(gaitdyn.GaitWarning, match="Trying again"))
        wait_for("Ben", stack.enter_context(closing(gaitdyn.watch(gallery(), [*urls, site.url]))))
        listener.join(1)
    assert len(together) == 3
    for thread in threading.enumerate():
        if thread.name == "gaitdyn-decoder":
            thread.join()
    assert "OPENCV_FFMPEG_IS_THREAD_SAFE" not in os.environ


@pytest.mark.parametrize(
    ("certified_for", "is_trusted"),
    [("localhost", True), ("localhost", False), ("door.example", True)],
    ids=["trusted", "unknown authority", "another host's"],
)
def test_tls_is_verified_by_the_systems_certificates(
    tmp_path, monkeypatch, certified_for, is_trusted
):
    site = Site(tmp_path, certified_for)
    (site.authority if is_trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "system.pem")
    system = ssl.get_default_verify_paths()._replace(cafile=str(tmp_path / "system.pem"))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: system)
    for name in "SSL_CERT_FILE", "SSL_CERT_DIR":
        monkeypatch.setenv(name, "")  # so that whatever gaitdyn sets is undone
        monkeypatch.delenv(name)
    url = f"rtsps://ada:{SECRET}@localhost:{site.tls_port}/door"
    with site.server(), site.camera(1):
        if is_trusted and certified_for == "localhost":
            with closing(Video(url).frames()) as frames:
                assert next(frames).image.shape[:2] == SIZE
        else:
            with pytest.raises(gaitdyn.InputError, match="certificate"):
                Video(url)
