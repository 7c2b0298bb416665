"""How soon a store makes work due. Both stores follow these, in milliseconds."""

PUBLISH_DELAY = 250
"""A changed window waits this long, so that a busy one is not published for every batch."""

REFRESH_SOONEST = 1_000
REFRESH_LATEST = 30_000
REFRESH_GROWTH = 0.05
"""A network that has grown or shrunk by this much is refreshed soonest; by less, later in step."""

EXTEND_FROM = 1_000
EXTEND_BY = 0.2
"""A network of at least so many rows is extended, not solved again, until it has grown by this
much. It is solved whole as well when its window slides, and when posts have stopped coming.
"""

MAX_FACETS = 64
"""Platforms and categories kept apart for an event. Further ones are added up as `_other`."""

MAX_REFRESHES = 500
"""Events in one lease."""

SWEEP_POSTPONED = 1_000
"""A window that is due to expire but has not been published is looked at again this much later."""
