import json
import tomllib
from collections import Counter
from pathlib import Path

import jsonschema
import pytest

from tests.building import post
from tests.feeds import LEAK, QUAKE, chatter, news, replies
from tests.group import Group, merged_group
from weanstream.state.stories import StoredCatalog
from weanstream.web.answers import EventQuery, ListQuery, ReasonsQuery
from weanstream.web.views import Views

SCHEMA = Path(__file__).parents[2] / "docs/schemas/merge.json"


def test_the_posts_that_find_a_story_count_in_it_and_stay_in_other():
    group = Group(workers=2)
    group.send(chatter(300) + news("q", QUAKE, 40))
    group.send(news("later", QUAKE, 10))
    assert group.totals() == {"_other": 340, "岚屿地震": 50}
    events = group.events()
    assert (events["q0"], events["later0"]) == (["_other", "岚屿地震"], ["岚屿地震"])


def test_a_post_sent_again_changes_no_count():
    group, posts = Group(), chatter(300) + news("q", QUAKE, 40)
    group.send(posts)
    before = group.totals()
    group.send(posts + chatter(1, prefix="new"), rounds=2)
    assert group.totals() == before | {"_other": before["_other"] + 1}


def test_a_fast_story_alerts_within_seconds_of_its_thirtieth_post():
    group, tasks = Group(), ("consume", "stories", "publish", "deliver")
    group.send(chatter(300) + news("q", QUAKE, 29), tasks, rounds=5)
    assert not [each for each in group.records("alert") if each["kind"] == "story"]
    group.send(news("last", QUAKE, 1), tasks, rounds=3)
    (alert,) = (each for each in group.records("alert") if each["kind"] == "story")
    assert (alert["event"], alert["posts"]) == ("岚屿地震", 30)
    assert "岚屿" in [word["word"] for word in alert["words"]]


def test_two_stories_that_prove_to_be_one_keep_their_counts_and_a_record_says_so():
    group = merged_group()
    assert group.totals().keys() == {"_other", "为灾区祈福", "东海强震"}
    (record,) = group.records("merge")
    assert record == {"type": "merge", "event": "为灾区祈福", "into": "东海强震"}
    jsonschema.validate(record, json.loads(SCHEMA.read_text("utf-8")))
    before = group.totals()
    group.send([post("new", "#为灾区祈福#", event=None), *replies("a0", 2)])
    assert group.totals() == before | {"东海强震": before["东海强震"] + 3}


def test_the_page_shows_merged_stories_as_one():
    group = merged_group()
    views, totals = (
        Views(group.store, lambda _: group.engine.model, lambda: group.now),
        group.totals(),
    )
    both = totals["为灾区祈福"] + totals["东海强震"]
    listing = views.listing(ListQuery())
    assert {row.event: row.posts for row in listing.events} == {
        "_other": totals["_other"],
        "东海强震": both,
    }
    assert listing.total == 2
    assert [row.event for row in views.listing(ListQuery("祈福")).events] == ["东海强震"]
    detail = views.detail(EventQuery("为灾区祈福"))
    assert (detail.event, detail.total.posts, detail.story.merged) == (
        "东海强震",
        both,
        ["为灾区祈福"],
    )
    assert sum(split.posts for split in detail.hashtags) == both
    assert views.explanation(ReasonsQuery("东海强震")).posts == both
    assert views.detail(EventQuery("_other")).story is None


def test_a_storys_watch_rule_gathers_its_posts_under_the_same_name():
    group, name = Group(), '岚屿"地震\\'
    group.send(chatter(500) + news("q", QUAKE, 30, hashtags=[name]))
    views = Views(group.store, lambda _: group.engine.model, lambda: group.now)
    watching = Group(config=tomllib.loads(views.detail(EventQuery(name)).story.watch_rule))
    watching.send(chatter(20) + news("u", QUAKE, 3), tasks=["consume"])
    assert watching.totals() == {"_other": 20, name: 3}


def test_a_story_is_split_by_hashtag_and_by_thread():
    group = Group()
    group.send(chatter(500) + news("q", QUAKE, 30, hashtags=["岚屿地震", "岚屿地震", "岚屿加油"]))
    group.send([*replies("q1", 4), post("named", "#岚屿加油#", event="别的", root_id="q1")])
    splits = group.store.splits("岚屿地震").select("dimension", "value", "posts").rows()
    assert set(splits) == {
        ("hashtag", "岚屿地震", 20),
        ("hashtag", "岚屿加油", 10),
        ("thread", "q1", 4),
    }
    assert group.store.splits("别的").is_empty()


@pytest.mark.parametrize("events", ["stories", "hashtags"])
def test_a_reply_joins_its_threads_event_once_the_root_has_been_seen(events):
    group = Group(config={"watch": [{"name": "停水", "any": ["停水"]}]}, events=events)
    early = replies("given", 1, prefix="early")
    group.send(early)
    roots = [post("given", event=["甲", "乙"]), post("watched", "又停水了", event=None)]
    group.send(roots + replies("given", 1, prefix="same"))
    deep = post("deep", "是啊", event=None, parent_id="watched-0")
    group.send([*replies("given", 1), *replies("watched", 1), deep])
    found = {id: set(names) for id, names in group.events().items()}
    assert found["early0"] == {"_other"}
    assert found["same0"] == found["given-0"] == {"甲", "乙"}
    assert found["watched-0"] == found["deep"] == {"停水"}


def test_nothing_is_kept_or_learned_when_every_post_names_its_event():
    group = Group()
    group.send([each | {"events": ["甲"]} for each in news("q", QUAKE, 40)])
    assert group.store.pool_end() == 0
    assert StoredCatalog(group.store).current().number == 0


@pytest.mark.parametrize("seed", range(4))
def test_counts_agree_with_the_records_through_faults(seed):
    group = Group(workers=2, seed=seed)
    posts = chatter(200) + news("q", QUAKE, 50) + news("l", LEAK, 50, hashtags=["枫桥泄漏"])
    copies = posts + group.chance.sample(posts, 60)
    group.chance.shuffle(copies)
    group.risk = 0.06
    for start in range(0, len(copies), 60):
        group.send(copies[start : start + 60], rounds=2)
    group.risk = 0
    group.send([], rounds=3)
    events = group.events()
    assert group.totals() == Counter(name for names in events.values() for name in names)
    assert all(len(set(names) - {"_other"}) == (id[0] != "c") for id, names in events.items())
    assert len(events) == len(posts)
