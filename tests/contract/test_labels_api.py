"""Labels on a running group, through the API."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest

from tests.labelled import TEXTS, filled, run, true_shares
from tests.served import NOW, add, engine, posts_of, serving, views_of, windows
from weanstream.labelling import stored
from weanstream.labelling.draw import draw_stored
from weanstream.labelling.sheet import read_labels
from weanstream.records import LABELS
from weanstream.settings import DAY, MINUTE, Redis
from weanstream.state.redis import open_store
from weanstream.web import writes
from weanstream.web.access import Access
from weanstream.web.answers import EventQuery
from weanstream.web.app import build_app
from weanstream.web.views import Views

EVENT = "暴雨"
POSTS = posts_of(EVENT, list(TEXTS), windows(0, 9, 70), platform="微博")
TRUTH = true_shares(filled(POSTS)["label"])


@pytest.fixture
def views():
    return views_of(POSTS)


@pytest.fixture
def client(views):
    with (
        serving(build_app(views, Access())) as url,
        httpx.Client(base_url=f"{url}api", params={"event": EVENT}, trust_env=False) as client,
    ):
        yield client


def body(post, **fields):
    label = {"id": post["id"], "created_at": post["created_at"], "label": TEXTS[post["text"]]}
    return {"event": EVENT} | label | fields


def label_draws(client, count):
    for _ in range(count):
        draw = client.get("labels/draw").json()
        for post in draw["posts"]:
            sent = body(post, drawn_from=draw["drawn_from"])
            assert client.post("labels", json=sent).status_code == 200


def vector(mix, key="shares"):
    return np.array([mix[key][label] for label in LABELS])


def width(mix):
    return (vector(mix, "high") - vector(mix, "low")).mean()


def test_labels_correct_every_view_and_narrow_the_intervals(client, views, tmp_path):
    assert np.abs(vector(client.get("event").json()["total"]) - TRUTH).max() > 0.15
    label_draws(client, 2)
    early = client.get("event").json()["total"]
    label_draws(client, 3)
    found = client.get("event").json()
    total, basis = found["total"], found["labels"]
    assert np.abs(vector(total) - TRUTH).max() < 0.1
    assert width(total) < 0.75 * width(early)
    assert (basis["sampled"], basis["labelled_by"], basis["corrected"]) == (100, ["hand"], True)
    parts = sum(bucket["posts"] * vector(bucket) for bucket in found["buckets"]) / len(POSTS)
    (row,) = httpx.get(f"{client.base_url}events", trust_env=False).json()["events"]
    for shares in (parts, vector(found["platforms"][0]), vector(row)):
        assert np.allclose(shares, vector(total), atol=3e-4)
    assert (row["labels"], row["low"]) == (basis, total["low"])
    briefing = client.get("briefing/file", params={"format": "md", "language": "en"}).text
    assert "corrected from 100 random labels" in briefing

    # The download stands in for the stored labels, on another group with the same posts.
    (tmp_path / "labels.csv").write_bytes(client.get("labels/file").content)
    other = views_of(POSTS)
    other.labels.add_sheet(read_labels(tmp_path / "labels.csv"))
    assert other.detail(EventQuery(EVENT)).total.shares == pytest.approx(total["shares"], abs=3e-4)

    add(views.labels.store, posts_of(EVENT, list(TEXTS), windows(10, 19, 700)))
    grown = views.detail(EventQuery(EVENT)).total
    assert grown.high["anger"] - grown.low["anger"] > total["high"]["anger"] - total["low"]["anger"]


def test_a_correction_changes_one_post_and_can_be_taken_back(client):
    before, post = client.get("event").json(), client.get("labels/draw").json()["posts"][0]
    saved = client.post("labels", json=body(post, label="surprise", labelled_by="小李")).json()
    assert (saved["basis"]["sampled"], saved["basis"]["others"]) == (0, 1)
    gain = vector(client.get("event").json()["total"]) - vector(before["total"])
    assert 0.5 / len(POSTS) < gain[LABELS.index("surprise")] < 1.1 / len(POSTS)
    (given,) = client.get("labels").json()["labels"]
    assert (given["text"], given["labelled_by"], given["drawn"]) == (post["text"], "小李", False)
    assert client.get("labels/draw").json()["posts"][0] == post
    client.post("labels", json=body(post, label=None))
    assert client.get("event").json() == before


def test_a_draw_weighs_windows_by_their_posts_and_not_their_samples():
    busy, quiet = posts_of(EVENT, ["忙"], [NOW - MINUTE] * 1800), windows(0, 9, 20)
    store = views_of(busy, posts_of(EVENT, ["闲"], quiet)).labels.store
    taken = {}
    while len((found := draw_stored(store, EVENT, taken, 5 * MINUTE, 20))[0]):
        assert found[1] == 2_000
        assert not set(found[0]["id"]) & set(taken)
        taken |= dict(found[0].select("id", "time").rows())
    assert len(taken) > 150
    assert 0.83 < np.mean([time == NOW - MINUTE for time in taken.values()]) < 0.97


def test_expired_windows_are_not_drawn_from_or_vouched_for(views):
    store = views.labels.store
    add(store, posts_of(EVENT, ["新"], windows(10, 19, 70)), NOW + DAY)
    while store.sweep(NOW + MINUTE, 0):
        pass
    posts, drawn_from = draw_stored(store, EVENT, {}, 5 * MINUTE, 100)
    assert set(posts["text"]) == {"新"}
    assert 550 < drawn_from < 850


def test_writes_are_guarded(client, views, monkeypatch):
    posts = client.get("labels/draw").json()["posts"]

    def status(headers=None, content=None, **fields):
        content = content or json.dumps(body(posts[0], **fields))
        headers = {"Content-Type": "application/json", **(headers or {})}
        return client.post("labels", content=content, headers=headers).status_code

    for origin in ("http://example.com", "http://127.0.0.1:1", "null"):
        assert status({"Origin": origin}) == 403
    assert status({"Sec-Fetch-Site": "same-site"}) == 403
    assert status({"Content-Type": "text/plain"}) == 415
    assert status(content=iter([b" " * 10_000] * 2)) == 413
    for content in (b"{", b'{"event": "\xff"}'):
        assert status(content=content) == 400
    assert [status(label="glad"), status(text="x"), status(labelled_by="a\n")] == [400] * 3
    assert [status(id="x"), status(event="x"), status(created_at="9999-12-31T23:59:59Z")] == [
        404
    ] * 3
    assert not views.labels.events()
    assert status({"Origin": str(client.base_url).removesuffix("/api/")}) == 200
    monkeypatch.setattr(stored, "MOST_LABELS", 1)
    assert (status(label="sad"), status(**body(posts[1]))) == (200, 409)
    monkeypatch.setattr(writes, "BURST", 0)
    assert status() == 429


def test_a_token_is_needed_to_write(views):
    with serving(build_app(views, Access(token="t" * 16))) as url:
        assert httpx.post(f"{url}api/labels", json={}, trust_env=False).status_code == 401


def test_labels_in_redis_survive_each_other_and_the_retention(redis_url, tmp_path):
    store = open_store(Redis(redis_url, group="labelled"))
    add(store, POSTS)
    app = build_app(Views(store, lambda _: engine().model, lambda: NOW), Access())
    with serving(app) as url, httpx.Client(base_url=f"{url}api", trust_env=False) as client:
        posts = client.get("labels/draw", params={"event": EVENT}).json()["posts"][:12]
        with ThreadPoolExecutor(4) as pool:
            answers = pool.map(lambda post: client.post("labels", json=body(post)), posts)
        assert {answer.status_code for answer in answers} == {200}
        run("brief", "-o", tmp_path / "b.md", "--redis", redis_url, "--group", "labelled")
        assert "12 条帖子采用了给定的标注" in (tmp_path / "b.md").read_text()
        later = NOW + 999 * DAY
        store.release_windows(store.lease_windows(later, later + 1, 100), later)
        for _ in range(5):
            store.sweep(later, later)
        assert not store.events()
        (tmp_path / "all.csv").write_bytes(client.get("labels/file").content)
    assert set(read_labels(tmp_path / "all.csv")["id"]) == {post["id"] for post in posts}
