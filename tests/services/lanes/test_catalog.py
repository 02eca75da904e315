import json

import pytest

TESTS = '''
import pytest
from pytest import mark

@pytest.mark.qa_case("CASE-010")
def test_ten():
    """The tenth.

    More words.
    """

class TestGroup:
    @mark.qa_case("CASE-002")
    async def test_two(self): ...

@pytest.mark.parametrize("x", [pytest.param(1, marks=pytest.mark.qa_case("CASE-311"))])
def test_each(x): ...
'''
CONFIG = """
[services.tts]
cases = ["CASE-311"]
[lanes.it]
run = "cp report.xml {junit}"
cases = ["CASE-001..099"]
"""
CATALOG = "tests/CASE_CATALOG.json"


@pytest.fixture
def catalog(project):
    project.write("callsheet.toml", CONFIG)
    project.write("tests/deep/test_it.py", TESTS)
    project.write("tests/.hidden/test_it.py", TESTS)
    project.report(("two", "CASE-002", None))
    return lambda *flags: project.cli("lane", "catalog", *flags)


def test_it_lists_and_writes_the_cases(project, catalog):
    assert catalog().out.splitlines() == [
        "CASE-002  it               tests/deep/test_it.py::TestGroup::test_two",
        "CASE-010  it               The tenth.",
        "CASE-311  tts from source  tests/deep/test_it.py::test_each",
        "3 cases",
    ]
    assert catalog("--check").code == 1
    assert catalog("--write").code == 0
    written = json.loads(project.read(CATALOG))
    assert written["_meta"]["format_version"] == 1
    assert written["cases"]["CASE-010"] == {
        "intent": "The tenth.",
        "lanes": ["it"],
        "test": "tests/deep/test_it.py::test_ten",
    }
    project.write(CATALOG, "\ufeff" + project.read(CATALOG).replace("\n", "\r\n"))
    assert catalog("--check").code == 0


def test_check_names_each_drift(project, catalog):
    catalog("--write")
    project.write("tests/deep/test_it.py", TESTS.replace("tenth", "10th").replace("311", "312"))
    finished = catalog("--check")
    assert finished.code == 1
    assert finished.out.splitlines()[:4] == [
        "[services.tts] plans CASE-311, but no test has it",
        "CASE-010 has changed: intent",
        "CASE-311 is in the catalog, but no test has it",
        "CASE-312 is not in the catalog",
    ]
    assert "plans CASE-311" in catalog("--write").err
    assert catalog("--check").code == 1


def test_a_range_goes_by_the_catalog_so_a_deleted_test_is_missed(project, catalog):
    catalog("--write")
    project.write("tests/deep/test_it.py", TESTS.replace("CASE-010", "CASE-500"))
    assert project.run(CONFIG).code == 1
    assert project.outcomes == {"CASE-002": "pass", "CASE-010": "fail"}
    (project.folder / CATALOG).unlink()
    assert project.run(CONFIG).code == 0


def test_a_catalog_with_other_keys_is_read(project, catalog):
    entry = {"gating": "none", "intent": "x", "lane": "fast", "mode": "fast", "test": "a::b"}
    project.write(CATALOG, json.dumps({"_meta": {"case_count": 1}, "cases": {"CASE-002": entry}}))
    assert project.run(CONFIG).code == 0


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("tests/test_z.py", '@pytest.mark.qa_case("CASE-010")\ndef test(): ...', "is already the id of"),
        (
            "tests/test_z.py",
            "\n@pytest.mark.qa_case(NAME)\ndef test(): ...",
            "test_z.py:2: error: a case's id",
        ),
        ("tests/z_test.py", "\ndef (", "z_test.py:2: error: not valid Python"),
        (CATALOG, "[]", "not a case catalog"),
        (CATALOG, '{"cases": {}, "_meta": {"format_version": 2}}', "newer format"),
    ],
)
def test_bad_input_is_refused(project, catalog, file, text, words):
    project.write(file, text)
    finished = catalog("--check")
    assert (finished.code, words in finished.err) == (2, True)


def test_no_cases_is_not_a_pass(project):
    assert project.cli("lane", "catalog", "--check").code == 5
    assert project.cli("lane", "catalog", "--check", "--write").code == 2
