"""The server's API, its guard, and the command. Every server here is on the loopback address."""

import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from sites import NASTY, TOKEN, Site
from walkers import gallery_of, masks

import gaitdyn
from gaitdyn.review import desk, visits
from gaitdyn.site.events import MOST_LISTENERS, Broadcast, Webhook
from gaitdyn.site.feeding import Health

AS_KEPT = ["Ada", NASTY, None, None, None, None, None]


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture(scope="module")
def untouched(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site"))


def contents(site):
    """Everything that a label may change."""
    walks = [(each.name, each.walks) for each in site.gallery.enrolments()]
    return site.listed("name"), site.listed("state"), walks, site.gallery.calibration


def test_passages_are_listed_newest_first(untouched):
    listed = untouched.client.get("/api/passages").json
    assert [each["id"] for each in listed] == untouched.ids[::-1]
    assert untouched.listed("name") == AS_KEPT
    assert all(each["guess"] in untouched.gallery for each in listed)
    assert {each["camera"] for each in listed} == {"door"}
    assert datetime.now(UTC) - datetime.fromisoformat(listed[0]["time"]) < timedelta(hours=1)


def test_a_label_enrols_and_the_rest_are_answered_again(site):
    done = site.client.post(f"/api/passages/{site.ids[2]}/label", json={"name": " Zed "})
    assert (done.json["name"], done.json["state"]) == ("Zed", "enrolled")
    assert site.listed("name") == ["Ada", NASTY, "Zed", None, "Zed", None, "Zed"]
    for name in "Zed", "Ada":
        site.client.post(f"/api/passages/{site.ids[2]}/label", json={"name": name})
    assert ("Zed" in site.gallery, len(site.gallery.walks("Ada"))) == (False, 3)
    assert len(site.listed("id")) == 7


def test_a_new_site_starts_with_nobody(tmp_path):
    site = Site(tmp_path, members=0, passers=[0, 1, 0, 0])
    assert site.listed("guess") == [None] * 4
    for page in "/", "/members", "/cameras":
        assert site.client.get(page).status_code == 200
    assert "nothing to calibrate" in site.label([1], "stranger").json["note"]
    site.label([0, 2], "enrolled", "Ada")
    assert site.listed("name") == ["Ada", None, "Ada", "Ada"]
    assert site.gallery.calibration.walks == 1


def test_every_label_can_be_undone_in_turn(site):
    steps = [
        ([2, 4], "enrolled", "Zed"),
        ([3, 5], "stranger", None),
        ([0], "rejected", "Ada"),
        ([0, 2], "enrolled", NASTY),
        ([1, 4, 5], "discarded", None),
        ([0, 1], "unknown", None),
    ]
    history = []
    for step in steps:
        before = contents(site)
        history.append((before, site.label(*step).json["undo"]))
        assert contents(site) != before
    for before, labels in reversed(history):
        for label in labels:
            assert site.client.post("/api/labels", json=label).status_code == 200
        assert contents(site) == before
    assert site.listed("name") == AS_KEPT


def test_a_stranger_calibrates_and_a_rejected_name_is_not_offered_again(site):
    site.label([2, 4, 6], "stranger")
    site.label([0], "rejected", "Ada")
    assert site.gallery.calibration.walks == 3
    assert site.listed("state")[:4] == ["rejected", "named", "stranger", "unknown"]
    assert site.listed("name")[0] is None
    assert site.listed("guess")[0] not in ("Ada", None)


def test_a_wrong_label_leaves_no_name_behind(site):
    undo = site.label([2, 4], "enrolled", "Ada").json["undo"]
    site.passes(20, take=12)
    assert site.listed("name")[-1] == "Ada"
    site.client.post("/api/labels", json=undo[0])
    assert site.listed("name") == [*AS_KEPT, None]
    site.label([3], "enrolled", "Ada")
    site.gallery.remove_walk(site.gallery.walks("Ada")[-1].id)
    assert site.listed("name") == [*AS_KEPT, None]


def test_relabelling_someones_only_walk_leaves_other_passages_alone(site):
    site.label([2], "enrolled", "Zed")
    site.label([0], "rejected", "Zed")
    site.label([2], "enrolled", "Ada")
    assert site.listed("name")[0] == "Ada"


def test_pages_labels_and_cameras_do_not_wait_for_each_other_for_ever(site):
    def reload():
        client = site.app.test_client()
        while not done.is_set():
            client.get(f"/api/passages?token={TOKEN}")

    def work():
        for take, state in enumerate(["enrolled", "stranger", "enrolled", "unknown"], start=12):
            site.label([2], state, "Zed")
            site.passes(0, take)
        done.set()

    done = threading.Event()
    threads = [threading.Thread(target=each, daemon=True) for each in (reload, reload, work)]
    for thread in threads:
        thread.start()
    assert done.wait(120)
    for thread in threads:
        thread.join()


def test_it_follows_what_others_do_to_the_gallery(site):
    version = site.client.get("/api/version").json
    with gaitdyn.Gallery(site.gallery.path) as other:
        other.enroll("Zed", gaitdyn.read_walks(site.desk.path(site.ids[3])))
        assert site.client.get("/api/version").json != version
        assert (site.listed("name")[3], site.listed("state")[3]) == ("Zed", "enrolled")
        other.remove("Ada")
    assert site.ids[0] not in site.listed("id")
    assert b"Ada" not in site.client.get("/").data
    assert site.client.get(f"/pictures/{site.ids[0]}/snapshot").status_code == 404


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"name": "ada"}', 400, "only in letter case"),
        ('{"name": "unknown"}', 400, "answer for a stranger"),
        ('{"name": ""}', 400, "1 to 200"),
        ('{"name": "a\\ud800"}', 400, "invalid text"),
        ('{"name": 7}', 400, "must be text"),
        ("{}", 400, "must be text"),
        ('["Ada"]', 400, "JSON object"),
        ("name=Ada", 400, "JSON object"),
        ("[" * 50_000, 400, "JSON object"),
        (json.dumps({"name": "a" * 100_000}), 413, "limit"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_bad_label_is_refused_and_changes_nothing(untouched, body, status, cause):
    before = contents(untouched)
    done = untouched.client.post(f"/api/passages/{untouched.ids[2]}/label", data=body)
    assert (done.status_code, cause in done.json["error"]) == (status, True)
    assert contents(untouched) == before


@pytest.mark.parametrize("id", ["none", "..", "%2e%2e%2fother", "%00", "a" * 300])
def test_only_kept_passages_are_reached(untouched, id):
    shutil.copy(untouched.desk.path(untouched.ids[0]), untouched.keeper.folder / "../other.passage")
    assert untouched.client.get(f"/pictures/{id}/silhouettes").status_code == 404
    assert untouched.client.post(f"/api/passages/{id}/label", json={"name": "A"}).status_code == 404


def test_every_request_needs_the_token(untouched):
    stranger = untouched.app.test_client()
    for rule in untouched.app.url_map.iter_rules():
        path = rule.rule.replace("<id>", untouched.ids[0]).replace("<path:filename>", "page.js")
        method = "POST" if "POST" in rule.methods else "GET"
        for query, bearer in ("", ""), ("?token=é", "Bearer"), ("?token=", f"Bearer {TOKEN[:-1]}"):
            done = stranger.open(path + query, method=method, headers={"Authorization": bearer})
            assert (path, done.status_code, done.headers.get("Set-Cookie")) == (path, 401, None)


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("GET", {}, 200),
        ("GET", {"Sec-Fetch-Site": "same-site"}, 403),
        ("GET", {"Origin": "http://localhost:81"}, 403),
        ("POST", {"Origin": "http://localhost"}, 400),
        ("POST", {}, 403),
        ("POST", {"Origin": "null"}, 403),
        ("POST", {"Origin": "http://other.example"}, 403),
    ],
)
def test_the_cookie_serves_only_its_own_page(untouched, method, headers, status):
    browser = untouched.app.test_client()
    cookie = browser.get(f"/?token={TOKEN}").headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=Strict"} <= set(cookie.split("; "))
    assert TOKEN not in cookie
    path = "/api/passages" if method == "GET" else "/api/labels"
    done = browser.open(path, method=method, headers=headers)
    assert done.status_code == status
    assert "Access-Control-Allow-Origin" not in done.headers


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("other.example", 403),
        ("127.0.0.1.other.example", 403),
        ("site.example", 200),
        ("[::1]:8", 200),
    ],
)
def test_it_answers_only_to_its_own_names(untouched, host, status):
    assert untouched.client.get("/api/health", headers={"Host": host}).status_code == status


def test_pages_read_only_their_own_passages_and_cover_them_all(tmp_path, monkeypatch):
    site = Site(tmp_path, passers=[0, 20, 1, 20, 21])
    site.ids += [site.passes(0, n, time=datetime.now(UTC) - timedelta(days=2)) for n in (8, 9)]
    reads, read = [], visits.read_passage
    monkeypatch.setattr(visits, "read_passage", lambda path: reads.append(path) or read(path))
    monkeypatch.setattr(desk, "PAGE", 3)
    address, pages = "/", []
    while address:
        text = site.client.get(address).text
        pages.append(re.findall('data-id="(.*?)"', text))
        assert len(reads) <= 3 * len(pages)
        address = next(iter(re.findall('rel="next" href="(.*?)"', text)), None)
    assert list(map(len, pages)) == [3, 2, 2]
    assert {id for page in pages for id in page} == set(site.ids)

    first = site.client.get("/api/passages?limit=4")
    rest = site.client.get(re.findall("<(.*)>", first.headers["Link"])[0])
    assert (len(first.json), len(rest.json), "Link" in rest.headers) == (4, 3, False)


def test_a_members_page_has_their_looks_and_the_checks_findings(site):
    site.label([1], "enrolled", "Ada")
    while "being left out" in (text := site.client.get("/member?name=Ada").text):
        time.sleep(0.1)  # asking without a pause would starve the check
    assert "Look 1" in text
    assert re.search(r"Looks wrong.*Walk 9: it looks like &lt;img", text)
    assert site.client.get("/member?name=Nobody").status_code == 404


def test_the_cameras_page_has_their_health_and_placement(site):
    site.health += [Health("door", "rtsp://door.example", "behind", 25, 1.5, 40)]
    site.health += [Health("yard", "rtsp://yard.example", "dropped")]
    door, yard = site.client.get("/cameras").text.split("<section")[1:]
    assert all(word in door for word in ("Behind", "1.5 s", "40", "from the side"))
    assert all(word in yard for word in ("Dropped", "once someone has walked past"))


def test_listeners_are_limited_and_their_places_come_free(untouched):
    held = [untouched.client.get("/api/events") for _ in range(MOST_LISTENERS + 1)]
    assert [each.status_code for each in held[-2:]] == [200, 503]
    for each in held:
        each.close()
    with untouched.client.get("/api/events") as again:
        assert again.status_code == 200


@contextmanager
def receiver(status=200):
    """Yields its address and what it was posted."""
    posts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            posts.append((self.path, self.headers["Authorization"], json.loads(body)))
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *words):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", posts
        server.shutdown()


@pytest.mark.parametrize("status", [500, 307])
def test_a_failing_webhook_is_reported_once_without_its_secrets(status):
    def publish_two(url):
        with Webhook(url, events := Broadcast()):
            events.publish({"n": 1})
            events.publish({"n": 2})

    with receiver(status) as (address, posts), pytest.warns(match="webhook") as caught:
        publish_two(f"http://ada:hunter2@{address}/hook?key=hunter2")
    assert [body for _, _, body in posts] == [{"n": 1}, {"n": 2}]
    assert len(caught) == 1
    assert "hunter2" not in str(caught[0].message)


@pytest.mark.filterwarnings("ignore:the webhook")
def test_a_silent_webhook_holds_nothing_up(run, monkeypatch):
    monkeypatch.setattr("gaitdyn.site.events._LAST_WAIT_S", 0)
    monkeypatch.setattr("gaitdyn.site.events._TIMEOUT_S", None)
    gallery_of(2, "p.gait").close()
    np.save("a.npy", masks(1))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hook = f'webhook = "http://127.0.0.1:{silent.getsockname()[1]}/"\n'
        cameras = "".join(f'[cameras.c{n}]\nsource = "a.npy"\n' for n in range(3))
        Path("site.toml").write_text(hook + cameras)
        assert run("watch", "p.gait", "site.toml").stdout.count("Ben") == 3
        (sender,) = (each for each in threading.enumerate() if each.name == "gaitdyn-webhook")
    sender.join()


def test_the_sites_file_has_the_settings_and_the_command_overrides_them(run, monkeypatch):
    gallery_of(2, "p.gait").close()
    Path("conf").mkdir()
    np.save("conf/a.npy", masks(20))
    monkeypatch.setenv("PASS", "a b")
    with receiver() as (address, posts):
        Path("conf/site.toml").write_text(f"""
            false_name_rate = "100%"
            keep = "kept"
            keep_days = 2
            webhook = "http://ada:${{PASS}}@{address}/hook"
            [cameras.door]
            source = "a.npy"
        """)
        event = json.loads(run("watch", "p.gait", "conf/site.toml", "--json").stdout)
        assert posts == [("/hook", "Basic YWRhOmEgYg==", event)]
        words = "--false-name-rate", "1%", "--keep", "other"
        assert run("watch", "p.gait", "conf/site.toml", *words).stdout.startswith("unknown")
    assert event["name"] is not None
    assert "/hook" not in repr(gaitdyn.read_site("conf/site.toml"))
    assert Path(event["kept"]).parent == Path("conf/kept").resolve()
    facts = visits.read_facts(Path(event["kept"]))
    assert facts.expires_s - facts.time_s == pytest.approx(2 * 86_400)
    assert len(list(Path("other").glob("*.passage"))) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("false_name_rate = 1", "a share or a percentage"),
        ("keep_days = '7'", "number of days"),
        ("webhook = 'file:///etc/passwd'", "starts with http"),
        ("kept = 'x'", "no setting 'kept'"),
        ("[cameras.a]\nsource = 0\nkeep = 'x'", "above the first camera"),
    ],
)
def test_a_slip_in_the_sites_settings_is_named(tmp_path, text, cause):
    (tmp_path / "site.toml").write_text(f"{text}\n[cameras.door]\nsource = 0")
    with pytest.raises(gaitdyn.InputError, match=cause):
        gaitdyn.read_site(tmp_path / "site.toml")


def test_serve_names_what_it_lacks(run):
    assert "--keep" in run("serve", "p.gait").stderr
    assert not Path("p.gait").exists()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        failed = run("serve", "p.gait", "--keep", "kept", "--port", taken.getsockname()[1])
    assert (failed.exit_code, "cannot listen on 127.0.0.1" in failed.stderr) == (2, True)


@contextmanager
def command(folder, *words):
    """Yields a function that makes a request. At the end, it must stop cleanly."""
    words = [sys.executable, "-m", "gaitdyn", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, cwd=folder, text=True, **pipes) as process:
        try:
            line = process.stdout.readline()
            address, token = re.search(r"(http://127\.0\.0\.1:\d+)/\?token=(\S+)", line).groups()

            def request(path, body=None, **headers):
                headers["Authorization"] = f"Bearer {token}"
                sent = urllib.request.Request(address + path, body, headers)
                return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                    sent, timeout=30
                )

            yield request
        finally:
            process.send_signal(signal.SIGTERM)
            messages = process.communicate(timeout=30)[1]
    assert (process.returncode, "Traceback" in messages) == (0, False), messages


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
def test_the_command_watches_and_serves_from_an_empty_gallery(tmp_path):
    np.save(tmp_path / "a.npy", masks(0))
    words = "serve", "new.gait", "door=a.npy", "--keep", "kept", "--port", 0
    with command(tmp_path, *words) as request:
        with request("/api/events", **{"Last-Event-ID": "0"}) as events:
            line = next(line for line in events if line.startswith(b"data: "))
        event = json.loads(line.removeprefix(b"data: "))
        assert (event["event"], event["name"], event["cameras"]) == ("passage", None, ["door"])
        (passage,) = json.load(request("/api/passages"))
        assert json.load(request(f"/api/passages/{passage['id']}/label", b'{"name": "Ada"}'))
        assert [each["camera"] for each in json.load(request("/api/health"))] == ["door"]
        with pytest.raises(urllib.error.HTTPError, match="413") as refused:
            request("/api/labels", b" ", **{"Content-Length": "100000000"})
        refused.value.close()
        listening = request("/api/events")
    listening.close()
    assert gaitdyn.Gallery(tmp_path / "new.gait").names == ["Ada"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
def test_the_demo_has_members_and_passages_to_label(tmp_path):
    with command(tmp_path, "demo", "--serve") as request:
        names = {each["name"] for each in json.load(request("/api/passages"))}
    assert {"Ada", None} < names
    assert list(tmp_path.iterdir()) == []
