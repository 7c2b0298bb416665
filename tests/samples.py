"""Invented crawler files, and a small table to save in many ways."""

import csv
import io
import json
from datetime import datetime
from pathlib import Path

from weanstream.files import Reading, read_posts

FORMATS = Path(__file__).parent / "fixtures" / "formats"

HEADER = ["id", "text", "created_at"]
ROWS = [
    ["5000000000000001", "水已经漫到一楼了，好害怕[泪]", "2024-07-21 20:05:09"],
    ["5000000000000002", '没人管, 还说"一切正常"；气死我了[怒]', "2024-07-21 20:22:10"],
    ["5000000000000003", "谢谢你们\n辛苦了", "2024-07-21 20:39:11"],
]


def instant(text: str) -> int:
    return round(datetime.fromisoformat(text).timestamp() * 1000)


EXPECTED = [(id_, text, instant(f"{time}+08:00")) for id_, text, time in ROWS]


def as_csv(rows, separator=",", **options) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def as_lines(objects) -> str:
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in objects)


def save(folder: Path, name: str, content: str | bytes) -> Path:
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(*paths, **options):
    return read_posts(paths, Reading(**options))


def essentials(loaded) -> list[tuple]:
    return loaded.posts.sort("id").select("id", "text", "time").rows()


def told(loaded) -> str:
    return "\n".join(loaded.account.lines())
