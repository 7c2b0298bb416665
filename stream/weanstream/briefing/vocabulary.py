"""The word lists of vocabulary.toml."""

import tomllib
from pathlib import Path

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))

NOT_NAMES = frozenset(_LISTS["not_names"].split())
BODIES = frozenset(_LISTS["bodies"].split())
ROLES: dict[str, str] = {word: line.split()[0] for line in _LISTS["roles"] for word in line.split()}
CROWDS = frozenset(_LISTS["crowds"].split())
SURNAMES = frozenset("".join(_LISTS["surnames"].split()))
TRANSLITERATING = frozenset("".join(_LISTS["transliterating"].split()))
NAME_ENDINGS = frozenset(_LISTS["name_endings"].split())
OBLIQUE: list[str] = _LISTS["oblique"].split()
VAGUE = frozenset(_LISTS["vague"].split())
DEMANDS: dict[str, str] = _LISTS["demands"]
