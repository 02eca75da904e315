"""Reads a model provider's refusal: whether every case would meet it, who is to blame, and what to do."""

import re
from typing import Any, NamedTuple, Self

import aiohttp
import msgspec

from callsheet.model.errors import OutageError, UnreachableError
from callsheet.support import http

# Providers share no codes, so their words count too. These start a message, so a quoted prompt cannot match.
_NO_MODEL_WORDS = re.compile(
    r"(the )?model\S* (\S+ )?(is |was )?(not found|does not exist)|model: \S+$"
    r"|\S+ is not a valid model|(\S+: )?invalid model\b",
    re.IGNORECASE,
)
_BAD_KEY_WORDS = re.compile(r"api key (not valid|expired)|(incorrect|invalid) api key", re.IGNORECASE)
_NO_CREDIT_WORDS = re.compile(r"your credit balance is too low", re.IGNORECASE)
_NO_MODEL_CODES = {"model_not_found", "model_decommissioned", "DeploymentNotFound"}
_FILTER_CODES = {"content_filter", "content_policy_violation"}
_BAD_OPTION_CODES = {"unsupported_value", "unsupported_parameter", "unknown_parameter"}


class Refusal(NamedTuple):
    """A response with an unwanted status. `details` is the error object in its body, or else empty."""

    response: aiohttp.ClientResponse
    body: bytes
    details: dict[str, Any]

    @classmethod
    async def read(cls, response: aiohttp.ClientResponse) -> Self:
        body = await http.read_body(response)
        return cls(response, body, _error_object(body))

    def field(self, name: str) -> str:
        value = self.details.get(name)
        return value if isinstance(value, str) else ""

    @property
    def is_out_of_credit(self) -> bool:
        is_said = self.field("code") == "insufficient_quota" or _NO_CREDIT_WORDS.match(self.field("message"))
        return self.response.status == 402 or bool(is_said)

    def outage(self, *, credentials: str | None = None, model_hint: str | None = None) -> OutageError:
        """An UnreachableError if every case would meet it. `credentials` names where the key comes from."""
        error = http.error_for_status(self.response, self.body, credentials=credentials)
        code, said = self.field("code"), self.field("message")
        if isinstance(error, UnreachableError) or not 400 <= self.response.status < 500:
            return error
        if self.is_out_of_credit:
            return UnreachableError(error.message, rule="refused", hint="check the account's credit")
        if code == "invalid_api_key" or _BAD_KEY_WORDS.match(said):
            return UnreachableError(
                error.message, rule="refused", hint=credentials and f"check {credentials}"
            )
        if code in _NO_MODEL_CODES or _NO_MODEL_WORDS.match(said):
            hint = model_hint or "name a model that this server has, with --model or the target's `model`"
            return UnreachableError(error.message, rule="http-status", hint=hint)
        if code in _FILTER_CODES:
            hint = "the provider's content filter stopped the prompt before the model saw it"
            return OutageError(error.message, rule="prompt-filtered", hint=hint)
        if code in _BAD_OPTION_CODES and (option := self.field("param")):
            error.hint = f"this model refuses `{option}` as it was sent: check the target's `options`"
        return error


def _error_object(body: bytes) -> dict[str, Any]:
    """Gemini wraps its error in a list, vLLM sends it flat, and xAI sends only its words."""
    try:
        document = msgspec.json.decode(body)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return {}
    if isinstance(document, list) and document:
        document = document[0]
    error = document.get("error", document) if isinstance(document, dict) else {}
    return error if isinstance(error, dict) else {"message": error}
