"""The stories that a group has learned, as its workers and its page read them."""

from functools import cached_property

from weanstream.ports import StateView
from weanstream.stories.catalog import Catalog
from weanstream.stories.match import Matcher

CATALOG = "stories"


class Version:
    def __init__(self, number: int, catalog: Catalog) -> None:
        self.number, self.catalog = number, catalog

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher.of(self.catalog.stories)


class StoredCatalog:
    """Reads the document again only when it has changed. Threads may share one."""

    def __init__(self, store: StateView) -> None:
        self._store = store
        self._held = Version(0, Catalog())

    def current(self) -> Version:
        held = self._held
        if self._store.document_versions([CATALOG]).get(CATALOG, 0) != held.number:
            number, stored = self._store.document(CATALOG)
            held = self._held = Version(number, Catalog.decode(stored))
        return held
