"""The pytest plugin. Every pytest run in the environment loads this file, so it imports nothing heavy.

It must load under pytest 6 too, where only the `qa_case` marker works.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from callsheet.pytest_plugin.conversation import Converse

CASE_MARKER = "qa_case"
MARKER = "callsheet"
SUITE_ENDINGS = (".callsheet.yaml", ".callsheet.yml")
# Tests are told by this fixture, since a project may have a `converse` of its own.
_TARGET_FIXTURE = "_callsheet_target"
_IS_SUPPORTED = hasattr(pytest, "version_tuple")  # It came with pytest 7.
_TOO_OLD = f"Callsheet needs pytest 7 or later for this, and this is pytest {pytest.__version__}"


class CallsheetWarning(UserWarning):
    """A finding that does not fail its test."""


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("callsheet", "testing assistants with Callsheet").addoption
    add(
        "--callsheet-target",
        action="append",
        metavar="TARGET",
        help="KIND:ADDRESS, a name from callsheet.toml, or `sample`. Default: `target` under [run].",
    )
    add("--callsheet-judge", metavar="TARGET", help="The target that decides `judge` checks.")
    add("--callsheet-judge-model", metavar="MODEL", help="The judge's model.")
    add("--callsheet-user", metavar="TARGET", help="The target that plays simulated users.")
    add("--callsheet-user-model", metavar="MODEL", help="The user's model.")
    add("--callsheet-timeout", type=float, metavar="SECONDS", help="For each turn. Default: 60.")
    add("--callsheet-act", action="store_true", help="Let a home-assistant target switch real devices.")
    add(
        "--callsheet-allow-skips",
        action="store_true",
        help="Skip, rather than fail, a test that needs what its target cannot show or do.",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{CASE_MARKER}(id): ties a test to a case of a lane, such as CASE-101"
    )
    config.addinivalue_line("markers", f"{MARKER}: set on each test that talks to an assistant")
    seconds = config.getoption("callsheet_timeout")
    if seconds is not None and not 0 < seconds < 1e9:
        raise pytest.UsageError("--callsheet-timeout must be a number of seconds above 0")


def _collect_suite(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not file_path.name.lower().endswith(SUITE_ENDINGS):
        return None
    from callsheet.pytest_plugin.suite import SuiteFile

    return SuiteFile.from_parent(parent, path=file_path)


def _refuse_suite(path: Any) -> None:
    """Passing over a suite would leave the run green without it."""
    if path.basename.lower().endswith(SUITE_ENDINGS):
        raise pytest.Collector.CollectError(f"{path}: {_TOO_OLD}")


# pytest refuses a hook that names an argument which its version lacks.
pytest_collect_file = _collect_suite if _IS_SUPPORTED else _refuse_suite


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if _IS_SUPPORTED and _TARGET_FIXTURE in metafunc.fixturenames:
        from callsheet.pytest_plugin.harness import Harness

        labels = Harness.of(metafunc.config).labels_for(metafunc.definition.path)
        if len(labels) > 1:
            metafunc.parametrize(_TARGET_FIXTURE, list(labels), ids=list(labels.values()), indirect=True)


def pytest_itemcollected(item: pytest.Item) -> None:
    """At collection rather than in a fixture, so that a skipped test carries its case too."""
    for marker in item.iter_markers(CASE_MARKER):
        if len(marker.args) != 1 or not isinstance(marker.args[0], str) or marker.kwargs:
            raise pytest.UsageError(f'{item.nodeid}: write the marker as {CASE_MARKER}("CASE-101")')
        item.user_properties.append((CASE_MARKER, marker.args[0]))
    if _TARGET_FIXTURE in getattr(item, "fixturenames", ()):
        item.add_marker(MARKER)


@pytest.fixture
def _callsheet_target(request: pytest.FixtureRequest) -> str | None:
    """This test's target, when there are several."""
    return getattr(request, "param", None)


@pytest.fixture
def converse(request: pytest.FixtureRequest, _callsheet_target: str | None) -> Iterator[Converse]:
    """Start a conversation with the assistant: `converse(tools=...).say("hello", tool=None)`."""
    if not _IS_SUPPORTED:
        pytest.fail(_TOO_OLD, pytrace=False)
    from callsheet.pytest_plugin.conversation import Converse

    starter = Converse(request.node, _callsheet_target)
    yield starter
    starter.end_all()
