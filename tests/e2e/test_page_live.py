"""The page while posts arrive, through a real Kafka, worker and Redis."""

import re

import pytest
from playwright.sync_api import expect

from tests.recovery.pipeline import Pipeline
from tests.served import ANGRY, flare_up, listening, posts_of, recently, windows
from weanstream.posts.encode import encode_messages

SAD = ["老人没能救出来，太难过了[泪]", "家没了，心里好难受，想哭[泪]"]


@pytest.fixture(scope="module")
def live(kafka_address, redis_url):
    """The page's address, and a function that sends posts."""
    with (
        Pipeline(kafka_address, redis_url, "kafka-python") as pipeline,
        listening("serve", "--redis", redis_url, "--group", pipeline.group) as client,
    ):
        pipeline.start_worker()

        def send(posts):
            expected = pipeline.counted() + len(posts)
            pipeline.input.write([(b"", value) for value in encode_messages(posts)], 0)
            pipeline.wait(lambda: pipeline.counted() == expected, "the posts to be counted")

        yield str(client.base_url), send


def test_a_new_alert_is_offered_and_replaces_nothing(page, live):
    url, send = live
    posts = recently(flare_up("暴雨"))
    send(posts[:720])
    page.goto(f"{url}#event=暴雨")
    expect(page.locator(".samples")).to_contain_text(re.compile("感谢|团聚"))
    chosen = page.locator("#reasons h2, #reasons .end")
    before = chosen.all_text_contents()
    send(posts[720:])
    offer = page.get_by_role("button", name="Later alert: Anger rising")
    expect(offer).to_be_visible()
    assert chosen.all_text_contents() == before
    offer.click()
    expect(page.locator("#reasons")).to_contain_text(re.compile("Anger in.*涨价"))


def test_a_window_and_its_copied_link_outlast_the_range(page, live):
    url, send = live
    send(flare_up("停电"))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{url}#event=停电&span=6h&emotion=love&at=2024-07-01T17:20:00%2B08:00")
    window = re.compile("Love.*2024-07-01 17:20 – 17:25.*60 posts")
    expect(page.locator("#reasons .head")).to_contain_text(window)
    page.get_by_role("button", name="Copy link").click()
    link = page.evaluate("navigator.clipboard.readText()")
    send(posts_of("停电", SAD, windows(120, 121, 60)))
    for address in (None, link):
        if address:
            page.goto("about:blank")
            page.goto(address)
        expect(page.get_by_role("button", name="Outside the chart")).to_be_visible()
        expect(page.locator("#reasons .head")).to_contain_text(window)


def test_late_posts_correct_the_figure_for_before(page, live):
    url, send = live
    send(flare_up("涨价").slice(600))
    page.goto(f"{url}#event=涨价&emotion=anger&at=2024-07-01T10:00:00Z&until=2024-07-01T10:05:00Z")
    expect(page.locator(".standing")).to_contain_text(re.compile(r"%<?\d% before"))
    send(posts_of("涨价", ANGRY, windows(0, 9, 60)))
    expect(page.locator(".standing")).to_contain_text(re.compile(r"%[5-9]\d% before"))
