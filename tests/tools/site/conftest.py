"""Fixtures for the tests marked `site`, which `make test-site` runs."""

import pytest
from playwright.sync_api import expect

from fishcps.tools.site.publish import publish_site
from tests.tools.site.site_driver import (
    ChromiumTab,
    FirefoxTab,
    create_profile,
    launch_chromium,
    launch_firefox,
    serve_site,
)

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("site")
    publish_site(directory, languages=["en"])  # test_japanese.py builds both, of one lesson
    return directory


@pytest.fixture
def server(site_directory):
    with serve_site(site_directory) as server:
        yield server


@pytest.fixture(scope="module")
def chromium():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def profile(chromium, server):
    """Yield a new Chromium profile. Afterwards, assert that it contacted only `server`."""
    urls = []
    with create_profile(chromium) as profile:
        profile.on("request", lambda request: urls.append(request.url))
        yield profile
        site_url = ChromiumTab(profile, server).url
    assert [url for url in urls if not url.startswith((site_url, "blob:", "data:"))] == []


@pytest.fixture
def tab(profile, server):
    return ChromiumTab(profile, server)


@pytest.fixture(params=["chromium", "firefox"])
def each_browser_tab(request, server):
    if request.param == "chromium":
        yield request.getfixturevalue("tab")
    else:
        with launch_firefox() as driver:
            yield FirefoxTab(driver, server)
