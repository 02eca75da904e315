"""Loading the Berkeley Function Calling Leaderboard's single-turn questions and answers as cases."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from callsheet.conversations.matchers.bfcl import OPTIONAL, argument_problems
from callsheet.conversations.suites.ids import settle_ids
from callsheet.model.case import Briefing, Case, Expectation, ExpectedCall, Tool, Turn
from callsheet.model.errors import Location, UsageError
from callsheet.support.documents.json_reader import JsonLinesDocument
from callsheet.support.documents.source import MAX_SUITE_BYTES, NotASuiteError, Source
from callsheet.support.files import read_text

ANSWERS_FOLDER = "possible_answer"

_JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}
_OTHER_RULES = re.compile(r"java|multi_turn|memory|web_search")
_Row = TypeVar("_Row")


class _Message(Struct):
    role: Literal["system", "user", "assistant"]
    content: str


class _Function(Struct):
    name: str
    description: str = ""
    parameters: dict[str, Any] = {}


class _Parameters(Struct):
    properties: dict[str, dict[str, Any]] = {}
    required: list[str] = []


class _Question(Struct):
    id: str
    question: list[list[_Message]]
    function: list[_Function] = []


class _Answer(Struct):
    id: str
    ground_truth: list[dict[str, dict[str, list[Any]]]]


def is_bfcl(first_row: dict[str, Any]) -> bool:
    return "id" in first_row and (isinstance(first_row.get("question"), list) or "ground_truth" in first_row)


def load_bfcl(path: Path, text: str, *, suite: str, files: dict[Path, Path]) -> list[Case]:
    cases = []
    answers = None
    for question, where in _rows(path, text, _Question):
        category = re.sub(r"_[\d-]+$", "", question.id)
        if _OTHER_RULES.search(category) or len(question.question) != 1 or not question.question[0]:
            hint = "use its simple_python, multiple, parallel, relevance and irrelevance files, live or not"
            raise UsageError(f'BFCL\'s "{category}" questions are not supported', where=where, hint=hint)
        if category.endswith("irrelevance"):
            expect = Expectation(calls=())
        elif category.endswith("relevance"):
            expect = Expectation(any_call=True)
        else:
            answers = answers or _answers(path, files)
            if question.id not in answers:
                raise UsageError(f'"{question.id}" has no answer in {ANSWERS_FOLDER}/', where=where)
            expect = Expectation(calls=tuple(_calls(answers[question.id], where.line)))
        cases.append(_case(question, expect, category, suite, where))
    return settle_ids(cases, [None] * len(cases), path)


def _rows(path: Path, text: str, kind: type[_Row]) -> Iterator[tuple[_Row, Location]]:
    source = Source(path)
    for row, place in JsonLinesDocument(text, source).items():
        if kind is _Question and isinstance(row, dict) and "ground_truth" in row and "question" not in row:
            hint = "give the questions file; it finds its answers"
            raise NotASuiteError("this file holds BFCL's answers", where=Location(str(path)), hint=hint)
        yield _converted(row, kind, source.at(place)), source.at(place)


def _converted(value: object, kind: type[_Row], where: Location) -> _Row:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise UsageError(f"not in BFCL's format: {error}", where=where) from error


def _answers(questions: Path, files: dict[Path, Path]) -> dict[str, _Answer]:
    path = questions.parent / ANSWERS_FOLDER / questions.name
    if not path.is_file():
        hint = f"copy BFCL's answers to {path}"
        raise UsageError("these BFCL questions have no answers", where=Location(str(questions)), hint=hint)
    files.setdefault(path.resolve(), path)
    answers: dict[str, _Answer] = {}
    for answer, where in _rows(path, read_text(path, limit=MAX_SUITE_BYTES), _Answer):
        if answers.setdefault(answer.id, answer) is not answer:
            raise UsageError(f'duplicate id "{answer.id}"', where=where)
    return answers


def _calls(answer: _Answer, line: int | None) -> Iterator[ExpectedCall]:
    for call in answer.ground_truth:
        for name, allowed in call.items():
            yield ExpectedCall(_sendable(name), allowed, line=line)


def _sendable(name: str) -> str:
    return name.replace(".", "_")


def _case(question: _Question, expect: Expectation, category: str, suite: str, where: Location) -> Case:
    *earlier, last = question.question[0]
    system = "\n\n".join(message.content for message in earlier if message.role == "system")
    for function in question.function:
        _converted(function.parameters, _Parameters, where)
    tools = [
        Tool.of(_sendable(each.name), each.description, _json_schema(each.parameters))
        for each in question.function
    ]
    briefing = Briefing.of(tools, system or None)
    flaw = next(_flaws(briefing, expect, last), None)
    return Case(
        suite=suite,
        id=question.id,
        turns=(Turn(expect, last.content, line=where.line),),
        line=where.line,
        category=category,
        skip=f"flawed BFCL row: {flaw}" if flaw else None,
        history=tuple(msgspec.to_builtins(message) for message in earlier if message.role != "system"),
        briefing=briefing,
        until="first_response",
        rules="bfcl",
    )


def _json_schema(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    converted = dict(schema)
    if isinstance(kind := schema.get("type"), str):
        converted["type"] = _JSON_TYPES.get(kind, kind)
    if isinstance(properties := schema.get("properties"), dict):
        converted["properties"] = {name: _json_schema(each) for name, each in properties.items()}
    for key in schema.keys() & {"items", "additionalProperties"}:
        converted[key] = _json_schema(schema[key])
    return converted


def _flaws(briefing: Briefing, expect: Expectation, last: _Message) -> Iterator[str]:
    """Why the row cannot be asked, or why its own answer would not pass."""
    if last.role != "user":
        yield "it does not end with the user's message"
    for call in expect.calls or ():
        tool = briefing.tool(call.tool)
        if tool is None:
            yield f"the answer calls {call.tool}, which is not offered"
            continue
        for name, options in call.args.items():
            if name not in tool.parameters.get("properties", {}):
                yield f'the answer gives {call.tool} "{name}", which its schema lacks'
            elif not options:
                yield f'the answer allows no value for "{name}"'
            elif not _can_pass(name, options, tool.parameters):
                yield f'no value that the answer allows for "{name}" passes BFCL\'s own rules'
        for name in tool.parameters.get("required", ()):
            if name not in call.args:
                yield f'the answer lacks "{name}", which {call.tool} requires'


def _can_pass(name: str, options: list[Any], parameters: dict[str, Any]) -> bool:
    if OPTIONAL in options and name not in parameters.get("required", ()):
        return True
    alone = {"properties": parameters["properties"]}
    values = (value for option in options for value in (option, _example(option)))
    return any(not argument_problems({name: options}, {name: value}, alone) for value in values)


def _example(option: Any) -> Any:
    """A value that an option allows. In an object, each key holds its own list of options."""
    if isinstance(option, list):
        return [_example(item) for item in option]
    if isinstance(option, dict):
        return {key: each[0] if isinstance(each, list) and each else each for key, each in option.items()}
    return option
