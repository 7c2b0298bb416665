"""What a group's stored totals mean. Totals of two layouts must never be added together."""

from dataclasses import asdict, dataclass, replace
from typing import Self

import msgspec

from weanstream.errors import StateError
from weanstream.settings import Duration, MethodName, format_duration

FORMAT = 1


@dataclass(frozen=True)
class Fingerprint:
    window: Duration
    network_window: Duration
    method: MethodName
    model: str
    input_topic: str
    format: int = FORMAT

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, stored: bytes) -> Self:
        try:
            found = msgspec.json.decode(stored, type=dict[str, object]).get("format")
            if found != FORMAT:
                raise StateError(
                    f"this group's state has format {found}, and this release reads {FORMAT}; "
                    "upgrade weanstream, or start a new --group"
                )
            return msgspec.json.decode(stored, type=cls)
        except msgspec.DecodeError as error:
            raise StateError(f"this group's stored layout is damaged: {error}") from error

    def differs_in_model_alone(self, stored: "Fingerprint") -> bool:
        """Then its totals mean the same as ours, though another model estimated them."""
        return stored.model != self.model and replace(stored, model=self.model) == self

    def require_same(self, stored: "Fingerprint") -> None:
        ours, theirs = self._shown(), stored._shown()
        conflicts = [
            f"{name.replace('_', '-')} {theirs[name]} (this run has {ours[name]})"
            for name in ours
            if ours[name] != theirs[name]
        ]
        if conflicts:
            switch = ", pass --switch-model" if self.differs_in_model_alone(stored) else ""
            raise StateError(
                f"this group's state was built with {', '.join(conflicts)}; "
                f"use the same settings{switch}, or start a new --group"
            )

    def _shown(self) -> dict[str, object]:
        return asdict(self) | {
            "window": format_duration(self.window),
            "network_window": format_duration(self.network_window),
        }
