"""How tall a document will be in Word, so that it can be cut to two pages."""

import math
from typing import NamedTuple

from weanstream.briefing.render.document import TEXT_WIDTH, Block, Break, Line, Paragraph, Picture

_POINTS = 72 / 25.4
_PAGES = (2 * (297 - 2 * 13) - 30) * _POINTS
"""Two of A4, less their margins and the row that may be carried over from the first."""
_CELL_MARGIN = 2


class Style(NamedTuple):
    """In points. Lines have a fixed height, since each Chinese font would bring its own."""

    name: str
    size: float
    line: float
    before: float
    after: float


STYLES = {
    "title": Style("Title", 17, 24, 0, 0),
    "heading": Style("Heading 1", 11, 15, 6, 2),
    "text": Style("Body Text", 8.5, 12, 2, 0),
    "item": Style("List Bullet", 9, 13, 0, 1),
    "note": Style("Note", 7.5, 10.5, 2, 1),
    "cell": Style("Table Text", 8.5, 11.5, 1, 1),
}


def fits(blocks: list[Block]) -> bool:
    return sum(map(_block_height, blocks)) <= _PAGES


def _block_height(block: Block) -> float:
    if isinstance(block, Paragraph):
        first = block.content[0]
        if isinstance(first, Picture):
            return first.height * _POINTS + STYLES["text"].line
        return _height(block.content, STYLES[block.style], TEXT_WIDTH - 7 * (block.style == "item"))
    widths = [TEXT_WIDTH * width / 100 - _CELL_MARGIN for width in block.widths]
    rows = (
        max(_height(cell, STYLES["cell"], width) for cell, width in zip(row, widths, strict=True))
        for row in block.rows
    )
    return sum(rows) + 2 * STYLES["note"].line


def _height(content: Line, style: Style, width: float) -> float:
    lengths = [0.0]
    for inline in content:
        if isinstance(inline, Break):
            lengths.append(0)
        elif not isinstance(inline, Picture):
            lengths[-1] += sum(0.62 if each.isascii() else 1 for each in inline.text) * style.size
    lines = sum(max(math.ceil(length / _POINTS / width), 1) for length in lengths)
    return style.before + lines * style.line + style.after + 0.5
