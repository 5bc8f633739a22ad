"""A site with kept passages, and its server on the loopback address."""

import shutil
from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np
import pytest
from walkers import gallery_of, walk

from gaitdyn import Keeper
from gaitdyn.review.desk import Desk
from gaitdyn.review.server import make_app
from gaitdyn.site.answering import answer
from gaitdyn.site.events import Broadcast

TOKEN = "a-token-for-the-tests"
NASTY = "<img src=x onerror=\"document.title='run'\"> $(id) & 'Zoë'/../?#"

# The members 0 and 1, and two strangers who pass three times and twice.
PASSERS = [0, 1, 20, 23, 20, 23, 20]

needs_browser = pytest.mark.skipif(
    not shutil.which("chromedriver"), reason="needs Chromium and its driver"
)


class Site:
    def __init__(self, folder, members=4, passers=PASSERS):
        self.gallery = gallery_of(members, folder / "p.gait")
        if members:
            self.gallery.rename("Ben", NASTY)
        self.keeper = Keeper(self.gallery, folder / "kept")
        self.ids = [self.passes(person, 3 + n) for n, person in enumerate(passers)]
        self.health, self.events = [], Broadcast()
        self.desk = Desk(self.gallery, self.keeper, None, lambda: self.health)
        self.app = make_app(self.desk, self.events, TOKEN, ["site.example"])
        self.client = self.app.test_client()
        self.client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {TOKEN}"

    def passes(self, person, take, **changes):
        snapshot = cv2.imencode(".jpg", np.full((240, 180, 3), 9 * take, np.uint8))[1].tobytes()
        seen = replace(walk(person, take=take), snapshots={"": snapshot}, source="door", **changes)
        return self.keeper.keep(*answer(self.gallery, seen, None)).stem

    def listed(self, field):
        """The oldest first."""
        return [each[field] for each in reversed(self.client.get("/api/passages").json)]

    def label(self, places, state, name=None):
        ids = [self.ids[place] for place in places]
        return self.client.post("/api/labels", json={"ids": ids, "state": state, "name": name})


@contextmanager
def browser_of(width, height=900):
    """It can reach no other host."""
    from selenium import webdriver

    settings = webdriver.ChromeOptions()
    settings.add_argument("--headless")
    settings.add_argument("--no-sandbox")
    settings.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    metrics = {"width": width, "height": height, "mobile": width < 600, "touch": False}
    settings.add_experimental_option("mobileEmulation", {"deviceMetrics": metrics})
    settings.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(settings, service) as browser:
        yield browser


def each(browser, selector, value):
    return browser.execute_script(
        f"return [...document.querySelectorAll('{selector}')].map(e => {value})"
    )


def wait_until(browser, condition):
    from selenium.webdriver.support.wait import WebDriverWait

    WebDriverWait(browser, 30, 0.05).until(lambda _: condition())
