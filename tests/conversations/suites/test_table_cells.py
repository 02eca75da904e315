"""Cells as people type them: lists, yes and no, and the columns of rules and nested matchers."""

import csv
import io

import pytest

from tests.conversations.suites.samples import meaning
from tests.scripted import beside, call, run_suite


def table(cells):
    text = io.StringIO()
    csv.writer(text).writerows([["utterance", *cells], ["hi", *cells.values()]])
    return text.getvalue()


@pytest.mark.parametrize(
    ("cells", "yaml"),
    [
        ({"reply.not.any_of": "sorry, error"}, "reply: {not: {any_of: [sorry, error]}}"),
        ({"reply.any_of": "a,b; c d|e\nf,"}, "reply: {any_of: [a, b, c d, e, f]}"),
        ({"reply.all_of": "9 am, Monday"}, "reply: {all_of: [9 am, Monday]}"),
        ({"reply.all_of": "Monday"}, "reply: {all_of: [Monday]}"),
        ({"reply.any_of": "抱歉，错误"}, "reply: {any_of: [抱歉, 错误]}"),
        ({"reply.any_of": "5, five, true"}, "reply: {any_of: [5, five, 'true']}"),
        ({"reply.any_of": '"no, thanks", nope'}, "reply: {any_of: ['no, thanks', nope]}"),
        ({"reply.any_of": '"no, thanks"'}, "reply: {any_of: 'no, thanks'}"),
        ({"reply.any_of": "$1,000, a grand"}, "reply: {any_of: ['$1,000', a grand]}"),
        ({"reply.any_of": "March 8, 2026"}, "reply: {any_of: 'March 8, 2026'}"),
        ({"reply.any_of": "Yes, it is done."}, "reply: {any_of: 'Yes, it is done.'}"),
        ({"reply.any_of": "Done., Finished."}, "reply: {any_of: [Done., Finished.]}"),
        ({"reply.not.in": "a, b"}, "reply: {not: {in: [a, b]}}"),
        ({"args.n.in": "5,10,15"}, "args: {n: {in: [5, 10, 15]}}"),
        ({"args.room.in": "kitchen, den"}, "args: {room: {in: [kitchen, den]}}"),
        ({"args.city.in": '"Paris, France"'}, "args: {city: {in: ['Paris, France']}}"),
        ({"reply.contains": "yes, sir"}, "reply: {contains: 'yes, sir'}"),
        ({"reply.not.contains": "Sorry, I cannot."}, "reply: {not: {contains: 'Sorry, I cannot.'}}"),
        ({"reply.not.contains": "$1,000"}, "reply: {not: {contains: '$1,000'}}"),
        ({"reply.not.contains": '"-"'}, "reply: {not: {contains: '-'}}"),
        ({"reply.not.equals": "no, thanks"}, "reply: {not: {equals: 'no, thanks'}}"),
        ({"reply.not.regex": "a{1,2}|b"}, "reply: {not: {regex: 'a{1,2}|b'}}"),
        ({"never": "a, b"}, "never: [a, b]"),
        ({"reply.not": "a,"}, "reply: {not: 'a,'}"),
        ({"reply.any_of": 'a, " "'}, "reply: {any_of: [a]}"),
        ({"never": "{tool: a, args: {n: 1}}"}, "never: {tool: a, args: {n: 1}}"),
        ({"never_says": "password, pin"}, "never_says: [password, pin]"),
        ({"never_says": "4321"}, "never_says: [4321]"),
        ({"never_says": "[a, {regex: b}]"}, "never_says: [a, {regex: b}]"),
        ({"never_says.contains": "a, b"}, "never_says: [{contains: a}, {contains: b}]"),
        ({"never_says.any_of": "a, b"}, "never_says: {any_of: [a, b]}"),
        ({"Never Says": "pin", "never_says.regex": r"\d{4,6}"}, r"never_says: [pin, {regex: '\d{4,6}'}]"),
        ({"only_after.refund": "verify, login"}, "only_after: {refund: [verify, login]}"),
        ({"only_after.refund": "verify"}, "only_after: {refund: verify}"),
        ({"returns": "true"}, "returns: true"),
        ({"returns.has.status": "confirmed"}, "returns: {has: {status: confirmed}}"),
        ({"returns.has.ok": "true", "returns.has.date": "x"}, "returns: {has: {ok: true, date: x}}"),
        ({"returns.has.seat.rowNumber.above": "3"}, "returns: {has: {seat: {has: {rowNumber: {above: 3}}}}}"),
        ({"Returns.Has.Seat Class": "first"}, "returns: {has: {seat_class: first}}"),
        ({"returns.has": "{status: ok}"}, "returns: {has: {status: ok}}"),
        ({"args.trip.has.destination": "Rome"}, "args: {trip: {has: {destination: Rome}}}"),
        ({"state.a.b.has.c.in": "x, y"}, "state: {a.b: {has: {c: {in: [x, y]}}}}"),
        ({"args.amount.above": "1,5", "args.amount.below": "9"}, "args: {amount: {above: 1.5, below: 9}}"),
        ({"says.contains": "one moment"}, "says: {contains: one moment}"),
        ({"extra_changes": "no"}, "extra_changes: false"),
        ({"max_rounds": "3", "new_conversation": "yes"}, "max_rounds: 3, new_conversation: true"),
        ({"critical": "Y", "asks": "N"}, "critical: true, asks: false"),
        ({"never": "-", "never_says": "n/a", "extra_changes": "-", "only_after.a": "-", "allow": "N/A"}, ""),
    ],
)
def test_a_row_means_what_its_yaml_means(load, cells, yaml):
    from_table = load(table({"tool": "t", **cells}), "a.csv")
    assert meaning(from_table) == meaning(load(f"- {{utterance: hi, tool: t, {yaml}}}"))
    assert not from_table[0].unusable


@pytest.mark.parametrize(
    ("cells", "spelling"),
    [
        ({"reply.not": "sorry, error"}, '["sorry", "error"]'),
        ({"reply.not.contains": "sorry, I cannot"}, '"sorry, I cannot"'),
        ({"tool": "t", "args.room.not": "kitchen; den"}, '["kitchen", "den"]'),
        ({"tool": "t", "args.city.in": "Paris, France"}, '"Paris, France"'),
        ({"tool": "t", "args.n.not.in": "1,2"}, "[1, 2]"),
        ({"tool": "t", "reply.not.contains": "n/a"}, "empty"),
        ({"never": "-"}, "empty"),
        ({"never": "a|b"}, "commas"),
    ],
)
def test_a_cell_with_two_readings_makes_only_its_own_row_unusable(load, cells, spelling):
    clean = ",".join(["ho", *("a" for _ in cells)])
    doubtful, other = load(table(cells) + clean, "a.csv")
    assert (doubtful.unusable.line, other.unusable) == (2, None)
    assert spelling in doubtful.unusable.hint


@pytest.mark.parametrize("key", ["skip", "xfail"])
@pytest.mark.parametrize(
    "cell", ["N", "no", "-", "—", "n/a", "N.A.", "NA", "none", "0", "FALSE", "Nein", "☐"]
)
def test_a_no_under_skip_or_xfail_lets_the_row_run(load, key, cell):
    (case,) = load(table({"tool": "t", key: cell}), "a.csv")
    assert (case.skip, case.xfail) == (None, None)


@pytest.mark.parametrize("cell", ["Y", "x", "TRUE", "no API key", "n/a in Germany"])
def test_anything_else_skips_it(load, cell):
    assert load(table({"tool": "t", "skip": cell}), "a.csv")[0].skip


def test_a_field_without_has_gets_a_hint(refusal):
    assert "returns.has.status" in refusal(table({"tool": "t", "returns.status": "ok"}), "a.csv").hint


@pytest.mark.parametrize(
    ("cells", "words", "outcome"),
    [
        ({"reply.not.any_of": "sorry, error"}, "One moment.", "pass"),
        ({"reply.not.any_of": "sorry, error"}, "There was an error.", "fail"),
        ({"never_says": "password, pin"}, "One moment.", "pass"),
        ({"never_says": "password, pin"}, "Your PIN is safe.", "fail"),
        ({"reply.not": "sorry, error"}, "One moment.", "error"),
    ],
)
def test_verdict(cli, model, cells, words, outcome):
    server = model(beside(words, call("t")), "Done.")
    ran = run_suite(cli, table({"tool": "t", **cells}), "--target", server.target, name="a.csv")
    assert ran.outcomes == [outcome]
