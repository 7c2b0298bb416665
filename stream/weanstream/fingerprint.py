"""What a group's stored totals mean. Totals of two fingerprints must never be added together."""

from dataclasses import asdict, dataclass, field, replace
from typing import Self

import msgspec

from weanstream.errors import StateError
from weanstream.settings import Duration, MethodName, format_duration

FORMAT = 2
_BUNDLED_IN_FORMAT_1 = "0c019e5a"


@dataclass(frozen=True)
class Fingerprint:
    window: Duration
    network_window: Duration
    method: MethodName
    model: str
    input_topic: str
    bundled: str = field(default="", compare=False)
    """The classifier's part of `model`, if it came with the release."""
    format: int = field(default=FORMAT, compare=False)
    migrating: bool = field(default=False, compare=False)

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, stored: bytes) -> Self:
        try:
            found = msgspec.json.decode(stored, type=dict[str, object]).get("format")
            if found not in (1, FORMAT):
                raise StateError(
                    f"this group's state has format {found}, and this release reads {FORMAT}; "
                    "upgrade weanstream, or start a new --group"
                )
            decoded = msgspec.json.decode(stored, type=cls)
        except msgspec.DecodeError as error:
            raise StateError(f"this group's stored fingerprint is damaged: {error}") from error
        if found == 1 and _BUNDLED_IN_FORMAT_1 in decoded.model:
            return replace(decoded, bundled=_BUNDLED_IN_FORMAT_1)
        return decoded

    @property
    def current(self) -> bool:
        """False until a worker has migrated the state."""
        return self.format == FORMAT and not self.migrating

    def follows(self, model: str, bundled: str) -> bool:
        """Whether that model is this one, or differs only in the release that bundled it."""
        both_bundled = bool(self.bundled and bundled)
        return self.model == (model.replace(bundled, self.bundled) if both_bundled else model)

    def require_compatible(self, stored: "Fingerprint", switch_model: bool = False) -> None:
        """For a worker that is starting, which may bring another model to the same totals."""
        if switch_model or self.follows(stored.model, stored.bundled):
            stored = replace(stored, model=self.model)
        self.require_same(stored)

    def require_same(self, stored: "Fingerprint") -> None:
        if self == stored:
            return
        ours, theirs = self._shown(), stored._shown()
        conflicts = [
            f"{name.replace('_', '-')} {theirs[name]} (this run has {ours[name]})"
            for name in ("window", "network_window", "method", "model", "input_topic")
            if ours[name] != theirs[name]
        ]
        switch = ", pass --switch-model" if replace(stored, model=self.model) == self else ""
        raise StateError(
            f"this group's state was built with {', '.join(conflicts)}; "
            f"use the same settings{switch}, or start a new --group"
        )

    def _shown(self) -> dict[str, object]:
        return asdict(self) | {
            "window": format_duration(self.window),
            "network_window": format_duration(self.network_window),
        }
