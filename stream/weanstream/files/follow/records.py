"""Where the last whole row ends, in the bytes of a file that is still being written."""

import codecs
import re

from weanstream.posts import limits

_CELL = rb'(?:"(?:[^"]++|"")*+"|(?!"))[^,;\t\n]*+'
_ROWS = re.compile(rb"(?:%b(?:[,;\t]%b)*+\n)*+" % (_CELL, _CELL))
_QUOTED = re.compile(rb'"[^"]*"')
_SEPARATORS = (b",", b"\t", b";")


def whole_rows(content: bytes, *, quoted: bool) -> int:
    """The length of the rows that have ended. In a `quoted` table, a cell may hold line breaks.

    >>> whole_rows(b'1,a\\n2,"b\\nc', quoted=True), whole_rows(b'1,a\\n2,"b\\nc', quoted=False)
    (4, 9)
    """
    if content.startswith(codecs.BOM_UTF16_LE):
        return content.rfind(b"\n\0") + 2
    lines = content.rfind(b"\n") + 1
    if not quoted or b'"' not in content:
        return lines
    rows = _ROWS.match(content)
    end = rows.end() if rows else 0
    # No row is that long, so its quote is a stray one.
    return lines if lines - end > limits.MESSAGE_BYTES else end


def looks_whole(rest: bytes, first_line: bytes) -> bool:
    """Whether what follows a table's whole rows has as many cells as its first line.

    >>> [looks_whole(rest, b"id,text,time") for rest in (b"1,a,9", b"1,a", b'1,a,"9')]
    [True, False, False]
    """
    if rest.endswith(b"\n"):
        return True
    rest, first_line = (_QUOTED.sub(b"", each) for each in (rest, first_line))
    separator = max(_SEPARATORS, key=first_line.count)
    return rest.count(separator) >= first_line.count(separator) and separator + b'"' not in rest
