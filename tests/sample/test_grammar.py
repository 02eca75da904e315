import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from callsheet_sample.conversation import Calls, Question, Reply, Result, Situation, User
from callsheet_sample.grammar import grammar_brain
from callsheet_sample.grammar.text import normalise
from callsheet_sample.toolbox import SCHEMAS
from tests.sample.talking import NOW, talk

TODAY, TOMORROW, YESTERDAY = "2026-03-11", "2026-03-12", "2026-03-10"
ADD, REMOVE, CONVERT = "add_to_shopping_list", "remove_from_shopping_list", "convert_measurement"


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("What's Twenty-five + 1,200?", "what is 25 plus 1200"),
        ("two thousand three hundred and five point two five", "2305.25"),
        ("a hundred and ten", "110"),
        ("five and three", "5 and 3"),
        ("two and a half", "2.5"),
        ("Convert -40°F.", "convert negative 40 degrees f"),
        ("10-3", "10 minus 3"),
        ("a 10-minute timer", "a 10 minute timer"),
        ("someone often", "someone often"),
    ],
)
def test_normalising(text, normal):
    assert normalise(text) == normal


@pytest.mark.parametrize(
    ("script", "calls"),
    [
        ("Set a timer for five minutes.", [("set_timer", 300)]),
        ("Hey Jarvis, could you set a timer for half an hour, please?", [("set_timer", 1800)]),
        ("Start a 10-minute pasta timer", [("set_timer", 600, "pasta")]),
        ("timer for 1 hour and 30 minutes called roast", [("set_timer", 5400, "roast")]),
        ("set a second timer for a minute and a half", [("set_timer", 90)]),
        ("stop the tea timer", [("cancel_timer", "tea")]),
        ("How much time is left?", [("check_timers",)]),
        ("What's 15 x 23?", [("calculate", 15, 23, "multiply")]),
        ("subtract four from ten", [("calculate", 10, 4, "subtract")]),
        ("add 5 and 3", [("calculate", 5, 3, "add")]),
        ("what is 15% of 80", [("calculate", 80, 0.15, "multiply")]),
        ("How many feet are in a mile?", [(CONVERT, 1, "miles", "feet")]),
        ("what is half a cup in ml", [(CONVERT, 0.5, "cups", "milliliters")]),
        ("convert minus forty degrees Fahrenheit to Celsius", [(CONVERT, -40, "fahrenheit", "celsius")]),
        ("convert 3 smoots to meters", [(CONVERT, 3, "smoots", "meters")]),
        ("Add milk, eggs, and rye bread to my list.", [(ADD, ["milk", "eggs", "rye bread"])]),
        ("take the eggs off the shopping list", [(REMOVE, ["eggs"])]),
        ("What's on my shopping list?", [("read_shopping_list",)]),
        ("What's the weather in Miami?", [("get_weather", "Miami", TODAY)]),
        ("will it rain tomorrow in new york", [("get_weather", "New York", TOMORROW)]),
        ("Paris forecast for Monday", [("get_weather", "Paris", "2026-03-16")]),
        ("weather in Paris next Wednesday", [("get_weather", "Paris", "2026-03-18")]),
        ("weather in Paris this weekend", [("get_weather", "Paris", "2026-03-14")]),
        ("weather in Paris in three days", [("get_weather", "Paris", "2026-03-14")]),
        ("weather in Paris on April 2nd", [("get_weather", "Paris", "2026-04-02")]),
        ("weather in Atlantis on 2027-01-05", [("get_weather", "Atlantis", "2027-01-05")]),
        ("Did the Lakers win last night?", [("get_score", "Los Angeles Lakers", YESTERDAY)]),
        ("how did the Red Sox do on Monday", [("get_score", "Boston Red Sox", "2026-03-09")]),
        # The keyword fallback, right and wrong.
        ("do I need an umbrella in Seattle", [("get_weather", "Seattle", TODAY)]),
        ("quick sum, 4 plus 9 is what", [("calculate", 4, 9, "add")]),
        ("the list is missing rice", [("read_shopping_list",)]),
        # Two requests, and chains.
        ("set a timer for 2 minutes and add tea to the list", [("set_timer", 120), (ADD, ["tea"])]),
        ("weather in Boston and Miami", [("get_weather", "Boston", TODAY), ("get_weather", "Miami", TODAY)]),
        (
            "what's the temperature in Miami in celsius",
            [("get_weather", "Miami", TODAY), (CONVERT, 86, "fahrenheit", "celsius")],
        ),
        (
            "what's 6 times 7, then halve that",
            [("calculate", 6, 7, "multiply"), ("calculate", 42, 2, "divide")],
        ),
        ("what's the temperature in Atlantis in celsius", [("get_weather", "Atlantis", TODAY)]),
        # Answers.
        ("set a timer for the eggs|7", [("set_timer", 420, "eggs")]),
        ("what's the weather tomorrow|In Denver.", [("get_weather", "Denver", TOMORROW)]),
        (
            "how did the Panthers do yesterday|the Florida ones",
            [("get_score", "Florida Panthers", YESTERDAY)],
        ),
        ("Giants score|baseball", [("get_score", "San Francisco Giants", TODAY)]),
        ("Giants score|the purple ones|the first one", [("get_score", "New York Giants", TODAY)]),
        ("convert 5 miles|kilometers", [(CONVERT, 5, "miles", "kilometers")]),
        ("add something to my list|jam and rice", [(ADD, ["jam", "rice"])]),
        ("multiply 6|by 4", [("calculate", 6, 4, "multiply")]),
        ("set a timer|what is 2 plus 2", [("calculate", 2, 2, "add")]),
        ("set a timer|never mind", []),
        # Context.
        ("weather in Miami|how about you", []),
        ("weather in Miami|And tomorrow?", [("get_weather", "Miami", TOMORROW)]),
        ("weather in Miami tomorrow|thanks|What about Boston?", [("get_weather", "Boston", TOMORROW)]),
        ("weather in Miami|will it rain there tomorrow", [("get_weather", "Miami", TOMORROW)]),
        ("weather in Boston|and in celsius?", [(CONVERT, 50, "fahrenheit", "celsius")]),
        (
            "temperature in Miami in celsius|what about Denver",
            [("get_weather", "Denver", TODAY), (CONVERT, 32, "fahrenheit", "celsius")],
        ),
        ("Giants score|football|did they win yesterday", [("get_score", "New York Giants", YESTERDAY)]),
        ("Giants score|football|did the Giants win", [("get_score", "New York Giants", TODAY)]),
        ("what's 6 times 7|double that|add 6", [("calculate", 84, 6, "add")]),
        ("convert 5 miles to km|what about 10", [(CONVERT, 10, "miles", "kilometers")]),
        ("start a 5 minute tea timer|cancel it", [("cancel_timer", "tea")]),
        ("set a timer for 5 minutes|make it 7 minutes", [("cancel_timer",), ("set_timer", 420)]),
        ("add milk to my list|and butter", [(ADD, ["butter"])]),
        ("add milk to my list|take it off the list", [(REMOVE, ["milk"])]),
        ("add milk to my list|undo that", [(REMOVE, ["milk"])]),
    ],
)
async def test_routing(script, calls):
    made, end = await talk(script)
    assert made == calls
    assert isinstance(end, Reply)


@pytest.mark.parametrize(
    ("script", "parameter"),
    [
        ("set a timer", "duration_seconds"),
        ("What's the weather?", "city"),
        ("how did the Panthers do", "team"),
        ("convert 5 miles", "to_unit"),
        ("double that", "num1"),
        ("what is 1 divided by 0|double that", "num1"),
    ],
)
async def test_it_asks(script, parameter):
    calls, end = await talk(script)
    assert (calls, type(end), end.parameter) == ([], Question, parameter)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("How are you?", "doing well"),
        ("Hello!", "Hello"),
        ("Thank you.", "welcome"),
        ("play some jazz", "can't help"),
        ("", "can't help"),
        ("cancel it", "don't know what"),
        ("weather in Paris on February 31st", "no such date"),
        ("what is 2 plus 2|what is that in miles", "which amount"),
        ("timer " * 100, "too long"),
    ],
)
async def test_replies_without_a_call(script, words):
    calls, end = await talk(script)
    assert calls == []
    assert words in end.text
    assert "?" not in end.text


@pytest.mark.parametrize(
    ("script", "reply"),
    [
        ("set a tea timer for 90 seconds", "Tea timer set for 1 minute and 30 seconds."),
        ("how many feet in a mile", "1 mile is 5280 feet."),
        ("what is 1 divided by 0", "Sorry, I couldn't work that out: cannot divide by zero."),
        ("read my list", "Your shopping list is empty."),
        ("buy jam and rice|read my list", "Your shopping list has jam and rice."),
        ("list my timers", "No timers are running."),
    ],
)
async def test_wording_of_its_own_results(script, reply):
    assert (await talk(script))[1] == Reply(reply)


async def reply_to(utterance, output, tools=SCHEMAS):
    messages = [User(utterance)]
    step = await grammar_brain(Situation(messages, tools, NOW))
    return await grammar_brain(Situation([*messages, step, Result(step.calls[0], output)], tools, NOW))


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ({"score": "9-8"}, "score 9-8"),
        ('{"score": "9-8"}', "score 9-8"),
        ({"success": True, "message": None, "context": {"score": "9-8"}, "error": None}, "score 9-8"),
        ({"success": True, "message": "They won", "context": None}, "They won"),
        ({"success": True, "score": [9, 8.5], "overtime": False}, "score 9 and 8.5, overtime no"),
        ("rained off", "rained off"),
        (0, ": 0"),
        ({"success": True}, "no details"),
        ({"error": "feed down"}, "Sorry, I couldn't get the score: feed down"),
        ({"error": {"message": "feed down"}}, "couldn't get the score: feed down"),
        ("Error: feed down", "couldn't get the score: feed down"),
        ({"success": False, "message": "feed down", "context": {}, "error": None}, "score: feed down"),
        ({"success": True, "context": {"error": "feed down"}}, "couldn't get the score: feed down"),
    ],
)
async def test_wording_of_any_result(output, words):
    assert words in (await reply_to("did the Bulls win", output)).text


async def test_a_bare_success_confirms_an_action():
    assert await reply_to("5 minute timer", {"success": True}) == Reply("Timer set for 5 minutes.")


async def test_a_chain_uses_the_scripted_result():
    step = await reply_to("temperature in Miami in celsius", {"humidity": 40, "temp_f": "95 F"})
    assert isinstance(step, Calls)
    assert step.calls[0].arguments == {"value": 95, "from_unit": "fahrenheit", "to_unit": "celsius"}


async def test_only_offered_tools_are_called():
    weather = [schema for schema in SCHEMAS if schema["function"]["name"] == "get_weather"]
    refusal = await grammar_brain(Situation([User("5 minute timer")], weather, NOW))
    half = await reply_to("temperature in Miami in celsius", {"temperature": 95}, weather)
    assert "no set_timer tool" in refusal.text
    assert half.text.endswith("temperature 95. I couldn't do the rest.")


PHRASES = [
    *("set a timer", "for", "five", "minutes", "and", "what about", "weather", "in", "celsius", "miami"),
    *("giants", "score", "convert", "that", "double", "cancel it", "add", "to my list", "0", "miles", ","),
    *("tomorrow", "times", "how many", "what is", "half", "|", "|", "|"),
]


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PHRASES) | st.text(max_size=4), max_size=14))
def test_any_words_end_in_a_reply_or_a_question(words):
    _, end = asyncio.run(talk(" ".join(words)))
    assert end.text
