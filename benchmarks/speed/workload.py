"""The cases that every contender runs: "set a timer for N seconds", which must call set_timer with N."""

import json

AT_ONCE = 16
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "set_timer",
            "description": "Start a countdown timer.",
            "parameters": {
                "type": "object",
                "properties": {"duration_seconds": {"type": "integer"}, "label": {"type": "string"}},
                "required": ["duration_seconds"],
            },
        },
    }
]


def utterance(number: int) -> str:
    return f"set a timer for {number} seconds"


def suite(count: int) -> str:
    cases = (
        f"  - utterance: {utterance(n)}\n    tool: set_timer\n    args: {{duration_seconds: {n}}}\n"
        for n in range(count)
    )
    return f"tools: {json.dumps(TOOLS)}\ncases:\n{''.join(cases)}"


async def ask(session, url: str, words: str) -> list:
    """The first call's name and arguments."""
    body = {"model": "default", "messages": [{"role": "user", "content": words}], "tools": TOOLS}
    async with session.post(f"{url}/chat/completions", json=body) as response:
        function = (await response.json())["choices"][0]["message"]["tool_calls"][0]["function"]
    return [function["name"], json.loads(function["arguments"])]


def expected(number: int) -> list:
    return ["set_timer", {"duration_seconds": number}]
