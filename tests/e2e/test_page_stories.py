"""Stories in a real browser, served and as a report."""

import tomllib

from playwright.sync_api import expect

from tests.building import frame
from tests.feeds import QUAKE, chatter, news
from tests.group import merged_group
from tests.served import report_of, serving
from weanstream.web.access import Access
from weanstream.web.app import build_app
from weanstream.web.views import Views


def test_a_link_to_a_merged_story_opens_the_whole_and_its_rule_can_be_copied(page):
    group = merged_group()
    views = Views(group.store, lambda _: group.engine.model, lambda: group.now)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    with serving(build_app(views, Access())) as url:
        page.goto(f"{url}#event=为灾区祈福")
        expect(page.locator("#summary h1")).to_have_text("东海强震")
        expect(page.locator("#story")).to_contain_text("为灾区祈福")
        expect(page.locator("#splits li")).to_have_count(2)
        page.locator("[data-key=rule]").click()
        expect(page.locator(".rule")).to_be_visible()
        copied = page.evaluate("navigator.clipboard.readText()")
    assert tomllib.loads(copied)["watch"][0]["name"] == "东海强震"


def test_a_report_has_a_storys_words_and_its_alert(page, tmp_path):
    url = report_of(frame(chatter(300) + news("q", QUAKE, 60)), tmp_path / "report.html")
    page.goto(f"{url}#event=岚屿地震")
    expect(page.locator("#story")).to_contain_text("岚屿")
    expect(page.locator("#alerts")).to_contain_text("New story")
