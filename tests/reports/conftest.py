"""Opening pages in Chromium, for the tests that measure them."""

import pytest

import exactmdp as em


@pytest.fixture
def emulate(browser):
    """Return a function that sets the width of the window, the medium and features such as forced colours."""

    def set_device(width, media="", **features):
        metrics = {"width": width, "height": 667, "deviceScaleFactor": 1, "mobile": width < 500 and not media}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        chosen = [{"name": name.replace("_", "-"), "value": value} for name, value in features.items()]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media, "features": chosen})

    return set_device


@pytest.fixture
def open_page(browser, emulate):
    """Return a function that opens a file. No page may log an error, or ask for anything from the network."""

    def open_file(path, width=1000):
        emulate(width)
        browser.get(path.as_uri())
        return browser

    yield open_file
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.fixture
def visit(open_page, tmp_path):
    def open_report(mdp, width=1000, **options):
        em.report(mdp, tmp_path / "page.html", **options)
        return open_page(tmp_path / "page.html", width)

    return open_report
