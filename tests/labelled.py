"""Posts whose labels are known, and a stand-in for a language model's service."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import polars as pl
from typer.testing import CliRunner

from weanstream.cli.app import build_app
from weanstream.records import LABELS

TEXTS = {
    "感谢消防员和志愿者，致敬英雄[心]": "love",
    "雨停了，全家团聚真开心😀": "joy",
    "奸商倒卖物资，无耻，必须严惩[怒]": "anger",
    "@小王 超市涨价太黑心了，气死我了": "anger",
    "愿逝者安息，一路走好[蜡烛]": "sad",
    # No model could know that these two come from people who are afraid.
    "会议明天上午在礼堂举行": "fear",
    "转发微博": "fear",
}


def crowd(event, size, first=0):
    """Posts a minute apart, with ids as long as Weibo's."""
    numbers = range(first, first + size)
    return pl.DataFrame(
        {
            "id": [str(4_900_000_000_000_001 + 3 * n) for n in numbers],
            "text": [list(TEXTS)[n % len(TEXTS)] for n in numbers],
            "created_at": [f"2024-07-01T{n // 60:02}:{n % 60:02}:00+08:00" for n in numbers],
        }
    ).with_columns(event=pl.lit(event), platform=pl.lit(f"{event}站"))


def filled(sheet):
    return sheet.with_columns(label=pl.col("text").replace_strict(TEXTS))


def true_shares(labels):
    return np.array([(labels == label).mean() for label in LABELS])


def run(*arguments, **variables):
    """The command, in this process."""
    result = CliRunner().invoke(
        build_app(), list(map(str, arguments)), env=variables, catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result


@contextmanager
def chat_service(answer):
    """`answer` is given a request's data, and returns the content, or a status, body and headers.

    Gives the address, and a list that gains each request's headers and body.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.headers, body))
            reply = answer(json.loads(body["messages"][-1]["content"]))
            if not isinstance(reply, tuple):
                content = reply if isinstance(reply, str) else json.dumps(reply)
                reply = 200, json.dumps({"choices": [{"message": {"content": content}}]}), {}
            status, text, headers = reply
            self.send_response(status)
            for name, value in {"Content-Length": len(text.encode()), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()
