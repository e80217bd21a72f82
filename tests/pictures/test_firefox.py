"""The page's main path, in the installed Firefox. Marionette drives it, as Playwright needs a build of its own."""

import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

import graphstat
from tests.build import SAMPLES

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


@pytest.fixture
def firefox(tmp_path):
    if not FIREFOX:
        pytest.skip("this needs the firefox-esr or the firefox command")
    browser = Marionette(
        bin=FIREFOX, headless=True, port=0, gecko_log=str(tmp_path / "firefox.log"), workspace=str(tmp_path)
    )
    browser.start_session()
    yield browser
    browser.quit(in_app=False)


def test_open_select_search_and_go_back(firefox, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(graphstat.html_report(SAMPLES / "convnet.pbtxt"), encoding="utf-8")
    firefox.set_window_rect(width=1300, height=900)
    firefox.navigate(path.as_uri())
    firefox.timeout.implicit = 10

    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def wait_for_heading(text):
        Wait(firefox, timeout=10).until(
            lambda _: firefox.execute_script("return heading.textContent", sandbox=None) == text
        )

    for selector in ('[data-label="conv1"] .handle text', '[data-label="Conv2D"] .face'):
        firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"}).click(element=find(selector)).perform()
    wait_for_heading("conv1/Conv2D")
    assert f"{2 * 28 * 28 * 8 * 9:,}" in find("#panel").text
    firefox.actions.sequence("key", "keyboard").send_keys(Keys.ARROW_DOWN).perform()
    wait_for_heading("conv1/BiasAdd")
    width = find(".box[aria-current]").rect["width"]
    find("#zoom-in").click()
    assert find(".box[aria-current]").rect["width"] > 1.2 * width
    find("#search").send_keys("probabilities:0", Keys.ENTER)
    wait_for_heading("probabilities")
    assert find(".box[aria-current]").get_attribute("data-label") == "probabilities"
    firefox.go_back()
    wait_for_heading("conv1/BiasAdd")
