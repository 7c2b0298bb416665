"""`weanstream network`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from weanstream.errors import SettingError
from weanstream.settings import Redis

if TYPE_CHECKING:
    import polars as pl

_SHOWN, _LISTED = 20, 5_000
_EDGE_WORDS = 1_000


def network(
    event: Annotated[str, typer.Argument(help="The event's name.")],
    redis: Redis,
    word: Annotated[str | None, typer.Option(help="Only this word, and all of its edges.")] = None,
    top: Annotated[
        int | None,
        typer.Option(
            min=1, help=f"How many words and edges.  [default: {_SHOWN}; {_LISTED} as JSON]"
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show an event's word emotions and strongest edges, from Redis.

    Edges are as of now, among the 1,000 most used words. Words are as of the last refresh.
    """
    import polars as pl

    from weanstream.network.edges import edges
    from weanstream.network.graph import Graph
    from weanstream.network.words import BASE_WORD
    from weanstream.state.redis import open_store

    store = open_store(redis)
    if store.fingerprint() is None:
        raise SettingError(f"group {redis.group} has no state in this Redis; is --group right?")
    rows, words = store.network_rows([event]), store.words([event])
    if rows.is_empty() and store.timelines([event], last=1).is_empty():
        known = ", ".join(map(repr, store.events(5))) or "none yet"
        raise SettingError(f"group {redis.group} has no event {event!r}; its busiest are {known}")

    words = words.filter(pl.col("word") != BASE_WORD).sort(
        "posts", "word", descending=[True, False]
    )
    if word is None:
        found = edges(Graph.of(rows), words=_EDGE_WORDS)
    else:
        words = words.filter(word=word)
        found = edges(Graph.of(rows.filter(pl.col("words").list.contains(word))))
        found = found.filter((pl.col("a") == word) | (pl.col("b") == word))
    top = top or (_LISTED if as_json else _SHOWN)
    (_print_json if as_json else _print_tables)(words.head(top), found.head(top))


def _print_json(words: "pl.DataFrame", edges: "pl.DataFrame") -> None:
    import polars as pl

    from weanstream.records import EMOTIONS

    emotions = pl.struct(pl.col(EMOTIONS).cast(pl.Float64).round(4))
    document = {
        "words": dict(words.select("word", emotions).rows()),
        "edges": edges.select(words=pl.concat_list("a", "b"), weights=emotions).to_dicts(),
    }
    typer.echo(json.dumps(document, ensure_ascii=False).encode())


def _print_tables(words: "pl.DataFrame", edges: "pl.DataFrame") -> None:
    from weanstream.cli.display import print_table
    from weanstream.records import EMOTIONS

    print_table(words.select("word", "posts", *EMOTIONS))
    print_table(edges.select("a", "b", *EMOTIONS).rename({"a": "edge", "b": ""}))
