"""Six-emotion analysis of Chinese microblogs, per post and per news event."""

from typing import TYPE_CHECKING, Any

from weanstream.errors import InputError, SettingError, WeanstreamError

if TYPE_CHECKING:
    from weanstream.api import Analysis, Score, analyze, score

__all__ = ["Analysis", "InputError", "Score", "SettingError", "WeanstreamError", "analyze", "score"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """The API loads polars, scipy and a dictionary, so it is imported on first use."""
        if name not in __all__:
            raise AttributeError(f"module 'weanstream' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("weanstream.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
