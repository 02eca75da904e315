"""`pytest -p tests.core_only` runs the core's tests, in an environment that has no extra.

A test is the core's unless it fails for want of a package that only an extra or `dev` brings. Then it skips.
"""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from callsheet.support import extras

# Python's own words for it, and those of `support/extras.py`.
_MISSING = re.compile(r"""No module named \W+(\w+)|pip install \W+(?:\.|callsheet)\[(\w+)\]""")
_PINS = Path(__file__).parents[1].joinpath("requirements-dev.txt").read_text().replace("-", "_")
_PACKAGE_OF = {"google": "protobuf"}
# These need an extra in a process of their own, where its absence does not show in the failure.
_NOT_CORE = (
    "conversations/targets/frameworks",
    "conversations/tools/test_command.py",
    "test_register_prompts.py",
    "test_the_sample_is_started_over_either_protocol",
)
_REFUSED = pytest.StashKey[list]()


def _is_left_out(module):
    """Only a pinned package counts, so a module that a new Python has dropped still fails its test."""
    is_pinned = re.search(rf"^{_PACKAGE_OF.get(module, module)}[_=]", _PINS, re.MULTILINE)
    return is_pinned and not find_spec(module)


def _skip_if_it_needs_an_extra(report, refused=()):
    if report.failed:
        named = _MISSING.findall(f"{report.longreprtext}\n{report.sections}")
        if missing := [
            *refused,
            *(extra or module for module, extra in named if extra or _is_left_out(module)),
        ]:
            report.outcome, report.longrepr = "skipped", (report.nodeid, 0, f"needs {missing[0]}")
    return report


def pytest_ignore_collect(collection_path):
    return collection_path.as_posix().endswith(_NOT_CORE) or None


def pytest_runtest_setup(item):
    if item.name in _NOT_CORE:
        pytest.skip("needs an extra")


@pytest.fixture(autouse=True)
def _note_refused_extras(request, monkeypatch):
    """A test that only looks at an exit code never shows the refusal."""
    refused = request.node.stash[_REFUSED] = []

    def find_and_note(module):
        if (found := find_spec(module)) is None:
            refused.append(module)
        return found

    monkeypatch.setattr(extras, "find_spec", find_and_note)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skip_if_it_needs_an_extra((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _skip_if_it_needs_an_extra((yield), item.stash.get(_REFUSED, ()))
