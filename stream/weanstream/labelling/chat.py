"""Questions to an OpenAI-compatible service, within a budget of requests."""

import re
from contextlib import suppress
from typing import Any

import msgspec
import openai

from weanstream.errors import WeanstreamError
from weanstream.files.account import printable
from weanstream.labelling.service import KEY_VARIABLE

_RETRIES = 6
"""After a 429, a 5xx or a lost connection. The client backs off, and obeys Retry-After."""
_SECONDS = 300
"""A local model on a CPU is slow."""
_REFUSALS = 8
"""A service refuses a post that its filter dislikes as it does a wrong model: with a 400."""
_OBJECT = re.compile(r"\{.*\}", re.DOTALL)


class ServiceError(WeanstreamError):
    pass


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Completion(msgspec.Struct):
    choices: list[_Choice]


class Chat:
    def __init__(self, url: str, model: str, key: str, budget: int) -> None:
        self.url, self.model, self.budget, self.requests = url, model, budget, 0
        self._key, self._refusals, self._answered = key, 0, False
        # Or the client would send this service the OpenAI account that the environment names.
        unsent = dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit)
        self._headers = unsent if key else {**unsent, "Authorization": openai.omit}
        self._client = openai.OpenAI(
            base_url=url,
            api_key=key or "none",
            timeout=_SECONDS,
            # Posts go to the address that the user was told, and to no other.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, event_hooks={"request": [self._count]}
            ),
        )

    def _count(self, request: object) -> None:
        self.requests += 1

    @property
    def spent(self) -> bool:
        return self.requests >= self.budget

    def notice(self, what: str) -> str:
        return f"Sending {what} to {self.model} at {self.url}, in at most {self.budget:,} requests."

    def ask(self, instructions: str, data: object) -> dict[str, Any]:
        """The JSON object in the answer; empty if there is none, or the question was refused.

        `data` goes as JSON in a message of its own, so that no post can pass for an instruction.
        """
        retries = min(_RETRIES, self.budget - self.requests - 1)
        completions = self._client.with_options(max_retries=retries).chat.completions
        try:
            reply = completions.with_raw_response.create(
                model=self.model,
                messages=[
                    {"role": "system", "content": instructions},
                    {"role": "user", "content": msgspec.json.encode(data).decode()},
                ],
                temperature=0,
                extra_headers=self._headers,
            )
            choices = msgspec.json.decode(reply.content, type=_Completion).choices
        except openai.BadRequestError as error:
            self._refusals += 1
            if self._refusals < _REFUSALS or self._answered:
                return {}
            raise self._failure(error) from None
        except (openai.APIError, msgspec.DecodeError) as error:
            raise self._failure(error) from None
        self._answered = True
        return _object_in(choices[0].message.content or "") if choices else {}

    def _failure(self, error: Exception) -> ServiceError:
        if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
            # Its words are left out, since services quote part of the key.
            reason = f"refused the key (HTTP {error.status_code}); is {KEY_VARIABLE} right?"
        elif isinstance(error, openai.APIStatusError):
            said = error.response.text.replace(self._key, "…") if self._key else error.response.text
            reason = f"answered HTTP {error.status_code}: {printable(said, 200)}"
        elif isinstance(error, openai.APIConnectionError):
            reason = "did not answer"
        else:
            reason = "did not answer as a chat service; should the address end in /v1?"
        return ServiceError(f"{self.url} {reason}")


def _object_in(answer: str) -> dict[str, Any]:
    """
    >>> _object_in('<think>{"1": "joy"}?</think> Here: ```json {"1": "sad"} ```')
    {'1': 'sad'}
    """
    if found := _OBJECT.search(answer.rpartition("</think>")[2]):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(found[0], type=dict[str, Any])
    return {}
