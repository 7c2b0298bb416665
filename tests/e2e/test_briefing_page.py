"""A running group's briefing: from Redis, by the command and on the page."""

import docx
import polars as pl
import pytest
from playwright.sync_api import expect

from tests.briefed import CANCELLED, EVENT, NOTICE, story, told
from tests.building import NOON, NOW, frame, post
from tests.e2e.test_analyze import run
from tests.served import add, engine, serving
from weanstream.briefing import FORMATS, analyse, compose, stored, stored_corpus
from weanstream.settings import HOUR, MINUTE, Redis
from weanstream.state.memory import MemoryStore
from weanstream.state.redis import open_store
from weanstream.web.access import Access
from weanstream.web.app import build_app
from weanstream.web.views import Views

GROUP = "briefed"
LONG = "<img src=x onerror=alert(1)>" + "这是一篇很长的帖子。" * 60


@pytest.fixture(scope="module")
def store(redis_url):
    store = open_store(Redis(redis_url, group=GROUP))
    add(store, frame([*story(), post("long", LONG, event=EVENT, reposts=50)]), NOW)
    return store


@pytest.fixture(scope="module")
def address(store):
    views = Views(store, lambda _: engine().model, lambda: NOW)
    with serving(build_app(views, Access())) as url:
        yield url


def test_a_group_whose_samples_are_whole_has_its_files_findings():
    store = MemoryStore()
    add(store, frame(story()), NOW)
    found, filed = analyse(stored_corpus(store, engine().model, EVENT), engine().model), told()[1]
    assert found.mix.shares == pytest.approx(filed.mix.shares, abs=1e-4)
    assert [phase.start for phase in found.phases] == [phase.start for phase in filed.phases]
    assert found.names == filed.names
    assert [each.reach for each in found.drivers] == [each.reach for each in filed.drivers]


@pytest.mark.parametrize("most_fetched", [30_000, 700])
def test_a_busy_group_is_weighted_up_to_its_totals_and_says_so(most_fetched, monkeypatch):
    monkeypatch.setattr(stored, "MOST_FETCHED", most_fetched)
    angry = [post(n, "必须退票[怒]", NOON + n % 4 * 5 * MINUTE) for n in range(3_000)]
    glad = [post(f"g{n}", "好开心[哈哈]", NOON + HOUR + n % 50 * 5 * MINUTE) for n in range(1_000)]
    store = MemoryStore()
    add(store, frame(angry + glad), NOW)
    corpus = stored_corpus(store, engine().model, "暴雨")
    found = analyse(corpus, engine().model)
    assert len(corpus.posts) < min(1.3 * most_fetched, 2_000)
    assert found.mix.posts == 4_000
    assert found.demands[0].posts == pytest.approx(3_000, rel=0.2)
    note = "".join(part.text for part in compose(found, corpus, "en").blocks[-1].content)
    assert f"a sample of {len(corpus.posts):,}" in note


def test_phases_whose_posts_have_expired_keep_their_shares(monkeypatch):
    store = MemoryStore()
    add(store, frame(story()), NOW)
    stored_samples = store.samples
    recent = pl.col("start") >= CANCELLED
    monkeypatch.setattr(store, "samples", lambda wanted: stored_samples(wanted).filter(recent))
    corpus = stored_corpus(store, engine().model, EVENT)
    found = analyse(corpus, engine().model)
    assert (found.mix.posts, found.covered, found.phases[-1].start) == (579, 241, CANCELLED)
    assert found.phases[0].mix.negative < 0.2
    assert "338 posts have expired" in FORMATS["md"].write(compose(found, corpus, "en")).decode()


def test_the_command_reads_a_group(store, redis_url, tmp_path):
    flags = ("--redis", redis_url, "--group", GROUP, "-o", tmp_path / "a.md")
    run("brief", *flags)
    assert "愤怒主要指向主办方" in (tmp_path / "a.md").read_text()
    assert f"it has '{EVENT}'" in run("brief", *flags, "--event", "演唱会", code=1)[1]


def test_the_page_shows_it_opens_its_posts_and_saves_it(page, address):
    page.goto(address)
    page.get_by_role("button", name="Briefing").click()
    briefing, posts = page.locator("#briefing"), page.locator("#posts")
    expect(briefing).to_contain_text("The anger is aimed mostly at 主办方")

    briefing.get_by_role("link", name="主办方", exact=True).first.click()
    expect(posts.locator("li")).to_have_count(30)
    assert all("主办方" in text for text in posts.locator("li p").all_inner_texts())
    page.keyboard.press("Escape")
    briefing.get_by_role("link", name=NOTICE).first.click()
    expect(posts.locator("li").first).to_contain_text("@青禾票务")
    expect(posts.get_by_role("link")).to_have_attribute("href", "https://example.com/notice")
    page.keyboard.press("Escape")
    briefing.get_by_role("link", name="50", exact=True).click()
    expect(posts.locator("li p")).to_have_text(LONG)
    page.keyboard.press("Escape")

    page.reload()
    with page.expect_download() as saving:
        briefing.get_by_role("button", name="Word").click()
    assert saving.value.suggested_filename == f"{EVENT}-Briefing.docx"
    assert docx.Document(str(saving.value.path())).paragraphs[0].text == f"{EVENT}: briefing"
    briefing.get_by_role("button", name="Close").click()
    page.wait_for_function("() => !location.hash.includes('briefing')")
    expect(briefing).to_be_hidden()


def test_the_html_file_opens_posts_and_prints_on_two_pages(page, address, tmp_path):
    saved = page.request.get(
        f"{address}api/briefing/file", params={"event": EVENT, "format": "html"}
    )
    (path := tmp_path / "a.html").write_bytes(saved.body())
    page.goto(path.as_uri())
    assert page.pdf(prefer_css_page_size=True).count(b"/Type /Page\n") in (1, 2)
    page.get_by_role("link", name="退款赔偿", exact=True).click()
    expect(page.locator("li:visible").first).to_contain_text("退票")
    page.get_by_role("link", name="关闭").click()
    expect(page.locator("li:visible")).to_have_count(0)
