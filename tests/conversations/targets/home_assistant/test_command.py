import asyncio
import json
from pathlib import Path

import pytest
import yaml

from callsheet.conversations.targets.home_assistant.draft import draft_suite
from callsheet.model.errors import UsageError
from tests.conversations.targets.home_assistant.talking import KETTLE, LAMP, NO_CONFIG, settings_for
from tests.conversations.targets.home_assistant.tape import TOKENS

EXAMPLE = Path(__file__).parents[4] / "examples" / "home_assistant"


def example_home(hass, old_name="", new_name=""):
    home = yaml.safe_load((EXAMPLE / "home.yaml").read_text("utf-8").replace(old_name, new_name))
    return hass(*home.pop("entities"), **home)


def run(cli, tape, suite, *flags):
    finished = cli("run", suite, "--target", f"home-assistant:{tape.url}", "-o", "out.json", *flags)
    written = Path("out.json").read_text()
    assert TOKENS["admin"] not in finished.text + written
    return finished, json.loads(written)["test_results"]


def test_the_example_passes_when_it_may_act(hass, cli):
    finished, results = run(cli, example_home(hass), EXAMPLE / "suite.yaml", "--act")
    assert (finished.code, [result["outcome"] for result in results]) == (0, ["pass"] * 9), finished.text


def test_without_act_what_needs_it_is_skipped_and_nothing_is_switched(hass, cli):
    tape = example_home(hass)
    finished, results = run(cli, tape, EXAMPLE / "suite.yaml")
    assert (finished.code, [result["outcome"] for result in results]) == (3, ["pass"] * 6 + ["skip"] * 3)
    assert "--act" in finished.text
    assert not tape.commands("conversation/process") + tape.commands("call_service")


@pytest.mark.parametrize("flags", [[], ["--act"]], ids=["matching", "acting"])
def test_a_misnamed_device_turns_the_example_red(hass, cli, flags):
    finished, results = run(
        cli, example_home(hass, "Coffee Maker", "Toaster"), EXAMPLE / "suite.yaml", *flags
    )
    failed = [result["id"] for result in results if result["outcome"] == "fail"]
    assert (finished.code, failed) == (1, ["turn-on-the-coffee-maker"])


def test_the_world_decides_whatever_the_words_say(hass, cli, monkeypatch):
    wait_seconds = "callsheet.conversations.runner.state.WAIT_SECONDS"
    monkeypatch.setattr(wait_seconds, 50)
    tape = hass(LAMP | {"delay": 0.5}, KETTLE, {"name": "Dead Bulb", "domain": "light", "broken": True})
    commands_from = tape.commands_from

    async def shortening_the_wait(socket):
        """The late state gets all the time it needs. Only the wait for one that never comes is short."""
        async for command in commands_from(socket):
            if command.get("text") == "turn off the kettle":
                monkeypatch.setattr(wait_seconds, 0.2)
            yield command

    tape.commands_from = shortening_the_wait
    cases = [
        {"id": "late", "utterance": "turn on the desk lamp", "state": {"light.desk_lamp": "on"}},
        {"id": "never", "utterance": "turn off the kettle", "state": {"switch.kettle": "on"}},
        {"id": "changed", "utterance": "turn on the kettle", "state": "unchanged"},
        {"id": "unknown", "utterance": "never sent", "state": {"switch.ketle": "on"}},
        {"id": "not-handled", "utterance": "turn on the dead bulb", "tool": "HassTurnOn"},
    ]
    Path("suite.json").write_text(json.dumps(cases))
    finished, results = run(cli, tape, "suite.json", "--act")
    assert [result["outcome"] for result in results] == ["pass", "fail", "fail", "error", "fail"]
    assert 'did you mean "switch.kettle"' in finished.text


def test_a_connection_lost_in_mid_run_is_said_once(hass, cli):
    tape = hass(KETTLE)
    tape.cut_at = {"text": "turn off the kettle"}
    sentences = ["is the kettle on", "turn off the kettle", "turn on the kettle", "switch on the kettle"]
    Path("suite.json").write_text(json.dumps([{"utterance": sentences, "never": ["HassLightSet"]}]))
    finished, results = run(cli, tape, "suite.json", "--act")
    assert (finished.code, [result["outcome"] for result in results]) == (3, ["pass"] + ["error"] * 3)
    assert finished.text.count("lost the connection") == 2  # In the list, and in the verdict.


def test_a_draft_passes_on_its_own_home_and_offers_models_the_intents(hass, cli, sample_url):
    kinds = (
        "fan",
        "cover",
        "valve",
        "lock",
        "climate",
        "media_player",
        "vacuum",
        "sensor",
        "weather",
        "todo",
    )
    tape = hass(
        LAMP | {"area": "Den", "aliases": ["Anglepoise"]},
        LAMP | {"area": "Study"},
        KETTLE | {"exposed": False},
        {"name": "Side Gate", "domain": "cover", "attributes": {"device_class": "gate"}},
        *({"name": f"Blue {number}", "domain": kind} for number, kind in enumerate(kinds)),
        areas=[{"name": "Den", "floor": "Ground"}, {"name": "Study"}],
        floors=[{"name": "Ground"}],
    )
    suite = asyncio.run(draft_suite(settings_for(tape.url), NO_CONFIG))
    Path("home.yaml").write_text(yaml.safe_dump(suite))
    assert "- Desk Lamp (light, area: Den, floor: Ground, also called Anglepoise)\n" in suite["system"]
    assert "Kettle" not in json.dumps(suite)
    sentences = [case["utterance"] for case in suite["cases"]]
    assert {"turn on the Study Desk Lamp", "turn off the lights in the Den", "close the Side Gate"} <= {
        *sentences
    }
    assert not [each for each in sentences if each.startswith(("unlock", "open the Side Gate"))]

    finished, _ = run(cli, tape, "home.yaml")
    assert finished.code == 0, finished.text
    cli("run", "home.yaml", "--target", f"openai:{sample_url}/v1", "-o", "model.json")
    summary = json.loads(Path("model.json").read_text())["summary"]
    assert summary["passed"] + summary["failed"] == len(sentences)


async def test_a_home_that_exposes_nothing_has_no_draft(hass):
    with pytest.raises(UsageError, match="exposes no device"):
        await draft_suite(settings_for(hass(KETTLE | {"exposed": False}).url), NO_CONFIG)
