import pytest

from tests.conversations.targets.frameworks.examples import outcomes, run_example


@pytest.mark.parametrize("framework", ["langgraph", "pydantic_ai", "openai_agents"])
def test_the_agents_calls_are_seen_and_its_tools_run_exactly_once(framework, tmp_path):
    cases = [
        {
            "utterance": "add tea to the list",
            "allow": ["add_to_shopping_list"],
            "state": {"shopping_list": ["milk", "tea"]},
        },
        {"utterance": "what's the weather in Denver", "never": ["get_weather"]},
    ]
    finished, results = run_example(framework, tmp_path, cases=cases)
    assert (finished.returncode, outcomes(results)) == (1, ["pass"] * 4 + ["fail"]), finished.stdout
    assert results[-1]["findings"][0]["rule"] == "forbidden-call"
