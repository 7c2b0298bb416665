"""Output files that appear whole or not at all, and never in place of an input."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from weanstream.errors import SettingError, WeanstreamError
from weanstream.files.account import Account
from weanstream.files.sources import STDIN, find_sources


class Staging:
    """Hands out a hidden draft beside each output, to be renamed when the run has succeeded."""

    def __init__(self, inputs: Sequence[Path]) -> None:
        self._inputs = [source.path for source in find_sources(inputs, Account())]
        self.drafts: dict[Path, Path] = {}

    def draft(self, path: Path) -> Path:
        """Call it before the work, so that a path that cannot be written costs no wait."""
        target = path.resolve()
        if target.exists() and not target.is_file():
            raise SettingError(f"cannot write {path}: it is not an ordinary file")
        if target.exists() and any(_same_file(target, each) for each in self._inputs):
            raise SettingError(f"{path} is an input, and is never overwritten; choose another name")
        if target in self.drafts:
            raise SettingError(f"{path} is named for two outputs")
        draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.part")
        try:
            draft.touch(target.stat().st_mode & 0o777 | 0o200 if target.exists() else 0o666, False)
        except OSError as error:
            raise SettingError(f"cannot write {path}: {error.strerror}") from None
        self.drafts[target] = draft
        return draft


def _same_file(output: Path, source: Path) -> bool:
    with suppress(OSError, ValueError):
        status = os.fstat(sys.stdin.fileno()) if source == STDIN else source.stat()
        return os.path.samestat(output.stat(), status)
    return False


@contextmanager
def staged(inputs: Sequence[Path]) -> Iterator[Staging]:
    staging = Staging(inputs)
    try:
        yield staging
        for target, draft in staging.drafts.items():
            draft.replace(target)
    except OSError as error:
        place = f" to {error.filename2}" if error.filename2 else ""
        raise WeanstreamError(
            f"cannot write the results{place}: {error.strerror or error}"
        ) from None
    finally:
        for draft in staging.drafts.values():
            draft.unlink(missing_ok=True)
