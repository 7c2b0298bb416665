"""The page and its data as one HTML file that needs no server and loads nothing."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path

import msgspec

_STATIC = Path(__file__).with_name("static")
_STYLES = ("theme.css", "layout.css", "views.css", "briefing.css", "labels.css")


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def _module(path: Path) -> str:
    """A `data:` module has no folder to import from, so its imports go by the import map."""
    source = path.read_bytes()
    if path.parent == _STATIC:
        source = source.replace(b'"./', b'"page/')
    return _data_url("text/javascript;charset=utf-8", source)


def bundle(data: object) -> str:
    # JSON can hold `<` only inside a string, where the escape means the same and ends no element.
    payload = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    # The data cannot contain its own hash, so no post can guess the nonce.
    nonce = sha256(payload.encode()).hexdigest()
    imports = {
        f"page/{path.relative_to(_STATIC).as_posix()}": _module(path)
        for path in sorted(_STATIC.rglob("*.js"))
    }
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    styles = "".join((_STATIC / name).read_text("utf-8") for name in _STYLES)
    icon = _data_url("image/svg+xml", (_STATIC / "icon.svg").read_bytes())
    assets = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        f'<link rel="icon" href="{icon}">',
        f'<style nonce="{nonce}">{styles}</style>',
        f'<script type="application/json" id="report">{payload}</script>',
        f'<script type="importmap" nonce="{nonce}">',
        msgspec.json.encode({"imports": imports}).decode(),
        f'</script><script type="module" nonce="{nonce}">import "page/main.js"</script>',
    )
    before, _, after = (_STATIC / "index.html").read_text("utf-8").split("<!-- assets -->")
    return before + "\n".join(assets) + after
