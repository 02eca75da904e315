"""A model that answers BFCL's questions from its answer files, read without Callsheet's loader."""

import json

from tests.scripted import call, calls, last_said

LEFT_OUT = ""


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def sent_name(name):
    return name.replace(".", "_")


class Oracle:
    """`change(question, right_calls, allowed_values)` gives the calls to make, each a (name, arguments)."""

    def __init__(self, folder, change=None, pick=0):
        self._change, self._pick = change, pick
        answers = (row for path in (folder / "possible_answer").glob("*.json") for row in rows(path))
        self._truth = {row["id"]: row["ground_truth"] for row in answers}
        self._questions = {}
        for question in (row for path in folder.glob("*.json") for row in rows(path)):
            key = self._key(question["question"][0][-1]["content"], question["function"])
            assert self._questions.setdefault(key, question) is question, "a request must name one question"

    @staticmethod
    def _key(text, functions):
        offered = (
            (sent_name(each["name"]), each["description"], *each["parameters"]["properties"])
            for each in functions
        )
        return (text.strip(), *offered)

    def _allowed(self, question):
        """For each right call, the values that each argument may take."""
        return [each for expected in self._truth.get(question["id"], ()) for each in expected.values()]

    def answer(self, body):
        question = self._questions[self._key(last_said(body), [tool["function"] for tool in body["tools"]])]
        required = {each["name"]: each["parameters"].get("required", ()) for each in question["function"]}
        right = [
            (sent_name(name), self._arguments(allowed, required[name]))
            for expected in self._truth.get(question["id"], ())
            for name, allowed in expected.items()
        ]
        made = self._change(question, right, self._allowed(question)) if self._change else right
        return calls(*(call(name, json.dumps(args)) for name, args in made)) if made else "I cannot do that."

    def _arguments(self, allowed, required=()):
        choices = {
            name: [each for each in options if each != LEFT_OUT or name not in required]
            for name, options in allowed.items()
        }
        picked = {name: options[self._pick] for name, options in choices.items()}
        return {name: self._value(option) for name, option in picked.items() if option != LEFT_OUT}

    def _value(self, option):
        if isinstance(option, list):
            return [self._value(item) for item in option]
        if isinstance(option, dict) and all(isinstance(each, list) for each in option.values()):
            return self._arguments(option)
        return option


def altered(value):
    """Another value of the same type, so that only comparing values can tell."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value * 2 + 7919
    if isinstance(value, list):
        return [*value[:-1], altered(value[-1])] if value else ["other"]
    if isinstance(value, dict):
        name = next(iter(value), "other")
        return {**value, name: altered(value.get(name))}
    return f"{value}x"
