import pytest

from callsheet.conversations.matchers.bfcl import argument_problems

FLOATS = {"type": "array", "items": {"type": "number"}}
OBJECTS = {"type": "array", "items": {"type": "object"}}


@pytest.mark.parametrize(
    ("schema", "allowed", "accepted", "rejected"),
    [
        ("integer", [5], [5], ["5", 5.0, 6]),
        ("integer", [1, ""], [1], [True, ""]),
        ("number", [5.0], [5, 5.0], [5.01, "5"]),
        ("boolean", [True], [True], [1, False]),
        ("string", ["New York, NY"], ["new_york ny"], ["New York"]),
        ("string", ["15", "630"], ["-1.5"], ["6:30"]),
        ("string", ["a", ""], ["A", ""], [None]),
        ("string", ["", None], [None], ["a"]),
        ("string", [None, "a"], ["a"], ["A"]),
        (FLOATS, [[1.0, 2.0]], [[1.0, 2.0]], [[1, 2], [2.0, 1.0], [1.0], []]),
        (FLOATS, [[1.0, 2.0], ""], [[1, 2], []], [[1]]),
        ("array", [["A b", ["C"]]], [["ab", ["C"]]], [["ab", ["c"]]]),
        (
            "object",
            [{"a": ["X y"], "b": [1, ""]}, ""],
            [{"a": "xy"}, {"a": "xy", "b": True}],
            [{"b": 1}, {"a": "xy", "c": 1}, {"a": "z"}],
        ),
        (
            OBJECTS,
            [[{"a": [1]}, {"a": [2]}]],
            [[{"a": 1}, {"a": 2}]],
            [[{"a": 2}, {"a": 1}], [{"a": 1}], [1, 2]],
        ),
    ],
)
def test_values(schema, allowed, accepted, rejected):
    parameters = {"properties": {"x": {"type": schema} if isinstance(schema, str) else schema}}
    fitting = [v for v in accepted + rejected if not argument_problems({"x": allowed}, {"x": v}, parameters)]
    assert repr(fitting) == repr(accepted)


def test_each_problem_names_its_rule_and_argument():
    parameters = {"properties": {name: {"type": "integer"} for name in "abcde"}, "required": ["a"]}
    allowed = {"a": [1, ""], "b": [1], "c": [1, ""], "d": [1, ""], "f": [1, ""]}
    assert argument_problems(allowed, {"d": 2, "e": 1, "f": 1}, parameters) == [
        ("missing-argument", "a", "a is missing"),
        ("missing-argument", "b", "b is missing"),
        ("wrong-argument", "d", "expected d to be 1 or left out, got 2"),
        ("extra-argument", "e", "e was not expected"),
        ("extra-argument", "f", "f was not expected"),
    ]
