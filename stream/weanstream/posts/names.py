"""Which column or key holds what. The same names serve a table's header and a JSON object."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from weanstream.posts import aliases
from weanstream.posts.platforms import implied_by

NONE = "none"
"""Given in place of a column's name: the input has no such column, whatever it seems."""

_REPLY_PREFIX = re.compile("^(?:二级(?:评论|回复)?|子评论|回复|subcomment|reply)")


def plain(name: str) -> str:
    """A name without its case, width or spacing.

    >>> plain(" Created At "), plain("微博ＩＤ")
    ('createdat', '微博id')
    """
    folded = unicodedata.normalize("NFKC", name[:200]).casefold()
    return re.sub(r"""[\s\ufeff\u200b_\-.:*#"']""", "", folded)


@lru_cache(maxsize=64)
def _plain_names(names: str) -> list[str]:
    return [plain(name) for name in names.split()]


class Match(NamedTuple):
    places: Mapping[str, int]
    """The position of each role that was found."""
    rivals: tuple[int, ...]
    """Other columns that could as well be the text."""
    implied: Mapping[str, str]
    """Roles whose value follows from the names themselves, such as the `format`."""


class _Columns:
    def __init__(self, names: Sequence[str]) -> None:
        self.positions: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            self.positions.setdefault(plain(name), []).append(position)

    def find(self, wanted: str) -> list[int]:
        return [at for name in _plain_names(wanted) for at in self.positions.get(name, ())]


@lru_cache(maxsize=256)
def _match(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> Match:
    columns = _Columns(names)
    find = columns.find
    found = {role: find(wanted) for role, wanted in aliases.ROLES.items()}
    given: dict[str, list[int]] = {
        role: [names.index(name)] if name in names else columns.positions.get(plain(name), [])[:1]
        for role, name in chosen
    } | {role: [] for role, name in chosen if name == NONE}

    # A profile has a description too, but neither a title nor a video.
    described = find(aliases.DESCRIPTION)[:1] if found["title"] or find("aweme_id") else []
    is_post = found["time"] or found["day"] or find(f"{aliases.WORK_IDS} {aliases.POST_IDS}")
    titled = found["title"][:1] if is_post else []
    others = (
        find(aliases.OTHER_COMMENT)
        or find(aliases.BODY)
        or find(aliases.LOOSE_TEXT)
        or find(aliases.REPLY_TEXT)
        or described
        or titled
    )
    texts = found["text"] = given.get("text", found["text"] or others)
    _settle_ids(columns, found)
    if "text" in given or texts[:1] == found["title"][:1]:
        found["title"] = []
    found["parent_id"] += [at for at in find("一级评论id") if at not in found["id"][:1]]
    if find("cid"):  # Douyin's name for the parent is other sites' for the reply's own id
        found["parent_id"] += find("reply_id")
    if find("video_id") and not found["original_id"]:  # on other platforms, the media file's
        found["url"] += find("video_url")
    if find("article_id"):
        found["url"] += find("article_url")
    if given.get("time") == []:
        found["day"] = []
    if "id" in given:
        found["serial_id"] = []
    if [] in (given.get("parent_id"), given.get("root_id")):
        found["original_id"] = []
    if given.get("author_name") == []:
        found["user"] = []
    places = {role: at[0] for role, at in (found | given).items() if at}
    # The API gives one text twice, with and without markup.
    twice = texts and texts[0] in find(aliases.PLAIN_TEXT)
    return Match(places, () if twice else tuple(texts[1:]), implied_by(columns.positions.keys()))


def _settle_ids(columns: _Columns, found: dict[str, list[int]]) -> None:
    """Beside a comment, a post's id and title are those of the post, which many rows share."""
    find = columns.find
    posts, works = find(aliases.POST_IDS), find(aliases.WORK_IDS)
    if find("rpid dmid uname"):  # to Bilibili, `mid` is the member
        found["author"] = find("mid") + found["author"]
        posts = [at for at in posts if at not in find("mid")]
    text = set(found["text"][:1])
    whole_work = found["title"] or text & set(find(aliases.DESCRIPTION))
    worded = text & set(find(aliases.ANY_COMMENT))
    if worded or find(aliases.COMMENT_SIGNS):
        found["original_id"] = works + posts + found["original_id"]
        found["short_id"] = found["title"] = []
    elif find("add_ts"):  # in MediaCrawler's databases, `id` only numbers the rows
        found["id"] = works + posts
    elif found["id"] and not whole_work:
        found["original_id"] += works + find("note_id")
    else:
        found["id"] += posts + (works if whole_work else []) + found["short_id"]
        found["original_id"] += [] if whole_work else works
    if found["id"]:
        found["serial_id"] = []


def match_names(names: Sequence[str], chosen: Mapping[str, str]) -> Match:
    """Find each role among `names`. `chosen` gives the user's own name for some roles.

    >>> dict(match_names(["note_id", "comment_id", "Content"], {}).places)
    {'text': 2, 'id': 1, 'original_id': 0}
    """
    # The cache holds its keys, so it takes only the small ones.
    small = len(names) < 200 and sum(map(len, names)) < 4_000
    return (_match if small else _match.__wrapped__)(tuple(names), tuple(chosen.items()))


def reply_places(names: Sequence[str]) -> Mapping[str, int]:
    """The roles of a second post in the same row, which answers the first.

    >>> reply_places(["评论人", "评论内容", "二级评论人", "二级评论内容"])["text"]
    3
    """
    rests = [_REPLY_PREFIX.subn("", plain(name)) for name in names]
    places: dict[str, int] = {}
    for stem in ("", "评论"):
        # A bare 回复 or `reply` is most often a count.
        renamed = [stem + rest if cut and rest else "" for rest, cut in rests]
        places |= match_names(renamed, {}).places
    if bare := [at for at, name in enumerate(names) if plain(name) in ("二级评论", "子评论")]:
        places.setdefault("text", bare[0])
    return places if "text" in places else {}
