"""A long event in a real browser, served and as a report: alerts, zoom, saving and printing."""

import csv
import re
import struct

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.served import CALM, WINDOW, flare_up, posts_of, report_of, serving, views_of, windows
from weanstream.settings import DAY
from weanstream.web.access import Access
from weanstream.web.app import build_app

JOKES = ["考古挖坟留名，笑死[哈哈]", "考古挖坟，还没找到段子[哈哈]"]


def story():
    """Ten angry minutes at the end of four days, which begin with a day of jokes."""
    jokes = posts_of("暴雨", JOKES, [time - 4 * DAY for time in windows(0, 39, 25)])
    calm = posts_of("暴雨", CALM, windows(-900, -1, 3))
    return pl.concat([jokes, calm, flare_up("暴雨")]).with_columns(platform=pl.lit("=1+1"))


@pytest.fixture(scope="module", params=["served", "report"])
def url(request, tmp_path_factory):
    if request.param == "report":
        yield report_of(story(), tmp_path_factory.mktemp("report") / "report.html")
        return
    with serving(build_app(views_of(story()), Access())) as url:
        yield url


def test_an_alert_opens_its_own_window_with_its_own_figures(page, url):
    page.goto(f"{url}#event=暴雨&span=all&at=2024-06-30T12:00:00Z&emotion=joy")
    expect(page.locator("#timeline-note")).to_contain_text("Each point is 1 h")
    alert = page.locator("#alerts button", has_text="Anger rising")
    share, baseline = re.search(r"(\d+%), against (<?\d+%)", alert.inner_text()).groups()
    alert.click()
    expect(page.locator("#reasons .head")).to_contain_text("2024-07-01 18:00 – 18:05")
    expect(page.locator(".standing")).to_contain_text(re.compile(f"^{share}{baseline} before"))
    expect(page.locator("#timeline-note")).to_contain_text("Each point is 5 min")


def test_the_timeline_zooms_by_button_key_and_drag(page, url):
    page.goto(f"{url}#event=暴雨&span=all")
    step = page.locator("#timeline-note")
    expect(step).to_contain_text("Each point is 1 h")
    whole = page.locator("#timeline-head .note").inner_text()
    page.get_by_role("button", name="Zoom in").click()
    expect(page.locator("#timeline-head .note")).not_to_have_text(whole)
    page.locator("#chart").press("-")
    expect(page.locator("#timeline-head .note")).to_have_text(whole)
    box = page.locator("#chart").bounding_box()
    page.mouse.move(box["x"] + 30, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 70, box["y"] + 100)
    page.mouse.up()
    expect(step).to_contain_text(f"Each point is {WINDOW // 60_000} min")
    expect(page.locator("#timeline-head")).to_contain_text("2024-06-27 17:00 – 20:20")
    expect(page.locator("#reasons .head")).to_contain_text("2024-07-01 18:00 – 18:05")
    page.get_by_role("button", name="Outside the chart").click()
    expect(page.locator("#timeline-head")).to_contain_text("2024-07-01")


def test_the_network_is_of_the_chosen_day_in_the_words_that_were_written(page, url):
    page.goto(f"{url}#event=暴雨&span=all")
    expect(page.locator("#network")).to_contain_text(re.compile("2024-07-01.*奸商"))
    expect(page.locator(".graph")).not_to_contain_text("挖坟")
    page.locator("#chart").press("Home")
    expect(page.locator("#network")).to_contain_text(re.compile("2024-06-27.*没找到"))
    expect(page.locator(".graph")).not_to_contain_text(re.compile("奸商|不找到"))


def saved(page, card, kind):
    with page.expect_download() as download:
        page.locator(card).get_by_role("button", name=kind).click()
    assert download.value.suggested_filename.endswith(kind.lower())
    return download.value.path().read_bytes()


def test_each_chart_can_be_saved(page, url):
    page.goto(f"{url}#event=暴雨&span=all")
    expect(page.locator("#chart canvas").first).to_be_visible()
    timeline, words, splits = (
        list(csv.DictReader(saved(page, card, "CSV").decode("utf-8-sig").splitlines()))
        for card in ("#timeline", "#network", "#splits")
    )
    assert sum(int(row["Posts"]) for row in timeline) == len(story())
    assert float(timeline[-1]["Anger"]) > 0.5
    assert {row["Word"]: row["Emotion"] for row in words}["奸商"] == "Anger"
    assert splits[0]["By platform"] == "'=1+1"
    for card in ("#timeline", "#network"):
        picture = saved(page, card, "PNG")
        assert struct.unpack(">I", picture[16:20])[0] > 800
        assert len(picture) > 50_000


def test_an_untouched_page_prints_whole_from_a_wide_window(page, url):
    page.set_viewport_size({"width": 1900, "height": 1000})
    page.goto(url)
    expect(page.locator(".graph")).to_be_visible()
    expect(page.locator("#chart canvas").first).to_be_visible()
    # A4 within its margins, laid out as for paper: with no script to redraw it.
    page.evaluate("addEventListener('resize', (event) => event.stopImmediatePropagation(), true)")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 640, "height": 1000})
    expect(page.locator("h1")).to_be_visible()
    for chart in ("#chart canvas", ".graph"):
        box = page.locator(chart).first.bounding_box()
        assert 500 < box["x"] + box["width"] <= 640
    margins = dict.fromkeys(("top", "right", "bottom", "left"), "2cm")
    assert len(page.pdf(format="A4", margin=margins)) > 50_000
