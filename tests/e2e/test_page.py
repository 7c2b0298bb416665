"""The page and the report, in a real browser. Any script error or blocked resource fails a test."""

import re
from datetime import datetime, timedelta
from urllib.parse import urlencode

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.served import CALM, add, flare_up, posts_of, report_of, serving, views_of, windows
from weanstream.web.access import Access
from weanstream.web.app import build_app
from weanstream.web.report import LARGEST

MARKUP = '</script><!--<img src=x onerror="document.title=1">{a|b}'
ANGRY_MARKUP = [f"奸商涨价，气死我了[怒]{MARKUP}"]
TOKEN = "0123456789abcdef"


def story():
    return pl.concat(
        [
            flare_up("暴雨", platform="微博", category="社会"),
            flare_up(MARKUP, ANGRY_MARKUP, platform=MARKUP).slice(60),
            posts_of("夺冠", CALM, windows(0, 3, 25)),
        ]
    )


@pytest.fixture(scope="module")
def served():
    with serving(build_app(views_of(story()), Access())) as url:
        yield url


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return report_of(story(), tmp_path_factory.mktemp("report") / "report.html", MARKUP)


@pytest.fixture(params=["served", "report"])
def url(request):
    return request.getfixturevalue(request.param)


def test_an_event_opens_on_its_alert_and_loads_nothing_from_elsewhere(page, url):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"{url}#event=暴雨")
    expect(page.locator("#summary")).to_contain_text("Anger rising")
    expect(page.locator("#reasons")).to_contain_text("2024-07-01 18:00 – 18:05")
    expect(page.locator(".samples")).to_contain_text("超市涨价太黑心了")
    expect(page.locator(".graph g.anger", has_text="奸商")).to_be_visible()
    expect(page.locator("#splits")).to_contain_text("微博")
    expect(page.locator("#chart canvas").first).to_be_visible()
    assert all(address.startswith((url, "data:")) for address in requests)


def test_markup_in_names_and_posts_stays_text(page, url):
    page.goto(url)
    page.locator("#list a", has_text=MARKUP).click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".samples q")).to_have_text(ANGRY_MARKUP)
    expect(page.locator("#splits .name")).to_have_text(MARKUP)
    page.locator("#chart canvas").first.hover()
    expect(page.locator(".tip")).to_contain_text("60 posts")
    expect(page.locator("img")).to_have_count(0)
    expect(page).to_have_title(f"{MARKUP} · weanstream")


def test_a_view_chosen_by_pointer_and_keys_is_in_its_link(page, url):
    page.goto(f"{url}#event=暴雨")
    page.locator("#chart canvas").first.click(position={"x": 45, "y": 100})
    expect(page.locator("#reasons")).to_contain_text("17:00 – 17:05")
    page.locator("#chart").press("ArrowRight")
    expect(page.locator("#reasons")).to_contain_text("17:05 – 17:10")
    page.locator(".tile.love").press("Enter")
    expect(page.locator(".tile.love")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".tile.love")).to_be_focused()
    page.get_by_role("button", name="中文").click()
    expect(page.locator("#reasons h2")).to_have_text("这一时段的喜爱")
    page.reload()
    expect(page.locator("#reasons")).to_contain_text(re.compile("喜爱.*17:05 – 17:10.*感谢消防员"))


def test_search_on_a_phone(page, served):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(served)
    expect(page.locator("#list li")).to_have_count(3)
    page.get_by_role("searchbox").fill("夺")
    expect(page.locator("#list li")).to_have_count(1)
    page.locator("#list a").click()
    expect(page.locator("#chart canvas").first).to_be_visible()
    expect(page.locator(".graph")).to_be_visible()
    expect(page.locator("#list")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name="All events").click()
    expect(page.locator("#list")).to_be_visible()


def test_the_page_asks_for_its_token_and_then_follows_new_posts(page):
    views = views_of()
    with serving(build_app(views, Access(token=TOKEN))) as url:
        page.goto(url)
        for token, answer in (("wrong", "That token is not right"), (TOKEN, "No posts yet")):
            page.get_by_label("Access token").fill(token)
            page.keyboard.press("Enter")
            expect(page.get_by_text(answer).locator("visible=true")).to_be_visible()
        add(views.state, flare_up("暴雨"))
        expect(page.locator("#summary")).to_contain_text("840 posts")
        add(views.state, posts_of("暴雨", CALM, windows(14, 14, 60)))
        expect(page.locator("#summary")).to_contain_text("900 posts")
        expect(page.locator("#chart")).to_have_attribute("aria-valuemax", "14")
        assert TOKEN not in page.url
        page.close()


def test_a_link_to_an_expired_event_says_so(page, report):
    page.goto(f"{report}#{urlencode({'event': '没有', 'at': 'x', 'span': 'x', 'from': 'x'})}")
    expect(page.locator("#absent")).to_contain_text("This event is not here")


def test_a_report_of_undated_posts_says_what_it_leaves_out(page, tmp_path):
    small = [posts_of(f"话题{n}", CALM, [None]) for n in range(LARGEST + 4)]
    posts = pl.concat([posts_of("评论", CALM, [None] * 90), *small])
    page.goto(report_of(posts, tmp_path / "undated.html"))
    expect(page.locator("#list")).to_contain_text(f"shows {LARGEST} of {LARGEST + 5} events")
    expect(page.locator("#reasons")).to_contain_text(re.compile(r"No date\W+90 posts"))
    expect(page.locator(".samples q").first).to_be_visible()
    expect(page.locator(".graph")).to_contain_text("消防员")
    expect(page.locator("#timeline")).to_be_hidden()


def test_a_report_shows_the_network_of_the_busiest_day(page, tmp_path):
    replies = posts_of(
        "暴雨", ["考古挖坟留名"], [time + 9 * 86_400_000 for time in windows(0, 0, 9)]
    )
    undated = posts_of("暴雨", CALM, [None] * 4)
    page.goto(report_of(pl.concat([flare_up("暴雨"), replies, undated]), tmp_path / "late.html"))
    expect(page.locator(".graph")).to_contain_text("涨价")
    expect(page.locator("#timeline-note")).to_contain_text(
        "range: 9 posts. Without a date: 4 posts"
    )


def test_a_report_of_no_posts(page, tmp_path):
    page.goto(report_of(story().clear(), tmp_path / "empty.html"))
    expect(page.locator("#absent")).to_contain_text("The input held no posts")


def test_the_charts_are_drawn_as_soon_as_the_token_is_given(page):
    with serving(build_app(views_of(flare_up("暴雨")), Access(token=TOKEN))) as url:
        page.clock.install()
        page.goto(url)
        page.get_by_label("Access token").fill(TOKEN)
        page.clock.pause_at(datetime.now() + timedelta(hours=1))  # so no later poll can mend them
        page.keyboard.press("Enter")
        expect(page.locator(".graph")).to_contain_text("奸商")
        canvas = page.locator("#chart canvas").first
        assert canvas.bounding_box()["width"] == page.locator("#chart").bounding_box()["width"]
        page.close()


def test_the_summary_says_what_its_figures_are(page, url):
    page.goto(f"{url}#event=暴雨")
    expect(page.locator(".tile")).to_have_count(7)
    assert sum(
        int(share[:-1].replace("<1", "0"))
        for share in page.locator(".tile strong").all_inner_texts()
    ) in range(97, 104)
    expect(page.locator("#summary")).to_contain_text(re.compile(r"\d+% is positive: love and joy"))
    expect(page.locator("#summary")).to_contain_text("(adaptive)")
    expect(page.locator("#network")).to_contain_text("2024-07-01 17:00 – 18:10")


def test_back_returns_to_the_event_that_the_page_opened_on(page, url):
    page.goto(url)
    expect(page.locator("h1")).not_to_be_empty()
    first = page.locator("h1").inner_text()
    page.locator("#list a", has_text="夺冠").click()
    expect(page.locator("h1")).to_have_text("夺冠")
    page.go_back()
    expect(page.locator("h1")).to_have_text(first)


def test_clicking_the_chart_keeps_the_emotion(page, url):
    page.goto(f"{url}#event=暴雨")
    page.locator("#chart canvas").first.click(position={"x": 45, "y": 100})
    expect(page.locator("#reasons")).to_contain_text(re.compile("Anger in.*17:00 – 17:05"))


def test_the_last_events_posts_never_stand_under_the_next_ones_name(page, served):
    page.goto(f"{served}#event=暴雨")
    expect(page.locator(".samples")).to_contain_text("涨价")
    expect(page.locator(".graph")).to_contain_text("奸商")
    held = []
    page.route(re.compile("/api/(reasons|network)"), lambda route: held.append(route))
    page.locator("#list a", has_text="夺冠").click()
    expect(page.locator("h1")).to_have_text("夺冠")
    assert not re.search("涨价|奸商", page.locator("#event").inner_text())
    page.unroute_all()
    expect(page.locator(".graph")).to_contain_text("消防员")
