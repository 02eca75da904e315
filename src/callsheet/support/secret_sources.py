"""Tells secrets from ordinary values by where they are written, and registers them.

A name such as `api_key` makes its value a secret, and one such as `model` makes it ordinary. Under any
other name the place decides: every cookie is a secret, while an option has to look like a key.
"""

import base64
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any, TypeAlias
from urllib.parse import unquote, unquote_plus

import msgspec

from callsheet.support import secrets

_Guess: TypeAlias = Callable[[str], bool]  # Whether a value is a secret, where its name does not say.

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_WORD = re.compile(
    r"\w*(token|secrets?|password|passwd|passphrase|passcode|cookies?|credentials?|signature|jwt)"
    r"|(\w*api|access|app|auth|license|master|private|secret|subscription)?keys?"
    r"|o?auth|authorization|authentication|bearer|pass|pwd|pat|pin|sig"
)
_NOT_A_CREDENTIAL = re.compile(r"\b(max|stop|eos|bos|pad|cache|sort|idempotency|public) (key|token)$")
_ORDINARY_WORD = re.compile(
    r"model|deployment|engine|voice|agent|version|sha|commit|host|hostname|port|domain|origin|region|zone"
    r"|user|username|login|email|name|title|lang|language|locale|timezone|tz|theme|accept|encoding|control"
    r"|type|format|method|mode|scheme|scope|length|limit|timeout|ttl|file|path|dir|folder|sock|beta"
    r"|charset|boundary|url|uri|endpoint|address"
)
_SCHEME = re.compile(r"(?i:basic|bearer|token|bot|key|api-?key) +")
_PLACEHOLDER = re.compile(r"\{[A-Za-z_][\w.-]*\}")
_URL = re.compile(r"\b[A-Za-z][\w+.-]{0,30}://")
_WEB_URL = re.compile(r"(?i:\b(?:http|ws)s?://)")
# The second branch is for a password whose `/`, `?`, `#` or space was not escaped.
_USER_INFO = re.compile(r"://([^/?#\s]*|[^/?#\s:@\[]*:(?!\d+[/?#\s])[^@]{0,200})@")
_PARAMETER = re.compile(r"[?&#]([^?&#=\s]+)=([^&#\s]*)")
_PAIR = re.compile(r"""(?<![\w.-])([\w.-]+)=("[^"]*"|[^\s;,&]+)""")
_HOST = re.compile(r"(localhost|[\d.]{7,15})(:\d+)?|[\w.-]+:\d{2,5}")
_CHANGE_OF_CLASS = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")


def sounds_secret(name: str) -> bool:
    """Whether a header, a parameter, a setting or a variable of this name holds a credential."""
    return _has_secret_word(name) and not _sounds_ordinary(name)


def _has_secret_word(name: str) -> bool:
    return any(map(_SECRET_WORD.fullmatch, _words(name)))


def _sounds_ordinary(name: str) -> bool:
    """The last word says what a value is: `AUTH_HOST` is a host."""
    words = _words(name) or [""]
    if words[-1] == "id":
        return not (_has_secret_word(name) or "session" in words)
    return bool(_ORDINARY_WORD.fullmatch(words[-1]) or _NOT_A_CREDENTIAL.search(" ".join(words)))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _never(value: str) -> bool:
    return False


def _always(value: str) -> bool:
    return True


def _looks_generated(value: str) -> bool:
    """Like a key, and unlike `Qwen3-30B-A3B-Instruct`: letters and digits that are well mixed."""
    if len(value) < 16 or not _mixes_letters_and_digits(value) or value.startswith(("/", "~", "./")):
        return False
    has_long_run = any(map(_mixes_letters_and_digits, re.findall(r"[A-Za-z0-9]{20,}", value)))
    return has_long_run or len(_CHANGE_OF_CLASS.findall(value)) >= max(4, len(value) / 5)


def _mixes_letters_and_digits(value: str) -> bool:
    return len(value) >= 8 and all(re.search(each, value) for each in (r"\A\S+\Z", "[0-9]", "[A-Za-z]"))


def hide_in_settings(value: Any, name: str = "") -> None:
    """Register the secrets in a table of settings, at any depth: addresses, headers, cookies and options."""
    _hide(name, value, _looks_generated)


def hide_named(values: Any) -> None:
    """Register only what its name calls a secret, for data that is full of ids, such as a case's context."""
    _hide("", values, _never)


def hide_in_headers(headers: Mapping[str, str]) -> None:
    _hide("headers", headers, _looks_generated)


def hide_in_environment(variables: Mapping[str, str]) -> None:
    """Most of these are other programs', so a plain word, such as `postgres`, is left to be read."""
    hide_named({name: value for name, value in variables.items() if name != "PWD" and not _is_word(value)})


def hide_in_inherited(variables: Mapping[str, str]) -> None:
    """For a command that we start, which may print them. Even a plain word is hidden, as in `DB_PASS`."""
    hide_in_environment(variables)
    for name, value in variables.items():
        last_word = "".join(_words(name)[-1:])
        if name != "PWD" and (_SECRET_WORD.fullmatch(last_word) or last_word.endswith("key")):
            secrets.register(value)
        elif "://" in value:
            hide_credentials_in(value)


def hide_in_dotenv(variables: Mapping[str, str]) -> None:
    """A key that is a plain word, such as `ollama`, is a placeholder until something sends it."""
    for name, value in variables.items():
        if not (_is_word(value) and _words(name)[-1:] == ["key"]):
            _hide(name, value, _looks_generated)
            _hide_in_path(value)


def _is_word(value: str) -> bool:
    return re.fullmatch(r"[A-Za-z][a-z]{0,11}", value) is not None


def hide_substituted(variable: str, value: str, *, key: str, filled: str) -> None:
    """`${variable}` put `value` into the setting `key`, which then reads `filled`."""
    if sounds_secret(variable):
        secrets.register(value)
    elif _URL.match(value):
        _hide_in_path(value)
    elif not (_sounds_ordinary(variable) or _HOST.fullmatch(value)):
        # Before the path of a URL, its place says whether it is a password, or a user, host or port.
        hosts = re.findall(r"://[^/?#\s]*", filled)
        if not (any(value in each for each in hosts) if hosts else _sounds_ordinary(key)):
            secrets.register(value)


def hide_in_command(command: str) -> None:
    """Register the secrets in a command line, or in the address that stands in for one."""
    try:
        words = shlex.split(command)
    except ValueError:
        words = command.split()
    _hide_in_arguments(words, _looks_generated)
    for word in words:
        _hide_in_path(word)


def hide_credentials_in(url: str) -> None:
    """Register the password, the token or the key that `url` holds."""
    _hide_in_url(url.strip(), _mixes_letters_and_digits)


def hide_in_addresses(texts: Iterable[str | None]) -> None:
    """Register the credentials of those of `texts` that are addresses, as in `--judge openai:URL`."""
    for text in texts:
        if text and "://" in text.strip().partition(" ")[0]:
            hide_credentials_in(text)


def _hide(name: str, value: Any, guess: _Guess) -> None:
    if isinstance(value, Mapping):
        if sounds_secret(name):
            guess = _always
        elif _words(name)[-1:] == ["headers"]:
            guess = _mixes_letters_and_digits
        for key, item in value.items():
            _hide(str(key), item, guess)
    elif isinstance(value, list | tuple):
        _hide_in_arguments([item for item in value if isinstance(item, str)], _never)
        for item in value:
            _hide(name, item, guess)
    elif isinstance(value, str):
        _hide_in_text(name, value.strip(), guess)
    elif type(value) is int and sounds_secret(name):
        secrets.register(str(value))


def _hide_in_text(name: str, text: str, guess: _Guess) -> None:
    words = _words(name)
    if text.startswith("{"):
        with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
            _hide("", msgspec.json.decode(text), _looks_generated if sounds_secret(name) else guess)
    if _URL.search(text):
        _hide_in_url(text, _never if guess is _never else _mixes_letters_and_digits)
        if sounds_secret(name):
            secrets.register(text)
    elif words[-1:] in (["cookie"], ["cookies"]) and "=" in text.rstrip("="):
        for cookie in text.split(";"):
            _hide_parameter(*cookie.strip().partition("=")[::2], _always)
    elif words[-1:] == ["authorization"] or (_SCHEME.match(text) and len(text.split()) == 2):
        _hide_authorization(text, guess=_always if sounds_secret(name) else _mixes_letters_and_digits)
    else:
        _hide_if_secret(name, text, guess)
        for inner_name, inner in _PAIR.findall(text.rstrip("=")):  # As in a connection string.
            _hide_parameter(inner_name, inner, _looks_generated if guess is _always else guess)


def _hide_if_secret(name: str, value: str, guess: _Guess) -> None:
    # A request's template may have text around a placeholder, and only that text is sent as it stands.
    for part in _PLACEHOLDER.split(value):
        if _is_secret(name, part, guess):
            secrets.register(part)
            secrets.register(part.rpartition(":")[2])  # The key of `id:key`.


def _is_secret(name: str, value: str, guess: _Guess) -> bool:
    if _sounds_ordinary(name):
        return _has_secret_word(name) and _looks_generated(value)  # As in API_KEY_VOICE.
    return _has_secret_word(name) or (guess(value) and not _HOST.fullmatch(value))


def _hide_parameter(name: str, value: str, guess: _Guess) -> None:
    value = value.strip('"')
    for spelling in {value, unquote(value), unquote_plus(value).replace(" ", "+")}:
        _hide_if_secret(name, spelling, guess)


def _hide_authorization(text: str, guess: _Guess) -> None:
    scheme, _, credentials = (part.strip() for part in text.partition(" "))
    _hide_if_secret("", credentials or scheme, guess)
    for name, value in _PAIR.findall(credentials.rstrip("=")):
        _hide_parameter(name, value, _mixes_letters_and_digits)
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(credentials, validate=True).decode().partition(":")
            _hide_login(user, password)


def _hide_in_url(text: str, guess: _Guess) -> None:
    for user_info in _USER_INFO.findall(text):
        user, _, password = user_info.partition(":")
        if not (password or _WEB_URL.search(text) or _looks_generated(user)):
            continue  # As in ssh://git@host.
        _hide_login(user, password)
        _hide_login(unquote(user), unquote(password))
        # Here even a short one can be hidden, with no harm to other text.
        if password:
            secrets.register_between(f"//{user}:", password, "@")
        else:
            secrets.register_between("//", user_info, "@")
    for name, value in _PARAMETER.findall(text):
        _hide_parameter(name, value, guess)


def _hide_login(user: str, password: str) -> None:
    """Some APIs take their key as the user, with a password such as `X` or none."""
    secrets.register(password)
    if len(password) <= 1 or _looks_generated(user):
        secrets.register(user)
    for encoding in ("latin-1", "utf-8"):  # Clients differ in how they build the Basic header.
        secrets.register(base64.b64encode(f"{user}:{password}".encode(encoding, errors="replace")).decode())


def _hide_in_path(url: str) -> None:
    """A webhook's address has its key as one step of the path."""
    for path in re.findall(r"://[^/\s]*/([^?#\s]*)", url):
        for step in filter(_looks_generated, path.split("/")):
            secrets.register(step)


def _hide_in_arguments(words: list[str], guess: _Guess) -> None:
    for previous, word in pairwise(["", *words]):
        is_value = previous.startswith("-") and "=" not in previous and not word.startswith("-")
        name = previous if is_value else ""
        if name in ("-H", "--header") or word.startswith("--header="):
            header, _, value = word.removeprefix("--header=").partition(":")
            hide_in_headers({header: value})
        if assigned := re.fullmatch(r"([\w.-]+)=([^=].*)", word):
            _hide(assigned[1], assigned[2], guess)
        _hide(name, word, guess)
