"""The parts of a page that is open in the browser."""

from tests.build import SAMPLES

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
TABS = ("Cost", "Ops", "Clusters", "Functions", "Findings", "Nodes")
CONVNET, SENTIMENT, SCORER = SAMPLES / "convnet.pbtxt", SAMPLES / "sentiment", SAMPLES / "scorer.pbtxt"


def box(page, label):
    return page.locator(f'.box[data-label="{label}"]')


def fact(page, label):
    return page.locator(f'#panel dt:text-is("{label}") + dd')


def listed(page, title):
    """The first link in each row of one of the panel's tables."""
    return page.locator(f'#panel h3:text-is("{title}") + table td:first-child > a')


def results(page):
    return page.locator("#tab-panel td:first-child > a")


def scale(page):
    return page.evaluate("document.getElementById('scene').getCTM().a")


def is_in_sight(page, locator):
    inner, outer = locator.bounding_box(), page.locator("#viewport").bounding_box()
    return all(
        outer[at] <= inner[at] <= outer[at] + outer[size] - inner[size]
        for at, size in (("x", "width"), ("y", "height"))
    )
