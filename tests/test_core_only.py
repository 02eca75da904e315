"""The plugin that picks the core's tests must not turn a real failure into a skip."""

from pathlib import Path

TESTS = """
def test_passes(): pass
def test_fails(): assert False
def test_needs_a_module_that_python_dropped(): import distutils_of_old
def test_names_a_package_that_is_there(): raise ImportError("No module named 'pytest'")
def test_is_refused_an_extra():
    from callsheet.support import extras
    assert extras.find_spec("numpy")
def test_needs_a_pinned_package(): raise ImportError("No module named 'numpy'")
"""


def test_only_a_missing_pinned_package_makes_a_skip(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    pytester.makeconftest("import sys; sys.modules['numpy'] = None")
    pytester.makepyfile(TESTS)
    done = pytester.runpytest_subprocess("--disable-plugin-autoload", "-p", "tests.core_only", "--tb=line")
    done.assert_outcomes(passed=1, failed=3, skipped=2)
