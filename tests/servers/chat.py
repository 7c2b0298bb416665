"""A local webhook and the three chat robots, each of which checks what its service checks."""

import base64
import hashlib
import hmac
import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN, SECRET = "t0ken-in-the-url", "SECs3cret-for-signing"
_HOUR = 3600


@dataclass
class Received:
    headers: Message
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def text(self):
        body = self.body
        return body["content"]["text"] if "msg_type" in body else body["text"]["content"]


def _signature(key, message):
    digest = hmac.new(key.encode(), message.encode(), hashlib.sha256).digest()
    return base64.b64encode(digest).decode()


def _dingtalk(query, request, clock):
    stamp = query.get("timestamp", "0")
    if query.get("access_token") != TOKEN:
        return 300005
    if query.get("sign") != _signature(SECRET, f"{stamp}\n{SECRET}"):
        return 310000
    if abs(int(stamp) / 1000 - clock) > _HOUR:
        return 310000
    return 460101 if len(request.raw) > 20_000 else 0


def _wecom(query, request, clock):
    if query.get("key") != TOKEN:
        return 93000
    return 40058 if len(request.text.encode()) > 2048 else 0


def _feishu(query, request, clock):
    stamp = request.body.get("timestamp", "0")
    if request.body.get("sign") != _signature(f"{stamp}\n{SECRET}", ""):
        return 19021
    if abs(int(stamp) - clock) > _HOUR:
        return 19021
    return 9499 if len(request.raw) > 20_000 else 0


_ROBOTS = {
    "dingtalk": (_dingtalk, "errcode", "errmsg"),
    "wecom": (_wecom, "errcode", "errmsg"),
    "feishu": (_feishu, "code", "msg"),
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        chat = self.server
        request = Received(self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        url = urlsplit(self.path)
        status, reply, code = 200, b"ok", 0
        if robot := _ROBOTS.get(url.path.split("/")[1]):
            check, code_key, text_key = robot
            query = {key: values[0] for key, values in parse_qs(url.query).items()}
            code = check(query, request, chat.clock())
            reply = json.dumps({code_key: code, text_key: f"about {self.path}"}).encode()
        chat.answering.wait()
        if chat.answer:
            status, reply = chat.answer
        elif not code:
            chat.received.append(request)
        self.send_response(status)
        self.send_header("Location", "/moved")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    """Set `answer` to a status and body to force a reply; clear `answering` to make it hang."""

    def __init__(self, clock):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.clock, self.answer, self.received = clock, None, []
        self.answering = threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def table(self, kind):
        """A [[receiver]] table that reaches this server."""
        address = f"127.0.0.1:{self.server_port}"
        url = {
            "dingtalk": f"http://{address}/dingtalk?access_token={TOKEN}",
            "wecom": f"http://{address}/wecom?key={TOKEN}",
            "apprise": f"json://{address}/apprise/{TOKEN}",
        }.get(kind, f"http://{address}/{kind}/{TOKEN}")
        signs = {} if kind in ("wecom", "apprise") else {"secret": SECRET}
        return {"name": kind, "kind": kind, "url": url, **signs}
