import re
import tomllib
from pathlib import Path

import pytest

from weanstream.errors import SettingError
from weanstream.settings import MINUTE
from weanstream.watchlist import Policy, Watchlist, parse_watchlist

CONFIG = """
window = "1m"

[alerts]
min_posts = 30
max_age = "20m"
receivers = ["desk"]

[[watch]]
name = "停水"
any = ["停水", "断水"]
none = ["演习"]
min_rise = 0.1
receivers = ["desk", "night"]

[[watch]]
name = "_other"
enabled = false

[[receiver]]
name = "desk"
kind = "dingtalk"
url = "https://example.invalid/send?access_token=hidden"
secret_env = "DESK_SECRET"

[[receiver]]
name = "night"
kind = "webhook"
url_env = "NIGHT_URL"
"""
RECEIVER = '[[receiver]]\nname = "a"\n'


def parse(text):
    return parse_watchlist(tomllib.loads(text))


def test_an_empty_file_is_the_default():
    assert parse("") == Watchlist()


def test_a_watch_overrides_only_what_it_names():
    watchlist = parse(CONFIG)
    policy = watchlist.policy("停水")
    assert (policy.min_rise, policy.min_posts, policy.max_age) == (0.1, 30, 20 * MINUTE)
    assert watchlist.policy("别的").min_rise == 0.15
    assert not watchlist.policy("_other").enabled
    assert (watchlist.watches[0].any, watchlist.watches[0].none) == (("停水", "断水"), ("演习",))


def test_receivers_are_chosen_per_event_and_default_to_all():
    assert parse(CONFIG).receivers_of("停水") == ("desk", "night")
    assert parse(CONFIG).receivers_of("别的") == ("desk",)
    assert parse(CONFIG.replace('receivers = ["desk"]', "")).receivers_of("x") == ("desk", "night")
    assert parse(CONFIG.replace('["desk"]', "[]")).receivers_of("x") == ()


def test_variables_are_read_only_on_need(monkeypatch):
    monkeypatch.delenv("DESK_SECRET", raising=False)
    desk = parse(CONFIG).receivers[0]
    with pytest.raises(SettingError, match=r"'desk'.*secret_env.*not set"):
        desk.reveal("secret")
    monkeypatch.setenv("DESK_SECRET", "SEC1\n")
    assert desk.reveal("secret") == "SEC1"


def test_the_manual_has_a_valid_example_and_every_key():
    manual = (Path(__file__).parents[2] / "docs/alerts.md").read_text("utf-8")
    example = parse(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    assert example.receivers_of("青禾镇停水") == ("desk", "night")
    assert [key for key in Policy.__struct_fields__ if f"`{key}`" not in manual] == []


def test_repr_hides_the_url():
    assert "hidden" not in repr(parse(CONFIG))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[alerts]\nmin_post = 3", r"\[alerts\]: unknown key 'min_post'.*min_posts"),
        ("[alerts]\nmin_rise = 15", r"`min_rise`.*< 1"),
        ("[alerts]\nsigmas = nan", r"`sigmas`"),
        ("[alerts]\nmin_posts = '20'", r"`min_posts`.*`int`"),
        ("[alerts]\nemotions = ['angry']", r"`emotions\[0\]`: expected one of love, joy, anger"),
        ("[alerts]\nmax_age = 5", r"`max_age`.*not a duration"),
        ("[alerts]\nreceivers = ['desk']", r"`receivers`.*there are none"),
        ("[[alerts]]", r"written \[alerts\]"),
        ("[watch]\nname = 'a'", r"written \[\[watch\]\]"),
        ("[[watch]]\nany = ['a']", r"number 1.*`name`"),
        ("[[watch]]\nname = 'a'\nany = '停水'", r"`any`.*`array`"),
        ("[[watch]]\nname = 'a'\nany = [' ']", r"`any\[0\]`: must not be blank"),
        ("[[watch]]\nname = 'a'\nnone = ['b']", r"`none` needs"),
        ("[[watch]]\nname = 'a'\nanny = ['b']", r"unknown key 'anny'; did you mean 'any'"),
        ("[[watch]]\nname = 'a'\n[[watch]]\nname = 'a'", r"2 \[\[watch\]\] tables are named 'a'"),
        (RECEIVER + "kind = 'wecom'", r"`url` or `url_env`"),
        (RECEIVER + "kind = 'https://hidden'\nurl = 'x'", r"`kind`: expected one of webhook"),
        (RECEIVER + "kind = 'wecom'\nurl_env = 'https://hidden'", r"`url_env`.*variable"),
        (RECEIVER + "kind = 'wecom'\nurl = 'x'\nsecret = 'hidden'", r"takes no secret"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(SettingError, match=message) as raised:
        parse(text)
    assert "hidden" not in str(raised.value)
