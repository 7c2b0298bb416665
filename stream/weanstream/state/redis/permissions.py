"""Asking Redis which of our commands its ACL denies this user.

Redis does not undo a script that fails halfway, so a denied command must be found before it runs.
"""

import re
from collections.abc import Iterable
from importlib.resources import files

DIRECT = (
    *("EVALSHA", "GET", "HGETALL", "HMGET", "SET", "SMEMBERS"),
    *("ZCARD", "ZCOUNT", "ZMSCORE", "ZRANGEBYSCORE", "ZREVRANGE"),
)
"""The commands that are sent from outside the scripts, besides SCRIPT LOAD and INFO."""

# The check fails on a word that is no command, and in later versions on a wrong count of arguments.
_DENIED = """
local denied, key = {}, ARGV[1] .. 'key'
local keys = {key, key, key, key}
for _, command in ipairs({%s}) do
  for _, count in ipairs({3, 2, 1, 4, 0}) do
    local known, allowed = pcall(redis.acl_check_cmd, command, unpack(keys, 1, count))
    if known and not allowed then denied[#denied + 1] = command end
    if known then break end
  end
end
"""
_REFUSE = """
if #denied > 0 then
  return redis.error_reply('NOPERM this user may not run ' .. table.concat(denied, ', '))
end
"""


def _commands(lua: str) -> set[str]:
    """It also finds options such as LIMIT, which do no harm."""
    return set(re.findall(r"""['"]([A-Z]{3,})['"]""", lua))


def _finding(commands: Iterable[str]) -> str:
    return _DENIED % ", ".join(map(repr, sorted(commands)))


def guarded(script: str) -> str:
    """The script, made to refuse before its first write if it could not finish."""
    flags, _, body = script.partition("\n")
    return f"{flags}\ndo{_finding(_commands(body))}{_REFUSE}end\n{body}"


def denied_commands() -> str:
    """A script that returns every denied command that a worker needs."""
    scripts = (each.read_text("utf-8") for each in (files(__package__) / "lua").iterdir())
    needed = {*DIRECT, *_commands("".join(scripts))}
    return f"#!lua flags=no-writes{_finding(needed)}return denied"
