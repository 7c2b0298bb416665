"""`weanstream demo`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from weanstream.errors import SettingError
from weanstream.settings import Scoring, Windows
from weanstream.web.access import Access

if TYPE_CHECKING:
    from weanstream.pipeline.engine import Engine


def demo(
    access: Access,
    scoring: Scoring,
    serve: Annotated[
        bool, typer.Option("--serve", help="Serve the page, even with no terminal.")
    ] = False,
    records: Annotated[
        bool, typer.Option("--records", help="Print the records as JSON Lines, and exit.")
    ] = False,
    posts: Annotated[
        bool,
        typer.Option("--posts", help="Print the input, dated up to now, for `weanstream feed -`."),
    ] = False,
    speed: Annotated[
        int, typer.Option(min=1, max=3_600, help="Seconds of the story for each real one.")
    ] = 30,
) -> None:
    """Replay an invented rainstorm and its side events, with no Kafka or Redis.

    On a terminal it serves the live page. Into a pipe or a file it prints the records.
    """
    if serve + records + posts > 1:
        raise SettingError("choose one of --serve, --records and --posts")
    if posts:
        _print_posts()
        return

    from weanstream.methods.model import Model
    from weanstream.pipeline.engine import Engine

    engine = Engine(Model.load(scoring), Windows())
    if serve or (sys.stdout.isatty() and not records):
        _serve(engine, access, speed)
    else:
        _print_records(engine)


def _print_posts() -> None:
    import time

    from weanstream.posts.encode import encode_messages
    from weanstream.web.demo.story import story_posts

    messages = encode_messages(story_posts(end=int(time.time()) * 1000))
    sys.stdout.buffer.writelines(message + b"\n" for message in messages)


def _print_records(engine: "Engine") -> None:
    from weanstream.files.outputs import write_records
    from weanstream.runtime.replay import replay
    from weanstream.web.demo.story import story_posts

    for step in replay(engine, story_posts()):
        write_records(sys.stdout.buffer, engine, step)
    typer.echo("These posts are invented. `weanstream demo --serve` shows them live.", err=True)


def _serve(engine: "Engine", access: Access, speed: int) -> None:
    from threading import Event, Thread

    from weanstream.web.app import build_app
    from weanstream.web.demo.live import OPENING, LiveStory
    from weanstream.web.server import PageServer

    server, story, stop = PageServer(access), LiveStory(engine), Event()
    story.advance(OPENING)
    player = Thread(target=story.play, args=(speed, stop))
    player.start()
    try:
        typer.echo(f"Replaying an invented event at {server.url} (Ctrl-C stops it)", err=True)
        server.run(build_app(story.views, access))
    finally:
        stop.set()
        player.join()
