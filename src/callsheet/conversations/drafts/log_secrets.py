"""Finds and masks the secrets in a logged conversation, which no setting of ours has named."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from callsheet.conversations.drafts.logged import Logged, LoggedCall, LoggedTurn
from callsheet.support.secret_sources import sounds_secret
from callsheet.support.secrets import MASK, register, scrubbed

# In each, the group is the secret.
_WRITTEN_SECRETS = [
    re.compile(each)
    for each in (
        r"\b((?:[sr]k[-_]|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|hf_|gsk_|whsec_|AIza|AKIA)"
        r"(?=[\w-]{0,200}[0-9A-Z])[\w-]{16,})",
        r"(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
        r"\b(?i:bearer|authorization: basic) +((?=\S{0,200}[0-9=])[\w.~+/=-]{8,})",
        r"://[^\s/:@]{0,200}:([^\s/@]{1,200})@",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s*([^-]+)",
        r"(?<![A-Za-z])(?i:pass(?:word|code|phrase)|pin(?: code| number)?|cvv|secret|token|api[ _-]?key)"
        r"""["']?(?: is:?| ?[:=]) ?["']?((?=[^\s"'&,]{0,200}\d)[^\s"'&,]{2,200}[^\s"'&,.;)?])""",
    )
]
_CARD = re.compile(r"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d){11,12}(?![\w-])")
# Under these names, a tool more often has a key of a table, a coin or a boarding pass.
_ALSO_ORDINARY = re.compile(r"(?i)keys?|token|pass|pat|sig|signature|(?!api|access|secret|private)\w+_key")
_WORD_START = re.compile(r"[_ -]|(?<=[a-z])(?=[A-Z])")
_SHORTEST = 3


def register_secrets(logged: Logged) -> None:
    """Those that can be no ordinary word or number are then masked in every conversation."""
    for secret in filter(_looks_like_a_key, _secrets_of(logged)):
        register(secret)


def without_secrets(logged: Logged) -> Logged:
    """An argument that holds a secret becomes `MASK` as a whole, which a draft reads as "any value"."""
    found = sorted(_secrets_of(logged), key=len, reverse=True)
    pattern = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, found)) or '(?!)'})(?![A-Za-z0-9])")

    def masked(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: masked(item) for name, item in value.items()}
        if isinstance(value, list):
            return [masked(item) for item in value]
        if isinstance(value, str):
            return pattern.sub(MASK, scrubbed(value))
        return MASK if type(value) is int and str(value) in found else value

    def masked_call(call: LoggedCall) -> LoggedCall:
        arguments = masked(call.arguments)
        if isinstance(arguments, dict):
            arguments = {
                name: each if each == call.arguments[name] else MASK for name, each in arguments.items()
            }
        return replace(call, arguments=arguments, result=masked(call.result))

    turns = [
        LoggedTurn(masked(turn.utterance), [masked_call(each) for each in turn.calls], masked(turn.reply))
        for turn in logged.turns
    ]
    return replace(logged, turns=turns, greeting=masked(logged.greeting), system=masked(logged.system))


def _secrets_of(logged: Logged) -> set[str]:
    values: list[Any] = [logged.system, logged.greeting]
    for turn in logged.turns:
        values += [turn.utterance, turn.reply, *([each.arguments, each.result] for each in turn.calls)]
    # In a schema, a name says nothing about the text beneath it.
    in_tools = filter(_looks_like_a_key, _secrets_in(logged.tools))
    return {each for each in (*_secrets_in(values), *in_tools) if len(each) >= _SHORTEST and each != MASK}


def _secrets_in(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _secrets_in(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _secrets_in(item, name)
    elif type(value) in (str, int):
        text = str(value).strip()
        if name and _is_named_secret(name, text):
            yield text
        for pattern in _WRITTEN_SECRETS:
            yield from (each.strip() for each in pattern.findall(text))
        yield from filter(_passes_luhn, _CARD.findall(text))


def _is_named_secret(name: str, text: str) -> bool:
    if not sounds_secret(name):
        return name.lower() in ("cvv", "cvc", "otp")
    if _ALSO_ORDINARY.fullmatch(name):
        return _looks_like_a_key(text)
    # The last word says what a value is, so `auth_status: verified` stays.
    return sounds_secret(_WORD_START.split(name)[-1]) or not text.replace("_", "").replace(" ", "").isalpha()


def _looks_like_a_key(text: str) -> bool:
    return (
        len(text) >= 12 and bool(re.search(r"\d", text) and re.search("[A-Za-z]", text)) and " " not in text
    )


def _passes_luhn(number: str) -> bool:
    digits = [int(each) for each in reversed(number) if each.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0
