"""A real OpenAI-style server that says what a test scripts, and a short way to run a suite against it."""

import inspect
import json
import textwrap
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web


def call(name, arguments=None, /, **args):
    given = json.dumps(args) if arguments is None else arguments
    return {"type": "function", "function": {"name": name, "arguments": given}}


def calls(*made):
    return {"content": None, "tool_calls": [{"id": f"id{n}", **each} for n, each in enumerate(made)]}


def beside(words, *made):
    """One response that says `words` and makes calls."""
    return {**calls(*made), "content": words}


def completion(message):
    """`message` is a reply's text, one call, or a whole message."""
    if isinstance(message, str):
        message = {"content": message}
    elif "function" in message:
        message = calls(message)
    reason = "tool_calls" if message.get("tool_calls") else "stop"
    choice = {"message": {"role": "assistant", **message}, "finish_reason": reason}
    return {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 2}}


def sse(*chunks, done=True):
    """A streamed response. Each chunk is a delta, unless it has `choices` or `error` of its own."""
    whole = [c if c.keys() & {"choices", "error"} else {"choices": [{"delta": c}]} for c in chunks]
    body = "".join(f"data: {json.dumps(each)}\n\n" for each in whole) + ("data: [DONE]\n\n" if done else "")
    return web.Response(text=body, content_type="text/event-stream")


class ScriptedModel:
    """Gives `answers` in turn, and then the last one again. An answer may be a function of the request."""

    def __init__(self, serve, *answers):
        self.answers, self.requests, self.headers = answers, [], []
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._answer)
        self.url = serve(app) + "/v1"
        self.target = f"openai:{self.url}"

    async def _answer(self, request):
        body = await request.json()
        answer = self.answers[min(len(self.requests), len(self.answers) - 1)]
        self.requests.append(body)
        self.headers.append(request.headers)
        if inspect.isfunction(answer):
            answer = answer(body)
            answer = await answer if inspect.isawaitable(answer) else answer
        return answer if isinstance(answer, web.StreamResponse) else web.json_response(completion(answer))


def last_said(body):
    return next(each["content"] for each in reversed(body["messages"]) if each["role"] == "user")


def tools_yaml(*names):
    """A suite's `tools:` line, for tools that take any arguments."""
    specs = [
        {"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for name in names
    ]
    return f"tools: {json.dumps(specs)}\n"


@dataclass
class Ran:
    code: int
    text: str
    results: dict | None

    @property
    def entries(self):
        return self.results["test_results"]

    @property
    def outcomes(self):
        return [entry["outcome"] for entry in self.entries]

    @property
    def findings(self):
        return self.entries[0]["findings"]

    @property
    def verdict(self):
        """Of the first case: "pass", or its outcome, layer and rule, as in "fail routing wrong-tool"."""
        entry = self.entries[0]
        errors = [each for each in self.findings if each["message"] == entry["failure_reason"]]
        return " ".join([entry["outcome"], *([entry["layer"], errors[0]["rule"]] if errors else [])])

    @property
    def warnings(self):
        return [each["rule"] for each in self.findings if each["severity"] == "warning"]


def run_suite(cli, suite, *flags, name="suite.yaml", output="out.json"):
    """Write `suite` in the working folder, run it, and read the results."""
    Path(name).write_text(textwrap.dedent(suite), encoding="utf-8")
    finished = cli("run", name, "-o", output, *flags)
    assert "Traceback" not in finished.text, finished.text
    results = json.loads(Path(output).read_text(encoding="utf-8")) if Path(output).exists() else None
    return Ran(finished.code, finished.text, results)
