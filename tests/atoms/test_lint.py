import gc
import sys

import pytest

from callsheet.atoms.dry_run import inspect_atom
from callsheet.atoms.layout import Atom
from tests.atoms.project import atom_source


@pytest.fixture
def lint(tmp_path):
    def findings(source, *, auth_type=None, contract="auth-info", bundle="demo"):
        path = tmp_path / "demo_go.py"
        path.write_bytes(source if isinstance(source, bytes) else source.encode())
        found = inspect_atom(Atom(bundle, "demo_go", path), {bundle: auth_type}, contract).findings
        assert all(each.line and each.hint and each.file for each in found)
        return found

    return findings


def places(findings):
    return [(each.rule, each.line) for each in findings]


def rules(findings):
    return {each.rule for each in findings}


GOOD = atom_source()
BODY = '\n    """Do it."""\n    return {}\n'


@pytest.mark.parametrize(
    "source",
    [
        GOOD,
        b"\xef\xbb\xbf" + GOOD.replace("\n", "\r\n").encode(),
        b"# coding: latin-1\n# caf\xe9\n" + GOOD.encode(),
        "def helper(x):\n    return x\n" + GOOD,
        "def demo_go(): pass\n" + GOOD,
        "def demo_go(auth_info: dict, /) -> dict:" + BODY,
        "from typing import Any\ndef demo_go(auth_info: dict[str, Any]) -> 'dict[str, Any]':" + BODY,
        "import typing as t\ndef demo_go(auth_info: t.Dict[str, str]) -> t.Dict:" + BODY,
        atom_source("return {'pattern': '\\d'}"),
    ],
)
def test_sound_atoms_have_no_findings(lint, source):
    assert places(lint(source)) == []


@pytest.mark.parametrize(
    ("source", "rule", "line"),
    [
        (GOOD + "def broken(:\n", "valid-python", 4),
        (GOOD + "break\n", "valid-python", 4),
        (GOOD.encode() + b"# caf\xe9\n", "valid-python", 4),
        (GOOD.encode("utf-16"), "valid-python", 1),
        (GOOD + "\0", "valid-python", 1),
        pytest.param(GOOD + "x = " + "-" * 100_000 + "1", "valid-python", 1, id="deep"),
        pytest.param(GOOD + "x = " + "1+" * 20_000 + "1", "valid-python", 1, id="long-chain"),
        pytest.param(GOOD + "#" * 5_000_001, "valid-python", 1, id="large"),
        ("", "function-name", 1),
        ("\n" + atom_source(name="demo_goo"), "function-name", 2),
        ("class Box:\n    def demo_go(auth_info: dict) -> dict: return {}\n", "function-name", 1),
        (GOOD + "demo_go = None\n", "function-name", 4),
        ("async " + GOOD, "function-name", 1),
        (GOOD + "def demo_go(token: dict) -> dict:" + BODY.replace("{}", "token"), "auth-info", 4),
        ("def demo_go(*, auth_info: dict) -> dict:" + BODY, "auth-info", 1),
        ("def demo_go(auth_info) -> dict:" + BODY, "auth-info", 1),
        ("def demo_go(auth_info: 'not (') -> dict:" + BODY, "auth-info", 1),
        ("def demo_go(auth_info: dict) -> list:" + BODY, "returns-dict", 1),
        ("def demo_go(auth_info: dict) -> dict | None:" + BODY, "returns-dict", 1),
        ("def demo_go(auth_info: dict):" + BODY, "returns-dict", 1),
        (GOOD.replace("Do it.", " "), "docstring", 1),
        (atom_source("return"), "return-value", 1),
        (atom_source("return None"), "return-value", 3),
        (atom_source("return []"), "return-value", 3),
        (atom_source("def inner():\n    return {}"), "return-value", 1),
        (atom_source("yield 1\nreturn {}"), "return-value", 3),
    ],
)
def test_each_fault_fails_its_own_check(lint, source, rule, line):
    [found] = lint(source)
    assert (found.rule, found.line, found.severity) == (rule, line, "error")


def test_remedies_name_the_way_out(lint):
    assert "--contract nexus-call" in lint("async " + GOOD)[0].hint
    assert (
        "line 3"
        in lint('def demo_go(auth_info: dict) -> dict:\n    x = {}\n    """Late."""\n    return x')[0].hint
    )
    assert '"result"' in lint(atom_source("result = {}\nreturn resalt"))[0].hint
    hidden = atom_source("import json\nreturn load()", above="def load():\n    return json.loads('{}')")
    assert "import on line 5" in lint(hidden)[0].hint


@pytest.mark.parametrize(
    "code",
    [
        "import subprocess",
        "import ctypes.util as u",
        "from pickle import loads",
        "import _pickle",
        "import shelve, json",
        "import multiprocessing",
        "import importlib",
        "import importlib.metadata; importlib.import_module('x')",
        "from asyncio import subprocess",
        "import asyncio; asyncio.create_subprocess_shell('x')",
        "import os; os.system('x')",
        "import os as o; o.popen('x')",
        "import os; o = os; o.execv('x', [])",
        "import os; a, b = os, 1; a.system('x')",
        "import os; (os if auth_info else None).system('x')",
        "import os.path; os.path.os.system('x')",
        "import os; getattr(os, 'system')('x')",
        "import os; getattr(os, 'sys' + 'tem')('x')",
        "from os import system as run",
        "from builtins import eval as e",
        "import builtins; builtins.exec('x')",
        "import sys; sys.modules['os']",
        "eval('1')",
        "run = exec",
        "list(map(eval, []))",
        "compile('1', '', 'eval')",
        "__import__('os')",
        "getattr(__builtins__, 'eval')",
        "globals()['__builtins__']",
        "def inner(eval=eval): pass",
    ],
)
def test_forbidden_code_is_caught_by_any_name(lint, code):
    assert set(places(lint(atom_source(f"{code}\nreturn {{}}")))) == {("forbidden-code", 3)}


@pytest.mark.parametrize(
    "above",
    [
        "eval = eval",
        "from os import *\ndef f(): system('x')",
        "TYPE_CHECKING = True\nif TYPE_CHECKING:\n    import pickle",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    pass\nelse:\n    import pickle",
    ],
)
def test_forbidden_code_at_the_top_level(lint, above):
    assert "forbidden-code" in rules(lint(atom_source(above=above)))


@pytest.mark.parametrize(
    "above",
    [
        "def f(model, session): return model.eval(), session.exec('select 1'), model.system",
        "import importlib.metadata\ndef f(): return importlib.metadata.version('x')",
        "from importlib import resources",
        "from .pickle import jar",
        "from . import subprocess",
        "import typing\nif typing.TYPE_CHECKING:\n    import subprocess\ndef f(x: 'subprocess.Popen'): pass",
        "import ast, re\ndef f(x): return re.compile(x), ast.literal_eval(x)",
        "from re import compile\ndef f(x): return compile(x)",
        "def f(eval, code): return eval(code)",
        "def exec(x): pass\ndef f(): exec(1)",
        "import os, platform\ndef f(): return platform.system(), getattr(os, 'sep'), 'eval(subprocess)'",
    ],
)
def test_look_alikes_pass(lint, above):
    assert places(lint(atom_source(above=above))) == []


@pytest.mark.parametrize(
    "above",
    [
        "def f(): return missing",
        "def f(): return gone",
        "def f(x: Missing): pass",
        "def f(): return [x for x in []], x",
        "def f(): return lambda: missing",
        "class A: size = 1; f = lambda self: size",
        "def f(): size: int; return f'{size}'",
    ],
)
def test_undefined_names_fail_on_their_line(lint, above):
    [found] = lint(atom_source(above=above))
    assert (found.rule, found.line, found.severity) == ("undefined-name", 1, "error")


def test_an_import_for_type_checkers_is_undefined_at_run_time(lint):
    above = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import json"
    assert places(lint(atom_source("return json.loads('{}')", above=above))) == [("undefined-name", 6)]


def test_every_way_of_binding_a_name_counts(lint):
    body = """
        global counter
        counter = total = 0
        def bump(*args, **kwargs):
            nonlocal total
            total += len(args) + len(kwargs)
        with open(__file__) as file:
            first, *rest = [last := line for line in file]
        try:
            unicode
        except NameError as error:
            print(error)
        match rest:
            case [one, *others] | [*others, one]:
                print(one, others)
            case {"a": 1, **more}:
                print(more)
        local: NeverEvaluated = {key: value for key, value in first}
        return {"a": (bump, last, later(), local)}
    """
    above = "from __future__ import annotations\ndef later(x: Lazy = None): return counter"
    assert places(lint(atom_source(body, above=above))) == []


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the syntax is from Python 3.12")
def test_type_parameters_are_defined(lint):
    above = "type Pair[T] = tuple[T, T]\nclass Box[T]:\n    def get[U](self, x: Pair[U]) -> T: return x"
    assert places(lint(atom_source(above=above))) == []


def test_a_star_import_leaves_doubt(lint):
    [found] = lint(atom_source("return loads('{}')", above="from json import *"))
    assert (found.rule, found.severity) == ("star-import", "warning")


HTTP = "import aiohttp, httpx, re, requests, urllib.request; from urllib.parse import *"
HELPERS = """
def _get(path, **options):
    return requests.get("https://x.test" + path, **options)
def _auth(info):
    key = (info or {}).get("api_key")
    if not key:
        return None, "missing"
    return {"key": str(key).strip()}, None
"""


def request_rules(lint, code, params="item: str"):
    source = atom_source(f"{code}\nreturn {{}}", params=params, above=HTTP + HELPERS)
    return rules(lint(source.replace("import *", "import quote, urlencode, urljoin"))) - {"unused-parameter"}


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("no-timeout", "requests.post('https://x.test')"),
        ("no-timeout", "requests.request('GET', 'https://x.test', timeout=None)"),
        ("no-timeout", "httpx.get('https://x.test', timeout=None)"),
        ("no-timeout", "_get('/a', headers={})"),
        ("no-timeout", "with requests.Session() as s:\n    s.get('https://x.test')"),
        ("no-timeout", "urllib.request.urlopen('https://x.test')"),
        ("no-timeout", "getattr(requests, item)('https://x.test')"),
        ("no-timeout", "list(map(lambda url: requests.get(url), []))"),
        ("no-timeout", "class Api:\n    def go(self): requests.get(self.url)"),
        ("secret-in-url", "_get(f'/bot{auth_info[\"token\"]}/send', timeout=1)"),
        ("secret-in-url", "query, error = _auth(auth_info)\n_get('/a', params={**query}, timeout=1)"),
        ("secret-in-url", "_get('/a?' + urlencode(_auth(auth_info)[0]), timeout=1)"),
        (
            "secret-in-url",
            "q = dict(a=1)\nq.update(k=auth_info['api_key'])\n_get('/', params=q.copy(), timeout=1)",
        ),
        (
            "secret-in-url",
            "q = {}\nq.setdefault('k', auth_info['api_key'])\n_get('/', params=q | {}, timeout=1)",
        ),
        (
            "secret-in-url",
            "q = {k: v for k, v in _auth(auth_info)[0].items()}\n_get('/', params=q, timeout=1)",
        ),
        ("secret-in-url", "_get('/', params={item: auth_info['password']}, timeout=1)"),
        ("unescaped-path", "_get(f'/items/{item}', timeout=1)"),
        ("unescaped-path", "_get('/items/%s/%d' % (item, 1), timeout=1)"),
        ("unescaped-path", "_get('/items/{id}'.format(id=item.replace(' ', '-')), timeout=1)"),
        ("unescaped-path", "parts = ['/items']\nparts.append(item)\n_get('/'.join(parts), timeout=1)"),
        (
            "unescaped-path",
            "path = '/items'\nif item not in (None, ''):\n    path += '/' + item\n_get(path, timeout=1)",
        ),
        ("unescaped-path", "httpx.get(urljoin('https://x.test/items/', item))"),
        ("unescaped-path", "for each in item:\n    _get(f'/items/{each}', timeout=1)"),
        (
            "unescaped-path",
            "urllib.request.urlopen(urllib.request.Request(f'https://x.test/{item}'), None, 5)",
        ),
    ],
)
def test_risky_requests_warn(lint, rule, code):
    assert request_rules(lint, code) == {rule}


@pytest.mark.parametrize(
    "code",
    [
        "options = {'timeout': 5}\n_get('/a', **options)",
        "options = {}\noptions['timeout'] = 5\n_get('/a', **options)",
        "httpx.Client().get('https://x.test')",
        "session = {}\nsession.get('user')",
        "key = 'sort'\n_get('/a', params={'key': key}, timeout=1)",
        "_get('/a', headers=_auth(auth_info)[0], params={'r': auth_info['region']}, timeout=1)",
        "_get('/a', params={'q': item}, timeout=1)",
        "_get(f'/a?q={item}', timeout=1)",
        "item = quote(item, safe='')\n_get(f'/items/{item}', timeout=1)",
        "_get(f'/items/{int(item)}/' + item.replace('/', '%2F'), timeout=1)",
        "if item not in ('a', 'b'):\n    return {}\n_get(f'/{item}', timeout=1)",
        "assert item.isdigit()\n_get(f'/{item}', timeout=1)",
        "assert re.fullmatch('[a-z]+', item)\n_get(f'/{item}', timeout=1)",
        "assert re.compile('[a-z]+').fullmatch(item)\n_get(f'/{item}', timeout=1)",
        "requests.get(f'{item}/items', timeout=1)",
        "requests.get(f'https://{item}.x.test/items', timeout=1)",
        "def again(n):\n    return again(n)\nagain(item)",
    ],
)
def test_safe_requests_do_not(lint, code):
    assert request_rules(lint, code) == set()


@pytest.mark.parametrize("annotation", ["int", "int | None", "list[int]"])
def test_a_number_needs_no_escaping(lint, annotation):
    assert request_rules(lint, "_get(f'/items/{item}', timeout=1)", f"item: {annotation}") == set()


def test_helpers_that_multiply_are_cut_short(lint):
    helpers = "\n".join(f"def f{n}(x): return " + " + ".join([f"f{n + 1}(x or 'a')"] * 9) for n in range(11))
    assert places(lint(atom_source("return {'a': f0(x)}", params="x", above=helpers + "\nf11 = str"))) == []


@pytest.mark.parametrize(
    ("read", "auth_type", "expected"),
    [
        ("auth_info['api_key']", "oauth2", [("credential-keys", 3)]),
        ("[dict(auth_info).get(k) for k in ('token', 'api_token')]", "api_key", [("credential-keys", 3)]),
        ("auth_info.get('api_key') or auth_info.get('access_token')", "oauth2", []),
        ("auth_info['region']", "oauth2", []),
        ("auth_info['api_key'], print(auth_info)", "oauth2", []),
        ("auth_info['api_key']", None, []),
    ],
)
def test_credential_keys(lint, read, auth_type, expected):
    assert places(lint(atom_source(f"return {{'a': ({read})}}"), auth_type=auth_type)) == expected


def test_unused_parameters(lint):
    body = "def inner(shadowed): return shadowed, used\nreturn {'a': inner}"
    [found] = lint(atom_source(body, params="used, shadowed, _spare"))
    assert (found.rule, '"shadowed"' in found.message) == ("unused-parameter", True)
    assert not lint(atom_source("return locals()", params="limit"))


@pytest.mark.parametrize(
    ("above", "warns"),
    [
        ("print(str(1), open('x'))", True),
        ("class A: data = open('x')", True),
        ("def f(data=open('x')): pass", True),
        ("while True: pass", True),
        ("import re; P = re.compile('a'); W = frozenset('a b'.split()); U = 'x'; V = U.upper()", False),
        ("if __name__ == '__main__':\n    print(1)", False),
    ],
)
def test_import_time_code(lint, above, warns):
    assert places(lint(atom_source(above=above))) == [("import-time-code", 1)] * warns


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("missing  # callsheet: ignore[undefined-name]", set()),
        ("missing  # noqa  # callsheet: ignore[no-timeout, undefined-name]", set()),
        ("missing  # callsheet: ignore[no-timeout]", {"undefined-name"}),
        ("missing\n# callsheet: ignore[undefined-name]", {"undefined-name"}),
        ("missing, '# callsheet: ignore[undefined-name]'", {"undefined-name"}),
        ("missing  # callsheet: ignore", {"undefined-name", "bad-waiver"}),
        ("missing  # callsheet: ignore[undefined]", {"undefined-name", "bad-waiver"}),
        ("eval('1')  # callsheet: ignore[forbidden-code]", {"forbidden-code", "bad-waiver"}),
    ],
)
def test_waivers(lint, line, expected):
    assert rules(lint(atom_source(f"{line}\nreturn {{}}"))) == expected


NEWER = '''async def demo_go(room: str):
    """Do it."""
    return await nexus_call("GET", "https://x.test", json=room)
'''
WRITES = {"effect": "write", "idempotency_fields": ["room"], "consequence": "Posts."}


def with_policy(method, **policy):
    return f"ATOM_POLICY = {policy!r}\n" + NEWER.replace("GET", method)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('"""About."""\nimport json\nLIMIT: int = 5\nclass Box:\n    size = 1\n' + NEWER, set()),
        (with_policy("POST", **WRITES), set()),
        (with_policy("POST", effect="read"), set()),
        (with_policy("DELETE", **WRITES | {"effect": "destructive", "approval": "required"}), set()),
        (GOOD, {"function-name", "no-credentials", "nexus-call"}),
        (NEWER.replace("json=room", "json=_get_nexus_token(room)"), {"no-credentials", "undefined-name"}),
        ("from x import nexus_call\n" + NEWER, {"nexus-call"}),
        ("LIMIT = int('5')\n" + NEWER, {"inert-module"}),
        ("if True:\n    pass\n" + NEWER, {"inert-module"}),
        ("@staticmethod\n" + NEWER, {"inert-module"}),
        (NEWER.replace("room: str", "room: str = str()"), {"inert-module"}),
        (NEWER.replace("GET", "patch"), {"policy"}),
        (
            NEWER.replace('nexus_call("GET"', 'send("PUT"') + "def send(m, u, json): return nexus_call(m, u)",
            {"policy"},
        ),
        (with_policy("DELETE", **WRITES), {"policy"}),
        (with_policy("DELETE", **WRITES | {"effect": "destructive"}), {"policy"}),
        (with_policy("POST", **WRITES | {"consequence": ""}), {"policy"}),
        (with_policy("POST", **WRITES | {"idempotency_fields": []}), {"policy"}),
        (with_policy("POST", **WRITES | {"idempotency_fields": ["rom"]}), {"policy"}),
        (with_policy("GET", effect="explode"), {"policy"}),
        ("ATOM_POLICY = dict\n" + NEWER, {"policy"}),
    ],
)
def test_the_newer_contract(lint, source, expected):
    assert rules(lint(source, contract="nexus-call")) == expected


def test_the_newer_contract_wants_the_bundle_in_the_name(lint):
    assert rules(lint(NEWER, contract="nexus-call", bundle="other")) == {"function-name"}


@pytest.mark.parametrize(
    ("above", "body", "line"),
    [
        ("", "print(x)\nx = 1", 3),
        ("", "total += 1", 3),
        ("", "for n in range(3):\n    total += n", 4),
        ("", "list = list(auth_info)", 3),
        ("import json", "json.dumps(1)\nimport json", 4),
        ("LIMIT = 1", "LIMIT = LIMIT + 1", 4),
        ("", "try:\n    pass\nexcept OSError as error:\n    pass\nprint(error)", 7),
        ("Y = X\nX = 1", "pass", 1),
        ("Y = helper\ndef helper(): pass", "pass", 1),
        ("if __name__ == '__main__':\n    import json", "json.dumps(1)", 5),
    ],
)
def test_a_name_that_has_no_value_yet_or_any_more_is_undefined(lint, above, body, line):
    assert places(lint(atom_source(body + "\nreturn {}", above=above))) == [("undefined-name", line)]


@pytest.mark.parametrize(
    "above",
    [
        "def f():\n    for n in range(2):\n        if n: print(last)\n        last = n",
        "def f():\n    while True:\n        if 'last' in locals(): print(last)\n        last = 1",
        "def f():\n    def g():\n        nonlocal x\n        x = 1\n    g()\n    print(x)\n    x = 2",
        "def f():\n    global X\n    X += 1\nX = 0",
        "def f():\n    return later\nlater = 1",
        "def f():\n    return [n for _ in 'a' if (n := 1)], (m if (m := 1) else 0), {1: (k := 2), k: 3}",
        "def f():\n    try: pass\n    except OSError as e: print(e)\n    except KeyError as e: print(e)",
        "def f():\n    try: x\n    except (UnboundLocalError, KeyError): x = 1",
        "input = input",
        "A = 1\nclass B:\n    A = A",
        "from __future__ import annotations\ndef f(a: B): pass\nclass B: pass",
        "def main(): json.dumps(1)\nif __name__ == '__main__':\n    import json\n    main()",
        "import sys\ndef f(): return 'pytest' in sys.modules",
        "import os\nURL = os.environ.get('URL', '').rstrip('/')\nPORT = int(os.getenv('PORT', 1))",
    ],
)
def test_ordinary_code_raises_no_alarm(lint, above):
    assert places(lint(atom_source(above=above))) == []


def test_a_deleted_atom_is_no_atom(lint):
    assert places(lint(GOOD + "del demo_go\n")) == [("function-name", 4)]


@pytest.mark.parametrize("change", ["os.environ['TZ'] = 'UTC'", "os.sep = '|'"])
def test_changing_another_module_at_import_warns(lint, change):
    assert places(lint(atom_source(above=f"import os\n{change}"))) == [("import-time-code", 2)]


@pytest.mark.parametrize(
    "broken",
    [
        "{}from __future__ import annotations\n",
        "from __future__ import annotations\n{}",
        "{}break\n",
        "{}    break\n",
        "@(yield)\n{}",
        "{}global helper\n",
    ],
)
def test_a_helper_that_compiled_before_hides_no_fault(lint, broken):
    helper = (
        "def helper(a: (b := 1)):\n    pass\n" if broken.startswith("from") else "def helper():\n    pass\n"
    )
    lint(helper + GOOD)
    for _ in range(2):
        assert rules(lint(broken.format(helper) + GOOD)) == {"valid-python"}


def test_a_check_leaves_no_tree_for_the_garbage_collector(lint):
    source = atom_source(
        "def inner(x=LIMIT): return x\nreturn {'a': [inner(n) for n in 'ab']}", above="LIMIT = 1"
    )
    lint(source)
    gc.collect()
    lint(source)
    assert gc.collect() < 20
