"""The adapters of a worker with no servers."""

import sqlite3

import msgspec
import polars as pl
import pytest

from tests.served import CALM, NOW, add, engine, flare_up, posts_of, windows
from weanstream.alerts.outbox import Message, encode_message
from weanstream.alerts.state import decode_state
from weanstream.errors import StateError
from weanstream.labelling.stored import PREFIX
from weanstream.runtime import embedded
from weanstream.runtime.journal import Journal
from weanstream.runtime.journalled import JournalledStore


@pytest.fixture
def started(tmp_path):
    return lambda rules="": JournalledStore(Journal(tmp_path / "state" / "j.sqlite"), rules)


def test_the_queue_gives_posts_again_until_they_are_committed(monkeypatch):
    monkeypatch.setattr(embedded, "_PART", 4)
    queue, posts = embedded.PostQueue(), posts_of("e", CALM, windows(0, 0, 10))
    queue.add(posts)
    assert queue.poll(5, 0) == []
    queue.seek(0, 0)
    assert queue.poll(6, 0)[0].offsets == list(range(6))
    queue.commit({0: 5})
    queue.seek(0, 5)
    (again,) = queue.poll(99, 0)
    assert [msgspec.json.decode(each)["id"] for each in again.values] == list(posts["id"][5:])
    assert (queue.bounds(0), queue.lag()) == ((4, 10), 0)


def test_nothing_is_written_while_there_is_nothing_to_keep(started, tmp_path):
    add(store := started(), flare_up("e"))
    store.resume(NOW)
    assert not list(tmp_path.iterdir())


def test_a_message_outlasts_restarts_until_it_is_sent(started):
    add(store := started(), flare_up("e"))
    state = store.alert_states(["e"])["e"]
    message = encode_message(Message("desk", decode_state(state).history[0], NOW))
    assert store.swap_alert_state("e", state, state, [message], NOW)
    for due in ([message], []):
        add(store := started(), posts_of("e", CALM, windows(0, 0, 1)))
        store.resume(NOW)
        assert store.alert_states(["e"]) == {"e": state}
        assert store.lease_outbox(NOW, NOW + 1, 9) == due
        store.settle_outbox(message, None)


def test_labels_outlast_a_restart(started):
    started().swap_document(f"{PREFIX}e", 0, b"kept", NOW)
    version, value = (store := started()).document(f"{PREFIX}e")
    assert value == b"kept"
    store.swap_document(f"{PREFIX}e", version, None, NOW)
    assert started().document(f"{PREFIX}e").value is None


def test_a_story_is_recalled_only_for_the_same_post_under_the_same_rules(started):
    posts = posts_of("故事", CALM, windows(0, 0, 2))
    (store := started()).stories.add("故事")
    store.expect(posts)
    add(store, posts, using=engine("lexicon"))
    assert started().recall(posts)["events"].to_list() == [["故事"]] * 2
    assert started().recall(posts.with_columns(text=pl.lit("别的帖子"))).is_empty()
    assert started("other rules").recall(posts).is_empty()


def test_a_journal_that_cannot_be_used_is_one_clear_error(tmp_path):
    (damaged := tmp_path / "damaged").write_text("not a database, though long enough to be read")
    (later := sqlite3.connect(tmp_path / "later")).execute("PRAGMA user_version = 2")
    later.close()
    for path in (damaged, tmp_path / "later"):
        with pytest.raises(StateError, match="give another --state"):
            JournalledStore(Journal(path), "")
