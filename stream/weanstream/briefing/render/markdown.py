"""A document as Markdown, in one file: its chart is a data URL at the end."""

import re
from base64 import b64encode
from urllib.parse import quote

from weanstream.briefing.render.document import Break, Document, Line, Paragraph, Picture, Text

_PREFIXES = {"title": "# ", "heading": "## ", "item": "- ", "text": "", "note": ""}
_MARKUP = re.compile(r"[\\`*_\[\]<>|#&~$!]")
_SWATCHES = {"anger": "🟧", "sad": "🟦", "fear": "🟩", "surprise": "🔹", "joy": "🟨", "love": "🟪"}
_URL_MARKS = ":/?#=&%+,;@"
_SMALL = 50


def to_markdown(document: Document) -> bytes:
    pictures: list[Picture] = []

    def line(content: Line, legend: bool = False) -> str:
        parts = []
        for inline in content:
            if isinstance(inline, Text) and inline.text == "■":
                parts.append(_SWATCHES.get(inline.colour or "", "⬜") * legend)
            elif isinstance(inline, Text):
                parts.append(_text(document, inline))
            elif isinstance(inline, Break):
                parts.append("<br>" * any(parts))
            elif inline.width > _SMALL:
                pictures.append(inline)
                parts.append(f"![{inline.alt}][chart{len(pictures)}]")
            else:
                # As source, a table of small pictures could not be read.
                parts.append(inline.alt)
        return "".join(parts).strip()

    parts = []
    for block in document.blocks:
        if isinstance(block, Paragraph):
            parts.append(_PREFIXES[block.style] + line(block.content, block.style == "note"))
            continue
        rows = [
            block.head,
            ["---"] * len(block.head),
            *(list(map(line, row)) for row in block.rows),
        ]
        kept = [at for at, head in enumerate(block.head) if head]
        parts.append("\n".join(f"| {' | '.join(row[at] for at in kept)} |" for row in rows))
    parts += [
        f"[chart{at}]: data:image/png;base64,{b64encode(picture.png).decode()}"
        for at, picture in enumerate(pictures, 1)
    ]
    return ("\n\n".join(parts) + "\n").encode()


def _text(document: Document, inline: Text) -> str:
    text = _MARKUP.sub(r"\\\g<0>", inline.text)
    if url := document.link(inline):
        text = f"[{text}]({quote(url, _URL_MARKS)})"
    # Emphasis that ends in punctuation closes only before a space.
    if inline.bold and (bare := text.rstrip()):
        return f"**{bare}**" + " " * (text != bare or not bare[-1].isalnum())
    return text
