"""Replies that were written before the post that names their event."""

import polars as pl

from weanstream.pipeline.stories import UNNAMED
from weanstream.pipeline.threads import link_threads
from weanstream.records import POSTS

_MOST = 50_000
_LINKS = pl.col("parent_id", "root_id")


class Orphans:
    def __init__(self) -> None:
        self._replies = POSTS.to_frame()
        """The latest that name no event."""

    def reunited(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The POSTS, and once more each earlier reply that one of them gives an event."""
        named = posts.filter(~UNNAMED) if len(self._replies) else posts.clear()
        if self._replies.select(
            pl.any_horizontal(_LINKS.is_in(named["id"].implode())).any()
        ).item():
            both = pl.concat([named, self._replies]).unique("id", keep="first", maintain_order=True)
            linked = link_threads(both).join(named, "id", "anti")
            posts, self._replies = (
                pl.concat([posts, linked.filter(~UNNAMED)]),
                linked.filter(UNNAMED),
            )
        new = posts.filter(UNNAMED & pl.any_horizontal(_LINKS.is_not_null())).tail(_MOST)
        if len(new):
            # Through bytes, or they would keep alive the text of every post that came with them.
            own = pl.read_ipc_stream(new.write_ipc_stream(None).getvalue())
            self._replies = pl.concat([self._replies, own]).tail(_MOST).rechunk()
        return posts
