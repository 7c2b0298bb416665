"""Searching and sorting events in a real browser, served and as a report."""

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.served import ANGRY, CALM, posts_of, report_of, serving, views_of, windows
from weanstream.web.access import Access
from weanstream.web.app import build_app


def story():
    return pl.concat(
        [
            posts_of("青禾队香港行", CALM, windows(0, 0, 12)),
            posts_of("退票", ANGRY, windows(-90, -90, 15)),
            posts_of("两句牢骚", ANGRY, windows(0, 0, 4)),
            posts_of("冷门", CALM, windows(0, 0, 1)),
            *(posts_of(f"话题{n}", CALM, windows(1, 1, 3)) for n in range(27)),
        ]
    )


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return report_of(story(), tmp_path_factory.mktemp("report") / "report.html")


@pytest.fixture(scope="module")
def served():
    with serving(build_app(views_of(story()), Access())) as url:
        yield url


@pytest.fixture(params=["served", "report"])
def url(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("text", ["香港　青禾队", "#青禾队#"])
def test_a_search_takes_several_words_or_a_hashtag_and_enter_opens_it(page, url, text):
    page.goto(f"{url}#event=退票")
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("青禾队香港行")
    expect(page.locator("#list li")).to_have_count(1)


def test_a_report_names_the_matches_that_it_leaves_out(page, report):
    page.goto(f"{report}#q=冷门")
    expect(page.locator("#list")).to_contain_text("this report leaves out: 1 (冷门)")
    expect(page.locator("body")).not_to_contain_text("No event's name")


def test_the_list_sorts_by_negativity(page, url):
    page.goto(url)
    page.get_by_role("button", name="Most negative").click()
    expect(page.locator("#list .name").nth(0)).to_have_text("退票")
    expect(page.locator("#list .name").nth(1)).to_have_text("两句牢骚")
    expect(page.locator("#list li").first).to_contain_text("% negative")


@pytest.mark.parametrize("way", ["link", "history"])
def test_a_phone_comes_back_to_its_place_in_the_list(page, url, way):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(url)
    entry = page.locator("#list a").nth(20)
    entry.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    entry.click()
    expect(page.locator("h1")).to_be_in_viewport()
    if way == "link":
        page.get_by_role("link", name="All events").click()
    else:
        page.go_back()
    expect(entry).to_be_in_viewport()
    assert page.evaluate("scrollY") == place > 700
