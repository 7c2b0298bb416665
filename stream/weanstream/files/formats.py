"""Tells what kind of file a source is, by its content first and its name second."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from weanstream.errors import InputError
from weanstream.files import documents
from weanstream.files.account import Account, Chunk
from weanstream.files.containers import container_reader
from weanstream.files.delimited import delimited_rows, find_separator, first_rows
from weanstream.files.plain_text import SPIDER_START, spider_posts, text_chunks
from weanstream.files.sources import (
    JSON_LINES,
    TABLES,
    WORKBOOKS,
    Source,
    open_bytes,
    split_lines,
    text_blocks,
)
from weanstream.files.tables import NoPostsError, header_strength, table_chunks
from weanstream.posts import limits
from weanstream.posts.encoding import open_text, peek
from weanstream.posts.names import match_names
from weanstream.posts.objects import NO_TEXT_KEY
from weanstream.posts.options import Reading

_JSON_START = re.compile(r'\s*(\{\s*("|$)|\[\s*([{"]|$))')
_SAMPLE_LINES = 200


def source_chunks(
    source: Source, reading: Reading, account: Account
) -> Iterator[tuple[str, Chunk]]:
    """Each chunk, with the name of the place that it came from."""
    name, names = source.name, reading.names
    with open_bytes(source) as stream:
        if read_container := container_reader(peek(stream, 16)):
            yield from read_container(stream, source, reading, account)
            return
        text = open_text(stream, reading.encoding)
        rest = text_blocks(text)
        first = next(rest, [""])
        first[0] = first[0].removeprefix("\ufeff") or "\n"
        blocks = chain([first], rest)
        sample = [line + "\n" for line in islice(_filled_lines(first), _SAMPLE_LINES)] or ["\n"]
        kind = reading.input_format
        if kind == "json" or (kind == "auto" and _is_json(source, sample)):
            if _is_json_lines(source, sample):
                chunks = documents.json_line_chunks(blocks, names, account, name)
            else:
                text.seek(0)  # a document may be one long line, which `blocks` would cut
                values = documents.document_values(text)
                chunks = documents.object_chunks(values, names, account, name)
        elif kind == "auto" and sample[0].strip() == SPIDER_START:
            if source.has_twin:
                account.note(f"{name}: left out, as the crawler's table beside it has its posts.")
                return
            values = spider_posts(map(split_lines, blocks))
            chunks = documents.object_chunks(values, names, account, name)
        elif kind == "auto" and sample[0].lstrip().lower().startswith(("<?xml", "<!doc", "<html")):
            raise InputError("it is XML or a web page; save it as CSV or xlsx")
        else:
            separator = reading.delimiter or find_separator(sample, names)
            if kind == "table" or (
                kind == "auto" and _is_table(source, sample, separator, reading)
            ):
                rows = delimited_rows(map(split_lines, blocks), separator)
                chunks = table_chunks(rows, names, account, name, separator)
            else:
                if kind == "auto" and sample[0].strip():
                    account.note(f"{name}: read as plain text, one post a line.")
                chunks = text_chunks(map(split_lines, blocks))
        for number, chunk in enumerate(chunks):
            if source.in_folder and number == 0 and documents.is_not_posts(chunk):
                raise NoPostsError(NO_TEXT_KEY)
            yield name, chunk


def _filled_lines(block: list[str]) -> Iterator[str]:
    return (line for piece in block for line in piece.split("\n") if line.strip())


def _is_json(source: Source, sample: list[str]) -> bool:
    objects = sum(line.startswith('{"') for line in sample)
    named = source.suffix in {".json", *JSON_LINES}
    return named or bool(_JSON_START.match(sample[0])) or 2 * objects >= len(sample)


def _is_json_lines(source: Source, sample: list[str]) -> bool:
    start, lines = sample[0].strip(), [line.strip() for line in sample]
    if source.suffix in JSON_LINES and start not in ("{", "[") and not start.startswith("[{"):
        return True
    if source.suffix == ".json" and len(lines) == 1:
        return False
    whole = sum(line.startswith("{") and line.endswith("}") for line in lines)
    unfinished = sum(line.endswith((",", "{", "[")) for line in lines)
    one_document = len(start) > limits.MESSAGE_BYTES // 4 or bool(
        re.match(r'\[\s*([{"\]]|$)', start)
    )
    return whole >= unfinished and not one_document


def _is_table(source: Source, sample: list[str], separator: str, reading: Reading) -> bool:
    """A .txt file or a pipe may hold either a table or one post a line."""
    if source.suffix in TABLES | WORKBOOKS or "text" in reading.names or reading.separator:
        return True
    rows = first_rows(sample, separator)
    strengths = [header_strength(row, reading.names) for row in rows]
    if strengths[0] or max(strengths) > 1:
        return True
    # It has columns, though none is named like a text: better to ask than to score whole rows.
    widths = {len(row) for row in rows}
    columns = len(rows) > 1 and len(widths) == 1 and min(widths) > (1 if separator == "\t" else 2)
    named = len(rows[0]) > 1 and bool(match_names(rows[0], {}).places)
    return columns or named
