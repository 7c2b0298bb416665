"""A document as one HTML file, with its lists of posts. It runs no script and loads nothing."""

from base64 import b64encode
from html import escape
from pathlib import Path

from weanstream.briefing.render.document import (
    COLOURS,
    Block,
    Break,
    Document,
    Inline,
    Line,
    Paragraph,
    Picture,
    Post,
)
from weanstream.briefing.render.writer import phrase

_TAGS = {"title": "h1", "heading": "h2"}
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def to_html(document: Document) -> bytes:
    language = document.language
    close = phrase("close", language)
    posts = [_post(post, language) for post in document.posts]
    lists = (
        f'<aside id="p{at}"><section><header><h2>{escape(found.title)}</h2>'
        f'<span class="note">{escape(found.note)}</span>'
        f'<a href="#closed">{close}</a>'
        f"</header><ol>{''.join(posts[place] for place in found.posts)}</ol></section></aside>"
        for at, found in enumerate(document.lists)
    )
    style = Path(__file__).with_name("briefing.css").read_text("utf-8")
    style += "".join(f".{name} {{ color: {colour}; }}\n" for name, colour in COLOURS.items())
    lines = [
        f'<!doctype html><html lang="{language}"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{escape(document.title)}</title><style>{style}</style><main>",
        *map(_block, document.blocks),
        "</main>",
        *lists,
        "</html>\n",
    ]
    return "\n".join(lines).encode()


def _block(block: Block) -> str:
    if isinstance(block, Paragraph):
        tag = _TAGS.get(block.style, "p")
        return f'<{tag} class="{block.style}">{_line(block.content)}</{tag}>'
    columns = zip(block.head, block.widths, strict=True)
    head = "".join(f'<th style="width:{width}%">{escape(text)}</th>' for text, width in columns)
    rows = ("".join(f"<td>{_line(cell)}</td>" for cell in row) for row in block.rows)
    return (
        f"<table><thead><tr>{head}</tr></thead>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
    )


def _line(content: Line) -> str:
    return "".join(map(_inline, content))


def _inline(inline: Inline) -> str:
    if isinstance(inline, Break):
        return "<br>"
    if isinstance(inline, Picture):
        source = f"data:image/png;base64,{b64encode(inline.png).decode()}"
        alt = escape(inline.alt)
        return f'<img src="{source}" alt="{alt}" title="{alt}" style="width:{inline.width}mm">'
    text = f"<b>{escape(inline.text)}</b>" if inline.bold else escape(inline.text)
    if inline.opens is not None:
        return f'<a href="#p{inline.opens}">{text}</a>'
    return f'<span class="{inline.colour}">{text}</span>' if inline.colour else text


def _post(post: Post, language: str) -> str:
    link = (
        post.url
        and f' <a href="{escape(post.url)}" rel="noreferrer">{phrase("link", language)}</a>'
    )
    byline = escape(post.byline) + (link or "")
    return f'<li><p>{escape(post.text)}</p><span class="note">{byline}</span></li>'
