"""A real browser. Any script error or blocked resource fails the test that has its `page`."""

import pytest
from playwright.sync_api import expect

from tests.served import chromium

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    faults = []
    with browser.new_context(locale="en-GB", timezone_id="America/Lima") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        yield page
        assert not [fault for fault in faults if "401 (Unauthorized)" not in fault]
