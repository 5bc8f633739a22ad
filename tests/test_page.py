"""The page of `gaitdyn serve`, in a real browser."""

import pytest
from sites import NASTY, TOKEN, Site, browser_of, each, needs_browser, wait_until

from gaitdyn.review.server import serving

pytestmark = needs_browser


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path)
    with serving(made.app, "127.0.0.1", 0) as made.address:
        yield made


def groups(browser):
    return each(browser, ".group", "e.querySelectorAll('figure').length")


def press(browser, keys, until):
    from selenium.webdriver import ActionChains

    ActionChains(browser).send_keys(keys).perform()
    wait_until(browser, lambda: until in each(browser, "#message", "e.textContent")[0])


def test_a_day_is_labelled_by_keyboard_alone(site):
    with browser_of(1200) as browser:
        browser.get(f"{site.address}?token={TOKEN}")
        assert (groups(browser), browser.current_url) == ([3, 2], site.address)
        press(browser, "jnZed <b>\n", until="Enrolled 2 passages as Zed <b>.")
        assert (groups(browser), len(site.gallery.walks("Zed <b>"))) == ([3], 2)
        press(browser, "s", until="stranger")
        assert (groups(browser), site.gallery.calibration.walks) == ([], 3)
        press(browser, "u", until="Undone")
        assert (groups(browser), site.gallery.calibration) == ([3], None)
        first_guess = each(browser, ".guess bdi", "e.textContent")[0]
        press(browser, "1", until=f"Enrolled 3 passages as {first_guess}")
        press(browser, "u", until="Undone")
        press(browser, "nada\n", until="only in letter case")
        press(browser, "\ue00cd", until="Discarded 3 passages")
        assert each(browser, ".aside .card", "1") == [1] * 3
        assert each(browser, "main b", "1") == []
        problems = [entry["message"] for entry in browser.get_log("browser")]
        assert [each for each in problems if "400 (BAD REQUEST)" not in each] == []


def test_what_is_typed_and_unticked_outlasts_another_groups_label(site):
    from selenium.webdriver import ActionChains

    with browser_of(1200) as browser:
        browser.get(f"{site.address}?token={TOKEN}")
        browser.find_elements("css selector", ".card input")[-1].click()
        with site.desk._labeller.lock:
            ActionChains(browser).send_keys("kdjnMa").perform()
        wait_until(browser, lambda: groups(browser) == [2])
        press(browser, "ud\n", until="Enrolled 1 passage as Maud")
    assert site.listed("state").count("discarded") == 3


def test_on_a_phone_it_is_live_and_labelled_by_touch(site):
    def click(selector, until):
        browser.find_element("css selector", selector).click()
        wait_until(browser, lambda: until in each(browser, "#message", "e.textContent")[0])

    with browser_of(360, 6000) as browser:
        browser.get(f"{site.address}?token={TOKEN}")
        wait_until(browser, lambda: all(each(browser, "img", "e.complete")))
        assert all(each(browser, "img", "e.naturalWidth"))
        assert each(browser, ".member h3 bdi", "e.textContent") == [NASTY, "Ada"]
        assert (browser.title, each(browser, "html", "e.scrollWidth")) == ("Who passed", [360])

        browser.find_element("css selector", ".group .card input").click()
        site.passes(20, take=12)
        wait_until(browser, lambda: groups(browser) == [4, 2])
        click(".group [data-state=discarded]", until="Discarded 3 passages")
        assert groups(browser) == [1, 2]
        click(".member [data-state=rejected]", until=f"That is not {NASTY}")
        assert each(browser, ".member h3 bdi", "e.textContent") == ["Ada"]
        click("#undo", until="Undone")

        browser.find_element("css selector", ".member h3 a").click()
        wait_until(browser, lambda: "would be named" in each(browser, "main", "e.textContent")[0])
        assert each(browser, "h1", "e.textContent") == [NASTY]
        for page in "Members", "Cameras":
            assert each(browser, "html", "e.scrollWidth") == [360]
            browser.find_element("link text", page).click()
            wait_until(browser, lambda page=page: browser.title == page)
        assert browser.get_log("browser") == []
