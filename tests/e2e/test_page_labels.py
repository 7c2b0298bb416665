"""Labelling on the page, in a real browser."""

from playwright.sync_api import expect

from tests.labelled import TEXTS
from tests.served import posts_of, serving, views_of, windows
from weanstream.labelling.sheet import read_labels
from weanstream.records import LABELS
from weanstream.web.access import Access
from weanstream.web.app import build_app


def test_an_analyst_labels_with_keys_corrects_a_post_and_saves_the_sheet(page):
    views = views_of(posts_of("暴雨", list(TEXTS), windows(0, 9, 70)))
    with serving(build_app(views, Access())) as url:
        page.goto(url)
        panel = page.locator("#labels")
        panel.get_by_role("button", name="Label random posts").click()
        post = panel.locator("blockquote")
        first = post.inner_text()
        page.keyboard.press("6")
        expect(panel).to_contain_text("Random labels so far: 1")
        page.keyboard.press("Backspace")
        expect(panel).to_contain_text("the model's alone")
        expect(post).to_have_text(first)
        for _ in range(32):
            page.keyboard.press(str(LABELS.index(TEXTS[post.inner_text()]) + 1))
        expect(panel).to_contain_text("Corrected from 32 random labels (by hand)")
        expect(page.locator(".tile .interval")).to_have_count(7)
        assert all(each.given == TEXTS[each.text] for each in views.labels.of("暴雨"))

        page.locator('select.correct[data-label=""]').first.select_option("surprise")
        expect(panel).to_contain_text("Other posts corrected: 1.")
        page.reload()
        expect(page.locator('select.correct[data-label="surprise"]')).to_have_count(1)
        with page.expect_download() as saved:
            panel.get_by_role("button", name="CSV").click()
        sheet = read_labels(saved.value.path())
        assert (len(sheet), sheet["drawn"].sum()) == (33, 32)
        page.close()
