"""Which language model to ask, if any. `--help` imports this file, so it imports nothing slow."""

import os
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from weanstream.errors import SettingError
from weanstream.settings import setting

if TYPE_CHECKING:
    from weanstream.labelling.chat import Chat

KEY_VARIABLE = "WEANSTREAM_LLM_KEY"
"""There is no flag for it, since other users of a machine can read a command line."""


@dataclass(frozen=True)
class Service:
    llm: str | None = setting(
        None,
        "Send posts to this OpenAI-compatible service, such as http://localhost:11434/v1. "
        f"Its key is read from {KEY_VARIABLE}.",
    )
    llm_model: str | None = setting(None, "The model to ask there.")
    llm_requests: int = setting(200, "Stop after so many requests to it, retries included.")

    def __post_init__(self) -> None:
        if self.llm_requests < 1:
            raise SettingError("--llm-requests must be at least 1")
        if self.llm is None:
            return
        if not self.llm_model:
            raise SettingError("--llm needs --llm-model, the name that the service has for it")
        try:
            url = urlsplit(self.llm)
            valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            valid = False
        if not valid or not self.llm.isprintable():
            raise SettingError("--llm must be an address such as https://api.deepseek.com/v1")
        if "@" in url.netloc or url.query:
            raise SettingError(f"--llm must hold no password or query; set {KEY_VARIABLE}")

    def connect(self) -> "Chat | None":
        """It sends nothing yet."""
        if not (self.llm and self.llm_model):
            return None
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch("[!-~]*", key):
            raise SettingError(f"{KEY_VARIABLE} must be ASCII, with no spaces")
        try:
            from weanstream.labelling.chat import Chat
        except ModuleNotFoundError:
            raise SettingError("--llm needs an extra: pip install 'weanstream[llm]'") from None
        return Chat(self.llm, self.llm_model, key, self.llm_requests)
