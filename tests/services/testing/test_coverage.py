from pathlib import Path

from callsheet.services.testing.coverage import Coverage, from_json, from_lcov, from_table

ISTANBUL = """
----------|---------|----------|---------|---------|-------------------
File      | % Stmts | % Branch | % Funcs | % Lines | Uncovered Line #s
----------|---------|----------|---------|---------|-------------------
All files |      75 |       50 |     100 |   71.42 |
 app.js   |      75 |       50 |     100 |   66.66 | 3,7-9
 full.js  |     100 |      100 |     100 |     100 |
"""


def test_the_table_gives_line_coverage():
    assert from_table(ISTANBUL) == Coverage(71.42, {"app.js": "3,7-9"})
    assert from_table("All files | 100 | 100") is None


def test_lcov_leaves_out_tests_but_not_a_project_that_lies_under_tests():
    text = "SF:/tests/web/a.js\nDA:1,1\nDA:2,0\nDA:3,0\nDA:9,0\nend_of_record\n"
    text += "SF:a.test.js\nDA:1,1\nend_of_record\n"
    assert from_lcov(text, Path("/tests/web")) == Coverage(25, {"a.js": "2-3, 9"})


def test_nothing_measured_is_not_full_coverage():
    assert [from_json('{"files": {}}'), from_json("{"), from_lcov("", Path())] == [None] * 3


def test_a_near_miss_is_not_rounded_up_to_the_minimum():
    assert [str(Coverage(percent, {})) for percent in (79.99, 80, 58.1)] == ["79.9%", "80%", "58.1%"]


def test_an_lcov_file_from_an_earlier_run_is_ignored(cli, workspace):
    write = "printf 'SF:a.js\\nDA:1,1' > coverage/lcov.info"
    workspace.service("one", {"coverage/keep": ""}, test=f"test -e coverage/lcov.info || {write}")
    assert [cli("test", "one", "--coverage").code for _ in range(2)] == [0, 3]
