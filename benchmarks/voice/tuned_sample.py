"""The sample with a small model as its brain, tuned for time. It takes the sample's --port and --llm.

On a CPU a model's time goes into the tokens that it writes. So it writes only a short call, such as
`calculate(7,2,"add")`, under a grammar, and the reply comes from the sample's templates.
"""

import argparse
import json
from dataclasses import dataclass
from typing import Any

import aiohttp
from aiohttp import web

from callsheet_sample.conversation import Call, Calls, ModelError, Reply, Schema, Situation, Step
from callsheet_sample.grammar.replies import word_reply
from callsheet_sample.jarvis_routes import add_jarvis_routes
from callsheet_sample.serving import add_serving_arguments, serve
from callsheet_sample.speech.mounting import mount_speech

_SMALL_TALK = "chat"
_EXAMPLES = {
    "Ten minute timer, please.": "set_timer(600)",
    "Timer for 45 seconds.": "set_timer(45)",
    "Time a quarter of an hour.": "set_timer(900)",
    "Subtract 3 from 50.": 'calculate(50,3,"subtract")',
    "We need rice and tea.": 'add_to_shopping_list(["rice","tea"])',
    "Good evening!": f"{_SMALL_TALK}()",
    "How many liters is 6 cups?": 'convert_measurement(6,"cups","liters")',
    "Is my timer done?": "check_timers()",
    "Will I need a coat in Denver?": 'get_weather("Denver")',
    "Read me the list.": "read_shopping_list()",
    "Bulls score?": 'get_score("Chicago Bulls")',
}
_VALUES = r"""
integer ::= [0-9]{1,6}
number ::= "-"? [0-9]{1,9} ("." [0-9]{1,6})?
string ::= "\"" [a-zA-Z0-9 ]{1,40} "\""
array ::= "[" string ("," string){0,5} "]"
"""


def _required(tool: Schema) -> dict[str, Any]:
    parameters = tool["function"]["parameters"]
    return {name: parameters["properties"][name] for name in parameters["required"]}


def _rule(name: str, parameters: dict[str, Any]) -> str:
    values = [
        f"({' | '.join(json.dumps(json.dumps(option)) for option in each['enum'])})"
        if "enum" in each
        else each["type"]
        for each in parameters.values()
    ]
    return " ".join([f'"{name}("', ' "," '.join(values), '")"'])


@dataclass(frozen=True)
class TunedBrain:
    url: str

    async def __call__(self, situation: Situation) -> Step:
        turn = situation.turns[-1]
        if turn.results:
            return Reply(word_reply(turn.results, situation.now.date()))
        tools = {tool["function"]["name"]: _required(tool) for tool in situation.tools} | {_SMALL_TALK: {}}
        name, _, values = (await self._route(turn.utterance, tools)).partition("(")
        if name == _SMALL_TALK:
            return Reply("I'm here if you need me.")
        return Calls((Call(name, dict(zip(tools[name], json.loads(f"[{values[:-1]}]"), strict=True))),))

    async def _route(self, utterance: str, tools: dict[str, dict[str, Any]]) -> str:
        menu = "\n".join(f"{name}({','.join(parameters)})" for name, parameters in tools.items())
        messages = [{"role": "system", "content": f"Answer each request with one call.\n{menu}"}]
        for request, call in _EXAMPLES.items():
            messages += [{"role": "user", "content": request}, {"role": "assistant", "content": call}]
        body = {
            "messages": [*messages, {"role": "user", "content": utterance}],
            "grammar": f"root ::= {' | '.join(_rule(*tool) for tool in tools.items())}{_VALUES}",
        }
        async with aiohttp.request("POST", f"{self.url}/chat/completions", json=body) as response:
            if response.status != 200:
                raise ModelError(f"the model's server answered HTTP {response.status}")
            return str((await response.json())["choices"][0]["message"]["content"])


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve the sample, with speech and a tuned model.")
    add_serving_arguments(parser, default_port=7703)
    parser.add_argument("--llm", required=True, metavar="URL", help="a llama.cpp server")
    arguments = parser.parse_args()
    app = web.Application()
    add_jarvis_routes(app, TunedBrain(arguments.llm), speak=mount_speech(app))
    serve(app, host=arguments.host, port=arguments.port, exit_with_stdin=arguments.exit_with_stdin)


if __name__ == "__main__":
    main()
