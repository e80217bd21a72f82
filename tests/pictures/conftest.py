import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import graphstat

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("these need the chromium command")
    expect.set_options(timeout=10_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a graph's report. Any console error, dialog or request fails the test."""
    trouble, pages = [], []

    def open_report(model, *options, address="", view=None, **settings):
        path = tmp_path / f"report{len(pages)}.html"
        path.write_text(graphstat.html_report(model, *options, view=view), encoding="utf-8")
        page = browser.new_page(**{"viewport": {"width": 1280, "height": 720}, **settings})
        pages.append(page)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url))
        page.goto(path.as_uri() + address)
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    for page in pages:
        page.close()
    assert trouble == []
