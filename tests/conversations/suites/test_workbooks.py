import io
from datetime import date, time, timedelta

import openpyxl
import pytest

from tests.conversations.suites.samples import meaning


def workbook(rows, *, merged=(), formats=None, **other_sheets):
    book = openpyxl.Workbook()
    for sheet, content in [
        (book.active, rows),
        *((book.create_sheet(n), r) for n, r in other_sheets.items()),
    ]:
        for row in content:
            sheet.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for cell, number_format in (formats or {}).items():
        book.active[cell].number_format = number_format
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_a_merged_cell_holds_for_each_of_its_rows(load):
    rows = [
        ["Our tests"],
        ["category", "utterance", "tool", "never", "notes"],
        ["doors", "a", "lock", "unlock"],
        [None, None, None, None, "a spacer"],
        [None, "b"],
        [None, "c", "open"],
    ]
    cases = load(workbook(rows, merged=["A1:E1", "A3:A6", "C3:C5", "D3:D5"]), "a.xlsx")
    typed = "category,utterance,tool,never\ndoors,a,lock,unlock\ndoors,b,lock,unlock\ndoors,c,open"
    assert meaning(cases) == meaning(load(typed, "a.csv"))


def test_cells_merged_for_layout_add_no_cases(load):
    rows = [["utterance", None, "tool"], [], ["a", None, "t"], [], ["b", None, "t"]]
    cases = load(workbook(rows, merged=["A1:B2", "C1:C2", "A3:B4", "C3:C4"]), "a.xlsx")
    assert [(case.id, case.unusable) for case in cases] == [("a", None), ("b", None)]


def test_a_merged_id_is_not_given_twice(load):
    rows = [["id", "utterance", "tool"], ["one", "a", "t"], [None, "b", "t"]]
    assert [case.id for case in load(workbook(rows, merged=["A2:A3"]), "a.xlsx")] == ["one", "b"]


def test_a_merged_cell_that_does_not_fit_a_row_makes_that_row_unusable(load):
    rows = [["utterance", "tool", "args.x"], ["a", "t", 1], ["b", "none"], ["c", "none"]]
    first, second, third = load(workbook(rows, merged=["C2:C3"]), "a.xlsx")
    assert (first.unusable, second.unusable.line, third.unusable) == (None, 3, None)
    assert "merged" in second.unusable.message


def test_a_cell_merged_across_columns_is_unusable(load):
    rows = [["utterance", "tool", "args.from", "args.to"], ["a", "t", "Rome"]]
    assert '"args.to"' in load(workbook(rows, merged=["C2:D2"]), "a.xlsx")[0].unusable.message


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (time(7, 30), "h:mm", "7:30"),
        (time(7, 30), "hh:mm", "07:30"),
        (time(7, 30), "h:mm:ss", "7:30:00"),
        (time(19, 30), "h:mm AM/PM", "7:30 PM"),
        (time(0, 5), r"[$-409]h:mm\ AM/PM;@", "12:05 AM"),
        (time(7, 30), 'h"h"mm', "7h30"),
        (time(0, 7, 30), "mm:ss", "07:30"),
        (timedelta(hours=25, minutes=30), "[h]:mm", "25:30"),
        (timedelta(minutes=90), "[mm]:ss", "90:00"),
        (2134, "00000", "02134"),
        (5550142, r"000\-0000", "555-0142"),
        (date(2026, 3, 8), "mm-dd-yy", "2026-03-08"),
    ],
)
def test_a_cell_is_read_as_it_is_shown(load, value, number_format, shown):
    rows = [["utterance", "reply.contains"], ["a", value]]
    (case,) = load(workbook(rows, formats={"B2": number_format}), "a.xlsx")
    assert (case.turns[0].expect.reply, case.unusable) == ({"contains": shown}, None)


def test_an_argument_may_give_a_time_as_shown_or_in_iso(load):
    rows = [["utterance", "tool", "args.at"], ["a", "t", time(19, 30)]]
    (case,) = load(workbook(rows, formats={"C2": "h:mm AM/PM"}), "a.xlsx")
    assert case.expected_calls()[0].args == {"at": {"in": ["7:30 PM", "19:30"]}}


def test_words_that_the_spreadsheet_took_for_a_date_are_unusable(load):
    rows = [["utterance", "reply.not.contains"], ["the score", date(2026, 4, 2)]]
    assert "as text" in load(workbook(rows, formats={"B2": "d-mmm"}), "a.xlsx")[0].unusable.hint


CASES = [["utterance", "tool"], ["a", "t"]]


@pytest.mark.parametrize(
    "header",
    [
        ["Utterence", "tool"],
        ["utterances", "Expected"],
        ["Utterance:", "tool"],
        ["User utterance", "Expected tool"],
        ["Prompt", "tool"],
        ["Satz", "reply.contains"],
    ],
)
def test_a_sheet_with_a_near_miss_header_is_an_unusable_case(load, header):
    good, unread = load(workbook(CASES, Refunds=[["March"], header, ["b", "t"]]), "a.xlsx")
    assert (good.unusable, unread.unusable.line) == (None, 2)
    assert 'sheet "Refunds"' in unread.unusable.message


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("Tools", [["tool", "description", "args"], ["t", "It does it", "x"]]),
        ("Speakers", [["Audio file", "Speaker"], ["a.wav", "Ann"]]),
        ("Totals", [["Utterances", 120], ["Passed", 100]]),
        ("Help", [["Write one utterance in each row", "please"], ["Thanks", "Ann"]]),
        ("Template", [["Utterence", "tool"]]),
        ("x-old", [["Utterence", "tool"], ["b", "t"]]),
    ],
)
def test_other_sheets_are_passed_over(load, name, rows):
    assert [case.id for case in load(workbook(CASES, **{name: rows}), "a.xlsx")] == ["a"]


def test_a_near_miss_is_named_where_no_sheet_has_a_header(refusal):
    error = refusal(workbook([], Refunds=[["Utterence", "tool"], ["b", "t"]]), "a.xlsx")
    assert 'sheet "Refunds"' in str(error)


def test_an_unread_sheet_is_an_error_while_the_others_run(cli, model, tmp_path):
    rows = [["utterance", "reply"], ["a", "Hi."]]
    (tmp_path / "a.xlsx").write_bytes(workbook(rows, More=[["Utterence", "reply"], ["b", "Hi."]]))
    server = model("Hi.")
    finished = cli("run", "a.xlsx", "--target", server.target)
    assert (finished.code, len(server.requests)) == (3, 1)
    assert 'sheet "More"' in finished.text
