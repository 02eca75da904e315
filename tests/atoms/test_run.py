import base64
import json
import sqlite3
from contextlib import closing

import pytest

from callsheet.atoms.credentials import redacted, register_secrets
from callsheet.atoms.execution import failing_key
from callsheet.fakes.nexus import preset_id

KEY = "s3cret key/with+signs\\'"


def test_a_success_is_shown_and_verifies(project):
    body = "print('working')\nreturn {'sum': a + b, 'ratio': float('nan'), 'tags': {1}, 'odd': '\\ud800'}"
    project.atom(body, params="a: int, /, b: int = 2")
    finished = project.run("-o", "results.json", a=1)
    assert (finished.code, '"sum": 3' in finished.out, "| working" in finished.out) == (0, True, True)
    assert project.results()[0]["detail"]["output"]["ratio"] == "NaN"
    assert project.standing() == ("verified", "earned")


@pytest.mark.parametrize(
    ("returned", "key"),
    [
        ({}, None),
        ({"success": True, "ok": True, "error": None, "status": 399}, None),
        ({"status": "open", "error": ""}, None),
        ({"status": None}, None),
        ({"status": "500 rows synced"}, None),
        ({"success": False}, "success"),
        ({"success": True, "ok": False}, "ok"),
        ({"success": True, "error": {"code": 1}}, "error"),
        ({"status": 400}, "status"),
        ({"status": "503"}, "status"),
        ({"status": "404 Not Found"}, "status"),
        ({"status": 200, "ok": "False"}, "ok"),
    ],
)
def test_what_counts_as_a_failed_result(returned, key):
    assert failing_key(returned) == key


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return {'a': 1 / 0}", "demo_go.py:3: it raised ZeroDivisionError"),
        ("return {'status': 500, 'message': 'down'}", '"status": 500, "message": "down"'),
        ("import sys\nreturn sys.exit(0)", "it raised SystemExit: 0"),
        ("import os\nreturn os._exit(0)", "ended without a result"),
        ("return list()", "returned list, not a dict"),
        ("return {'a': input()}", "EOFError"),
        ("import not_installed\nreturn {}", "install that package"),
        ("return {'a': 'x' * 11_000_000}", "over the limit of 10 MB"),
    ],
)
def test_a_failure_exits_1_and_drops_a_stage(project, body, said):
    project.atom(body)
    project.declare(demo={"status": "golden"})
    finished = project.run()
    assert (finished.code, said in finished.out) == (1, True), finished.text
    assert project.standing() == ("verified", "earned")


def test_an_atom_can_import_from_its_bundle(project):
    project.atom("return {'ok': LIMIT == 5}", above="from .shared.limits import LIMIT")
    (project.root / "demo" / "shared").mkdir()
    (project.root / "demo" / "shared" / "limits.py").write_text("LIMIT = 5")
    assert project.run().code == 0


def test_a_hang_is_killed_and_counts_against_it(project):
    project.atom("import time\nwhile True:\n    print('x' * 1000)\n    time.sleep(0.001)\nreturn {}")
    project.declare(demo={"status": "verified"})
    finished = project.run("--timeout", "0.3")
    assert (finished.code, "within 0.3 s" in finished.out, len(finished.out) < 6000) == (3, True, True)
    assert project.standing() == ("candidate", "earned")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--args", "{"], "not a JSON object"),
        (["--args", "[]"], "not a JSON object"),
        (["--args", "{}"], "'count' is a required property"),
        (["--args", '{"count": "1"}'], "count: '1' is not of type 'integer'"),
        (["--args", '{"count": 1, "cuont": 2}'], "'cuont' was unexpected"),
        (["--args", '{"count": 1, "auth_info": {}}'], "injected"),
        (["--nexus-url", "http://127.0.0.1:1"], "needs --connection-id"),
    ],
)
def test_a_callers_mistake_is_not_held_against_the_atom(project, cli, flags, said):
    project.atom("return {'count': count}", params="count: int")
    finished = cli("atom", "run", "--bundle", "demo", "--atom", "demo_go", *flags)
    assert (finished.code, said in finished.err) == (2, True), finished.text
    assert project.standing() == ("candidate", "new")


def test_what_fails_a_check_is_not_run(project, nexus_url, unlocked):
    project.atom("open('ran', 'w')\nreturn eval('{}')")
    assert project.run().code == 1
    project.atom("open('ran', 'w')\nreturn {}")
    assert [project.run("--connection-id", preset_id(n), "--nexus-url", nexus_url).code for n in (4, 7)] == [
        1,
        3,
    ]
    project.register("--api-key", "abcdef")
    project.declare(demo={"auth_type": "oauth2"})
    assert project.run().code == 2
    assert not (project.folder / "ran").exists()
    assert project.standing() == ("candidate", "new")


def test_the_gateways_credentials_are_injected(project, nexus_url):
    project.atom("return {'ok': auth_info == {'api_key': 'fake-api-key'}}")
    assert project.run("--connection-id", preset_id(2), "--nexus-url", nexus_url).code == 0


def test_running_without_credentials_says_so(project):
    project.atom("return {'key': auth_info.get('api_key')}")
    assert "callsheet nexus register demo" in project.run().err


@pytest.mark.parametrize(
    "ending", ["return {'leaks': leaks, secret: 1}", "raise ValueError(leaks)\nreturn {}"]
)
def test_secrets_reach_no_output_or_file(project, unlocked, ending):
    body = f"""
import base64, os, urllib.parse
secret = auth_info['password']
assert secret == given and 'NEXUS_SECRET' not in os.environ
leaks = [secret, urllib.parse.urlencode(auth_info), base64.b64encode(('ann:' + secret).encode()).decode()]
print(secret, leaks)
{ending}"""
    project.atom(body, params="given: str")
    project.register("--auth-type", "basic_auth", "--username", "ann", "--password", KEY)
    finished = project.run("-o", "results.json", given=KEY)
    assert "AssertionError" not in finished.out
    kept = b"".join(
        (project.folder / name).read_bytes() for name in ("results.json", ".callsheet/atoms.sqlite")
    )
    for written in (finished.text.encode(), kept):
        assert b"***" in written
        assert b"s3cret" not in written
        assert base64.b64encode(f"ann:{KEY}".encode()) not in written


def test_a_short_secret_is_hidden_too(project, unlocked):
    project.atom("return {'said': 'pin ' + auth_info['api_key'], 'pin': int(auth_info['api_key'])}")
    project.register("--api-key", "4821")
    out = project.run().out
    assert ('"said": "pin ***"' in out, '"pin": "***"' in out) == (True, True)


@pytest.mark.parametrize(
    ("is_newer", "said"), [(True, "newer format (2)"), (False, "cannot use this database")]
)
def test_a_registry_that_cannot_be_used_is_refused_before_the_atom_acts(project, is_newer, said):
    project.atom("open('ran', 'w')\nreturn {}")
    path = project.folder / ".callsheet" / "atoms.sqlite"
    path.parent.mkdir()
    if is_newer:
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 2")
    else:
        path.write_text("garbage" * 100)
    finished = project.run()
    assert (finished.code, said in finished.err, "atoms.sqlite" in finished.err) == (2, True, True)
    assert not (project.folder / "ran").exists()


@pytest.mark.parametrize(
    ("returned", "code"),
    [
        ("{'error': TimeoutError()}", 1),
        ("{'success': Decimal(0)}", 1),
        ("{'error': set(), 'ok': Decimal(1)}", 0),
    ],
)
def test_a_result_is_judged_as_python_sees_it_not_as_its_text(project, returned, code):
    project.atom(f"return {returned}", above="from decimal import Decimal")
    assert project.run().code == code


def test_a_result_that_json_cannot_hold_is_not_called_an_exception(project):
    project.atom("return {(1, 2): 3}")
    finished = project.run()
    assert (finished.code, "cannot be written as JSON" in finished.out) == (1, True)


@pytest.mark.parametrize(
    "spell",
    [
        lambda key: str(key.encode()),
        lambda key: repr(f'{key}"')[:-2],
        lambda key: json.dumps(key, ensure_ascii=False),
        lambda key: base64.b64encode(key.encode()).decode(),
        lambda key: base64.b64encode(f"{key}:".encode()).decode(),
        lambda key: base64.b64encode(f":{key}".encode()).decode(),
    ],
)
@pytest.mark.parametrize("key", ["s3cret'é", 's3cret"é'])
def test_the_usual_spellings_of_a_secret_are_hidden(spell, key):
    register_secrets({"api_key": key})
    assert redacted(spell(key), {"api_key": key}).strip("b'\"") == "***"


def test_ctrl_c_marks_the_results_and_counts_nothing(project, monkeypatch):
    async def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("callsheet.atoms.commands.run.execute", interrupted)
    project.atom()
    assert project.run("-o", "results.json").code == 130
    assert json.loads((project.folder / "results.json").read_bytes())["interrupted"]
    assert project.standing() == ("candidate", "new")
