import pytest

from callsheet import matching


@pytest.fixture
def home(converse):
    return converse(tools="tools.yaml", system="You are a home assistant. Today is {today}.")


def test_it_asks_for_the_city_and_passes_on_the_forecast(home):
    home.say("what's the weather", asks=True)
    turn = home.say("Boston", tool="get_weather", result={"temperature": 48, "conditions": "foggy"})

    assert turn.calls[0].args["city"] == matching({"contains": "boston"})
    assert turn.reply == matching({"contains": [48, "foggy"]})


@pytest.mark.parametrize("minutes", [1, 12, 90])
def test_a_timer_is_set_in_seconds(home, minutes):
    home.say(f"set a timer for {minutes} minutes", tool="set_timer", args={"duration_seconds": minutes * 60})
