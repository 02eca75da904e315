import io
import zipfile
from datetime import date, time

import openpyxl
import pytest

from callsheet.conversations.suites import workbooks
from tests.conversations.suites.samples import meaning

CLEAN = """\
utterance,tool,args.seconds,args.label.contains,reply.contains,critical
"timer, please",set_timer,1.5,Tee,"[done, 5]",true
no,none,,,,
"""
AS_YAML = """
- utterance: timer, please
  tool: set_timer
  args: {seconds: 1.5, label: {contains: Tee}}
  reply: {contains: [done, 5]}
  critical: true
- {utterance: no, tool: null}
"""
HEADER, ROWS = CLEAN.split("\n", 1)
SEMICOLONS = HEADER.replace(",", ";") + "\ntimer, please;set_timer;1,5;Tee;[done, 5];TRUE\nno;None\n"
SAVED = {
    "clean": CLEAN,
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "upper case": HEADER.upper() + "\n" + ROWS,
    "title case and spaces": " " + HEADER.title().replace(",", " , ") + "\n" + ROWS,
    "empty rows and columns": "\n,,\n" + CLEAN.replace("\n", ",,\n\n,,,\n"),
    "title": 'Our "utterance" tests, March\n\n' + CLEAN,
    "header twice": CLEAN.replace("no,", HEADER + "\nno,"),
    "quoted decimal comma": CLEAN.replace("1.5", '"1,5"'),
    "remarks": HEADER + ",Notes,x-owner\n" + ROWS.replace("\n", ",a,b\n") + ",,,,,,only a note",
    "semicolons": "sep=;\n" + SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
}


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("tools", [False, True])
@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it(load, name, tools):
    assert meaning(load(SAVED[name], "a.csv", tools=tools)) == meaning(load(AS_YAML, tools=tools))


def test_a_workbook(load):
    rows = [["March"], [], HEADER.split(","), ["timer, please", "set_timer", 1.5, "Tee", "[done, 5]", True]]
    cases = load(workbook([["notes"]], [*rows, [], ["no", "none"]]), "a.xlsx")
    assert meaning(cases) == meaning(load(AS_YAML))
    assert [case.line for case in cases] == [4, 6]


def test_a_workbooks_dates_and_numbers_read_as_typed(load):
    rows = [
        ["utterance", "tool", "args.a", "args.b", "args.c"],
        [5, "t", date(2026, 3, 8), time(7, 30), 300.0],
    ]
    (case,) = load(workbook(rows), "a.xlsx")
    assert repr(case.expected_calls()[0].args) == repr(
        {"a": "2026-03-08", "b": {"in": ["7:30:00", "07:30"]}, "c": 300}
    )


@pytest.mark.parametrize(
    ("title", "cell", "yaml"),
    [
        ("args.label", "1.10", "args: {label: '1.10'}"),
        ("args.ROOMNAME", "007", "args: {roomName: '007'}"),
        ("args.seconds", "1.234,5", "args: {seconds: 1234.5}"),
        ("args.seconds", "3\u00a0600", "args: {seconds: 3600}"),
        ("args.seconds", "1,000,000", "args: {seconds: 1000000}"),
        ("args.seconds", "3.142", "args: {seconds: 3.142}"),
        ("args.seconds.in", "5", "args: {seconds: {in: [5]}}"),
        ("args.label.absent", "yes", "args: {label: {absent: true}}"),
        ("args", "{seconds: 5}", "args: {seconds: 5}"),
        ("Reply.Not.Any Of", "null", "reply: {not: {any_of: 'null'}}"),
        ("reply.regex", "[ab]+", "reply: {regex: '[ab]+'}"),
        ("reply", '"""[ok]"""', "reply: '[ok]'"),
        ("state.light.den.not", "on", "state: {light.den: {not: on}}"),
        ("context.room", "den", "context: {room: den}"),
        ("never", "a, b", "never: [a, b]"),
        ("skip", "[later]", "skip: '[later]'"),
        ("Min Pass Rate", "80%", "min_pass_rate: 80"),
        ("id", "1.0", "id: '1.0'"),
    ],
)
def test_a_column_is_a_path_into_the_case(load, title, cell, yaml):
    from_table = load(f"utterance\ttool\t{title}\nhi\tset_timer\t{cell}", "a.tsv", tools=True)
    assert meaning(from_table) == meaning(load(f"- {{utterance: hi, tool: set_timer, {yaml}}}", tools=True))


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("said,tool\nhi,a", 1, "no header"),
        ("utterance,tol\nhi,a", 1, 'did you mean "tool"'),
        ("utterance,tool.x\nhi,a", 1, "unknown column"),
        ("utterance,reply.contain\nhi,a", 1, 'did you mean "contains"'),
        ("utterance,tool,Tool\nhi,a,b", 1, "duplicate column"),
        ('utterance,tool\n"two\nlines",a\nhi,', 4, "in a table, none"),
        ("utterance,tool,args.x\nhi,a,1,5", 2, "has no header"),
        ("utterance;tool;args.x\nhi;a;1,500", 2, "write 1500 or 1.500"),
        ("utterance;tool;args.x\nhi;a;3.600", 2, "write 3600 or 3.6000"),
        ("utterance|tool|args.x\nhi|a|3.600\nho|a|1,5", 3, "3.600 (line 2)"),
        ("utterance,tool,args.x\nhi,a,#N/A", 2, "holds the error"),
        ("utterance,tool,Owner\nhi,a,me", 1, "x-owner"),
        ("utterance;tool;args.x.between\nhi;a;[1,5, 2]", 2, "decimal commas"),
        ("utterance,tool,args.x\nhi,a,[1", 2, "read as YAML"),
        ("utterance,tool,args.x\nhi,a,1e999", 2, "finite"),
        ("utterance,reply,reply.contains\nhi,a,b", 2, "clashes"),
        ("utterance,tool,args.x.between\nhi,a,5", 2, "two numbers"),
        ('utterance,tool\n"open,a\nhi,b', 2, "quote"),
        ("utterance,tool\nhi,a".encode("utf-16-le"), None, "UTF-8"),
        ("utterance,tool\n", None, "no cases"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(refusal, content, line, words):
    error = refusal(content, "a.csv")
    assert words in str(error)
    assert error.where.line == line


@pytest.mark.parametrize(
    ("sheets", "words"),
    [
        ([[["utterance", "tool"], ["a", "b"]]] * 2, "several sheets"),
        ([[["utterance", "tool", "args.x"], ["a", "b", "=1+1"]]], "C2 has no value"),
        ([[["utterance", "tool", "args.x"], ["a", "b", "#REF!"]]], "C2 has no value"),
        ([[["x"] * 1001]], "1,000 columns"),
        ([[["notes"]]], "no header"),
    ],
)
def test_a_bad_workbook_is_refused(refusal, sheets, words):
    assert words in str(refusal(workbook(*sheets), "a.xlsx"))


def test_a_file_that_is_no_workbook_is_refused(refusal):
    assert "not a readable xlsx" in str(refusal(CLEAN, "a.xlsx"))


def test_a_workbook_is_measured_before_it_is_unpacked(refusal, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1_000_000)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 1_000_001)
    assert "over the limit" in str(refusal(content.getvalue(), "a.xlsx"))
