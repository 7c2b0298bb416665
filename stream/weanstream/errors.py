"""The failures that a user can act on. Each message is one line and holds no secret."""


class WeanstreamError(Exception):
    """Shown to the user as it is, with no traceback."""


class SettingError(WeanstreamError):
    """A flag, variable or configuration entry is wrong."""


class InputError(WeanstreamError):
    """A file or model cannot be read, or can be read in more than one way."""


class StateError(WeanstreamError):
    """What a group has stored conflicts with this run, or is damaged."""


class UnavailableError(WeanstreamError):
    """A server cannot do the work now. The same call may succeed later."""

    def __init__(self, server: str, detail: str) -> None:
        super().__init__(f"{server} is unavailable: {detail}")
        self.server = server
