import base64
import html
import json
import shlex
import string
from urllib.parse import quote, quote_plus

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from callsheet.model.events import ToolResult
from callsheet.support import secrets
from callsheet.support.secrets import scrub, scrubbed
from callsheet.support.text import excerpt

KEY = "sk-live-7Kx2mQ9vL4pTz8wRb3nH5"

ESCAPES = [
    str,
    quote,
    quote_plus,
    json.dumps,
    lambda text: json.dumps(text, ensure_ascii=False).replace("/", "\\/"),
    repr,
    ascii,
    lambda text: repr(text.encode()),
    html.escape,
    lambda text: "".join(each if each.isalnum() else f"&#x{ord(each):X};" for each in text),
    lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
    shlex.quote,
    lambda text: yaml.safe_dump(text, width=1000),
]
NESTED = [
    lambda text: json.dumps(json.dumps(json.dumps(text))),
    lambda text: json.dumps(repr(text)),
    lambda text: quote(json.dumps(text)),
    lambda text: quote(quote(text)),
    lambda text: html.escape(json.dumps(text)),
    lambda text: html.escape(html.escape(text)),
    lambda text: json.dumps(html.escape(text)).replace("&", "\\u0026"),
]
MIDDLES = st.text(string.punctuation + " \n\tuxn25ü€😀", max_size=6)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(MIDDLES)
def test_a_secret_is_masked_however_it_is_escaped(middle):
    with secrets.for_one_run():
        secret = secrets.register(f"plover{middle}finch")
        for escape in ESCAPES + NESTED:
            masked = scrub(escape(f"before:{secret}:after"))
            assert [word in masked for word in ("before", "plover", "finch", "after")] == [1, 0, 0, 1], masked
            assert "plover" not in str(scrubbed({"said": [escape(secret)]}))


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("before", range(3))
@pytest.mark.parametrize("after", range(3))
def test_base64_keeps_no_whole_character_of_a_secret(encode, before, after):
    secret = secrets.register("a?>~?>~ü?>~key")
    encoded = encode(b"x" * before + secret.encode() + b"y" * after).decode()
    for written in (encoded, quote(encoded, safe="")):
        start, mask, end = scrub(written).replace("%3D", "").rstrip("=").partition("***")
        assert (mask, len(start) <= before + 1, len(end) <= after + 2) == ("***", True, True)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"'{KEY[:12]}...{KEY[-9:]}'", "'***...***'"),
        (f"got {KEY[:8]}…", "got ***…"),
        (f"it is {KEY[:20]}", "it is ***"),
        (f"{KEY[5:]} was refused", "*** was refused"),
        ("keys start with sk-live-", "keys start with sk-live-"),
    ],
)
def test_a_secret_that_was_cut_short(text, masked):
    secrets.register(KEY)
    assert scrub(text) == masked


def test_an_excerpt_holds_no_part_of_a_secret_wherever_it_cuts():
    secrets.register(KEY)
    assert not any("sk" in excerpt("x" * length + KEY) for length in range(260, 305))


@pytest.mark.parametrize(
    ("secret", "text"),
    [
        ("http://127.0.0.1:8080/hook", "http://127.0.0.1:9090/v1"),
        ("/home/ana/project/key.json", "/home/ana/project/suite.yaml"),
        ("kitchen-node-000001:hunter2", "kitchen-node-000001"),
        ("пароль", quote("привет")),
        ("none", "none of them"),
    ],
)
def test_text_that_is_only_like_a_secret_stays(secret, text):
    secrets.register(secret)
    assert scrub(text) == text


def test_a_secret_with_no_latin_letter():
    secret = secrets.register("пароль!")
    assert scrubbed([secret, quote(secret), json.dumps(secret)]) == ["***", "***", '"***"']


def test_secrets_that_overlap_leave_nothing_behind():
    secrets.register("abcdefgh")
    secrets.register("efghijkl")
    assert scrub("<abcdefghijkl>") == "<***>"


def test_each_of_thousands_of_secrets_is_masked():
    keys = [secrets.register(f"tok{number:05}") for number in range(3000)]
    assert scrub(" ".join([*keys[::100], "tok99999"])) == "*** " * 30 + "tok99999"


def test_a_secret_of_digits_is_masked_as_a_number_too():
    secrets.register("482913")
    assert scrubbed(ToolResult("1", "unlock", {"pin": 482913, "tries": 3})).output == {
        "pin": "***",
        "tries": 3,
    }


def test_data_that_json_cannot_hold_is_masked_too():
    secrets.register(KEY)
    assert scrubbed({(1, 2): f"\udcff{KEY}"}) == {(1, 2): "\udcff***"}


def test_a_run_forgets_its_own_secrets_and_keeps_earlier_ones():
    secrets.register("earlier")
    with secrets.for_one_run():
        secrets.register("weather")
        assert scrub("earlier weather") == "*** ***"
    assert scrub("earlier weather") == "*** weather"
