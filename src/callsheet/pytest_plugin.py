"""The pytest plugin. Every pytest run in the environment loads it, so it imports nothing heavy."""

import pytest

CASE_MARKER = "qa_case"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{CASE_MARKER}(id): ties a test to a case of a lane, such as CASE-101"
    )


def pytest_itemcollected(item: pytest.Item) -> None:
    """At collection rather than in a fixture, so that a skipped test carries its case too."""
    for marker in item.iter_markers(CASE_MARKER):
        if len(marker.args) != 1 or not isinstance(marker.args[0], str) or marker.kwargs:
            raise pytest.UsageError(f'{item.nodeid}: write the marker as {CASE_MARKER}("CASE-101")')
        item.user_properties.append((CASE_MARKER, marker.args[0]))
