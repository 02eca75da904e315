import inspect
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from callsheet_sample import tools
from callsheet_sample.conversation import Call
from callsheet_sample.home import Home, Timer, living_in
from callsheet_sample.toolbox import SCHEMAS, run_call


@pytest.fixture(autouse=True)
def home():
    with living_in(home := Home()):
        yield home


def test_the_public_functions_are_exactly_the_tools():
    public = {name for name, value in vars(tools).items() if callable(value) and name[0] != "_"}
    assert {name for name in public if inspect.isfunction(getattr(tools, name))} == {
        schema["function"]["name"] for schema in SCHEMAS
    }
    for schema in SCHEMAS:
        jsonschema.Draft202012Validator.check_schema(schema["function"]["parameters"])


@pytest.mark.parametrize(
    ("value", "source", "target", "result"),
    [
        (212, "F", "degrees Celsius", 100),
        (1, "mile", "km", 1.609344),
        (1, "cup", "ounces", 8),
        (1, "lb", "oz", 16),
    ],
)
def test_conversions(value, source, target, result):
    assert tools.convert_measurement(value, source, target)["result"] == result


def test_arithmetic_has_no_binary_noise():
    assert tools.calculate(0.1, 0.2, "add") == {"result": 0.3}


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("calculate", (1, 0, "divide"), "by zero"),
        ("calculate", (1, 2, "power"), "unknown operation"),
        ("calculate", ("one", 2, "add"), "number"),
        ("calculate", (1e308, 1e308, "multiply"), "number"),
        ("convert_measurement", (1, "miles", "grams"), "length to weight"),
        ("convert_measurement", (1, "smoots", "feet"), "unknown unit"),
        ("set_timer", (0,), "between"),
        ("cancel_timer", ("tea",), "no tea timer"),
        ("add_to_shopping_list", ("milk",), "a list"),
        ("add_to_shopping_list", ([" "],), "not a name"),
        ("remove_from_shopping_list", (["jam"],), "not on the list"),
        ("get_weather", ("Atlantis",), "unknown city"),
        ("get_weather", ("Paris", "tomorrow"), "YYYY-MM-DD"),
        ("get_score", ("Panthers",), "Carolina Panthers or Florida Panthers"),
        ("get_score", ("Wombats",), "unknown team"),
    ],
)
def test_bad_input_raises(name, arguments, words):
    with pytest.raises(ValueError, match=words):
        getattr(tools, name)(*arguments)


def test_cancelling_without_a_label_spares_named_timers(home):
    home.timers.append(Timer("finished", 1, ends=0))
    tools.set_timer(600)
    tools.set_timer(900, "Tea")
    tools.cancel_timer()
    assert [timer["label"] for timer in tools.check_timers()["timers"]] == ["tea"]


def test_cases_that_share_the_process_can_each_undo_their_own_work():
    def case(_):
        tools.add_to_shopping_list(["saffron"])
        tools.set_timer(600, "saffron")
        listed = "saffron" in tools.read_shopping_list()["items"]
        tools.cancel_timer("saffron")
        tools.remove_from_shopping_list(["saffron"])
        return listed

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(case, range(200)))


@pytest.mark.parametrize("call", [Call("fly", {}), Call("get_weather", {"town": "Paris"})])
def test_a_call_that_cannot_run_gives_an_error_result(call, home):
    assert list(run_call(call, home).output) == ["error"]
