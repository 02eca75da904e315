"""Decide the next step. Nothing is stored: the memory is rebuilt from the conversation each time."""

from datetime import date

from callsheet_sample.conversation import Call, Calls, Question, Reply, Situation, Step, Turn
from callsheet_sample.grammar import entities
from callsheet_sample.grammar.planning import PREVIOUS, Memory, Plan, Request, make_plan
from callsheet_sample.grammar.replies import word_reply
from callsheet_sample.grammar.text import normalise, without_commas
from callsheet_sample.outcomes import read_outcome
from callsheet_sample.toolbox import PARAMETERS

REMEMBERED_TURNS = 12


async def grammar_brain(situation: Situation) -> Step:
    *earlier, turn = situation.turns[-REMEMBERED_TURNS - 1 :]
    memory = Memory()
    for past in earlier:
        _remember(past, memory)
    plan = make_plan(turn.utterance, memory)
    today = situation.now.date()
    if turn.results:
        return _after_results(plan, turn, memory, situation)
    if not plan.requests:
        return Reply(plan.remark)
    rounds = _rounds(plan)
    if missing := [request.tool for request in rounds[0] if request.tool not in situation.tool_names]:
        return Reply(f"Sorry, I can't do that here: I have no {missing[0]} tool.")
    return plan.question or _calls(rounds[0], memory, today)


def _after_results(plan: Plan, turn: Turn, memory: Memory, situation: Situation) -> Step:
    reply = word_reply(turn.results, situation.now.date())
    remaining = _rounds(plan)[turn.rounds :]
    if not remaining or plan.question or any(read_outcome(result.output).error for result in turn.results):
        return Reply(reply)
    memory.number = None
    _note_quantity(turn, memory)
    if memory.number is not None and all(request.tool in situation.tool_names for request in remaining[0]):
        return _calls(remaining[0], memory, situation.now.date())
    return Reply(f"{reply} I couldn't do the rest.")


def _rounds(plan: Plan) -> list[list[Request]]:
    """Requests go out together, except that one which needs a result waits for it."""
    rounds: list[list[Request]] = []
    for request in plan.requests:
        if not rounds or PREVIOUS in request.slots.values():
            rounds.append([])
        rounds[-1].append(request)
    return rounds


def _calls(requests: list[Request], memory: Memory, today: date) -> Step:
    calls = []
    for request in requests:
        arguments = {key: request.slots[key] for key in PARAMETERS[request.tool] if key in request.slots}
        for key, value in request.slots.items():
            if value is PREVIOUS:
                arguments[key] = memory.unit if key == "from_unit" else memory.number
        if None in arguments.values():
            return Reply("Sorry, I don't know which amount you mean. Say the number and its unit.")
        if request.tool in ("get_weather", "get_score"):
            day = entities.resolve_day(arguments.get("day", "today"), today, past=request.tool == "get_score")
            if day is None:
                return Reply("Sorry, there is no such date.")
            arguments["day"] = day.isoformat()
        calls.append(Call(request.tool, arguments))
    return Calls(tuple(calls))


def _remember(turn: Turn, memory: Memory) -> None:
    plan = make_plan(turn.utterance, memory)
    asked = any(isinstance(message, Question) for message in turn.messages)
    memory.waiting = plan if plan.question and asked else None
    if plan.requests and not plan.question:
        memory.requests += plan.requests
        if plan.requests[-1].tool in ("calculate", "convert_measurement", "get_weather"):
            memory.number = None
            _note_quantity(turn, memory)


def _note_quantity(turn: Turn, memory: Memory) -> None:
    """Keep the number that the turn came to, for "double that" and "what is that in celsius"."""
    if turn.results:
        last = turn.results[-1]
        outcome = read_outcome(last.output)
        memory.number = outcome.number
        if last.call.name == "get_weather":
            stated = entities.units(without_commas(normalise(str(outcome.data))))
            memory.unit = "celsius" if any(unit == "celsius" for _, unit in stated) else "fahrenheit"
        elif last.call.name == "convert_measurement":
            memory.unit = last.call.arguments.get("to_unit")
        return
    # A client that never saw the calls sends back only the words of the reply.
    said = " ".join(message.text for message in turn.messages if isinstance(message, Reply))
    if not said.startswith("Sorry"):
        words = normalise(said)
        memory.number = next((value for _, value in reversed(entities.numbers(words))), None)
        memory.unit = next((unit for _, unit in reversed(entities.units(words))), memory.unit)
