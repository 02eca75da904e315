import importlib
import sys

import pytest

# pytester forgets what an inner run imports, so these would be loaded again for each test.
for name in (
    "pytest_plugin.conversation",
    "pytest_plugin.suite",
    "conversations.targets.sample",
    "conversations.targets.http",
):
    importlib.import_module(f"callsheet.{name}")
importlib.import_module("jsonschema")

PLAIN = ("--strict-markers", "--disable-plugin-autoload", "-p", "callsheet.pytest_plugin")
ASYNC = ("-ppytest_asyncio.plugin", "--asyncio-mode=auto", "-oasyncio_default_fixture_loop_scope=function")


@pytest.fixture
def inner(pytester, monkeypatch):
    """Run pytest, with no plugin that was not asked for, in this process and a folder of its own."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("COLUMNS", "200")

    def run(*args, target=None, with_asyncio=False):
        args += ASYNC if with_asyncio else ()
        result = pytester.runpytest_inprocess(
            *PLAIN, *args, *([f"--callsheet-target={target}"] if target else [])
        )
        result.text = result.stdout.str() + result.stderr.str()
        assert "Traceback" not in result.text
        assert "INTERNALERROR" not in result.text
        return result

    return run
