"""What the page says of an event that was found as a story, and the rule that would watch it."""

import json
from collections.abc import Sequence

from weanstream.records import OTHER_EVENT
from weanstream.state.merged import MergedStories
from weanstream.web.answers import Found, Split

_HASHTAGS = 5


def found(state: MergedStories, event: str, hashtags: Sequence[Split]) -> Found | None:
    words, merged = state.catalog().words.get(event), sorted(state.parts([event]).keys() - {event})
    if words is None and not merged:
        return None
    tags = [each.value for each in hashtags if each.value != OTHER_EVENT]
    return Found(words or [], merged, watch_rule(event, words or [], tags))


def watch_rule(name: str, words: Sequence[str], hashtags: Sequence[str]) -> str:
    """It has the story's name, so that its posts go on adding to the same totals.

    Only the first word is in the rule: the others are often too common to match on alone.

    >>> print(watch_rule("岚屿地震", ["岚屿", "余震"], ["岚屿地震", "平安"]))
    [[watch]]
    name = "岚屿地震"
    any = ["岚屿", "#平安"]
    # Its other words: "余震"
    """
    more = [f"#{tag}" for tag in hashtags if not words or words[0] not in tag.lower()][:_HASHTAGS]
    lines = ["[[watch]]", f"name = {_quoted([name])}"]
    lines.append(f"any = [{_quoted([*words[:1], *more] or [name])}]")
    if words[1:]:
        lines.append(f"# Its other words: {_quoted(words[1:])}")
    return "\n".join(lines)


def _quoted(texts: Sequence[str]) -> str:
    """JSON's strings are TOML's, but for the one control character that JSON leaves bare."""
    return json.dumps(list(texts), ensure_ascii=False)[1:-1].replace("\x7f", "\\u007f")
