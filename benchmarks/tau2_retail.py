"""tau2-bench's retail tasks as goal cases, with its real tools and database behind `execute` and `hooks`.

It needs tau2-bench installed beside Callsheet, and TAU2_DATA_DIR. This module is also the suite's world.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import callsheet
from callsheet.conversations.audit import audit_run
from callsheet.model.results import Run

os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # Or importing tau2 fetches a price list.

from tau2.domains.retail.data_model import RetailDB
from tau2.domains.retail.environment import get_environment, get_tasks
from tau2.domains.retail.utils import RETAIL_DB_PATH
from tau2.environment.toolkit import ToolType

MODULE = "benchmarks.tau2_retail"
GOODBYE = "Thank you for getting in touch."

Action = tuple[str, dict[str, Any]]

_DATABASE = Path(RETAIL_DB_PATH).read_bytes()
_shop = get_environment()
_TASKS = {task.id: task for task in get_tasks(None)}


def before(case: object) -> None:
    _shop.tools.db = RetailDB.model_validate_json(_DATABASE)


def state(context: object) -> Any:
    return _shop.tools.db.model_dump()


def _run_tool(name: str, /, **args: Any) -> Any:
    return _shop.to_json_str(_shop.make_tool_call(name, **args))


__all__ = [tool.name for tool in _shop.get_tools()]
globals().update({name: partial(_run_tool, name) for name in __all__})


def _reference(task_id: str) -> list[Action]:
    return [(each.name, each.arguments) for each in _TASKS[task_id].evaluation_criteria.actions or ()]


@cache
def _last_write(task_id: str) -> int | None:
    """The last reference action that writes and does not raise, found with tau2 alone."""
    tools, last = type(_shop.tools)(RetailDB.model_validate_json(_DATABASE)), None
    for index, (name, args) in enumerate(_reference(task_id)):
        if tools.tool_type(name) == ToolType.WRITE:
            try:
                tools.use_tool(name, **args)
            except ValueError:
                continue
            last = index
    return last


def _altered(task_id: str) -> list[Action]:
    """Another valid reason or street where the write has one, else an id that the tool refuses."""
    actions, index = _reference(task_id), _last_write(task_id)
    if index is not None:
        name, args = actions[index]
        if "reason" in args:
            is_mistake = args["reason"] == "ordered by mistake"
            change = {"reason": "no longer needed" if is_mistake else "ordered by mistake"}
        else:
            key = "address1" if "address1" in args else "payment_method_id"
            change = {key: args[key] + "1"}
        actions[index] = name, args | change
    return actions


def _agent(actions_of: Callable[[str], list[Action]]) -> Callable[..., Any]:
    def respond(messages: list[dict[str, Any]], tools: object, context: dict[str, Any]) -> Any:
        done = sum(each["role"] == "tool" for each in messages)
        for name, args in actions_of(context["task"])[done:]:
            function = {"name": name, "arguments": json.dumps(args)}
            call = {"id": f"call{done}", "type": "function", "function": function}
            return {"role": "assistant", "content": None, "tool_calls": [call]}
        return {"role": "assistant", "content": GOODBYE}

    return respond


AGENTS = {"reference": _agent(_reference), "altered": _agent(_altered), "idle": _agent(lambda _: [])}


def _case(task_id: str) -> dict[str, Any]:
    solution = [{"tool": name, "args": args} for name, args in _reference(task_id)]
    return {
        "id": task_id,
        "utterance": _TASKS[task_id].user_scenario.instructions.reason_for_call,
        "user": {},
        "context": {"task": task_id},
        **({"solution": solution} if solution else {"state": "unchanged"}),
    }


def _play(agent: str, task_ids: list[str], output: Path | None) -> Run:
    suite = {
        "execute": f"python:{MODULE}",
        "hooks": f"python:{MODULE}",
        "tools": [tool.openai_schema for tool in _shop.get_tools()],
        "max_rounds": 30,
        "cases": [_case(each) for each in task_ids],
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "retail.json")
        path.write_text(json.dumps(suite), encoding="utf-8")
        return callsheet.run(path, target=AGENTS[agent], jobs=1, output=output)


def _measure(agent: str, task_ids: list[str], folder: Path | None) -> bool:
    """Prints one agent's row, and returns whether each task had the outcome that tau2's tools call for."""
    writing = {each for each in task_ids if _last_write(each) is not None}
    started, working = time.perf_counter(), time.process_time()
    run = _play(agent, task_ids, folder / f"{agent}.json" if folder else None)
    seconds, work = time.perf_counter() - started, time.process_time() - working
    outcomes = {each.key.id: each.outcome for each in run.results}
    should_fail = set() if agent == "reference" else writing
    wrong = [each for each in task_ids if outcomes[each] != ("fail" if each in should_fail else "pass")]
    passed = [each for each in task_ids if outcomes[each] == "pass"]
    layers = sorted({each.blamed.layer for each in run.results if each.blamed})
    print(f"{agent}: {len(passed)} of {len(task_ids)} pass; {len(writing)} tasks write; layers {layers}")
    print(f"  unexpected outcomes: {wrong}")
    print(f"  a task took {seconds / len(task_ids):.2f} s, and {work / len(task_ids):.2f} s of processor")
    if agent != "reference":
        print(f"  passed: {passed}", flush=True)
        return not wrong
    named = [each.id for each in audit_run(run).idle_passes]
    print(f"  audit says that an idle agent passes: {named}", flush=True)
    return not wrong and {*named} == {*task_ids} - writing


def _main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", choices=AGENTS, action="append", help="By default, each.")
    parser.add_argument("--tasks", type=int, help="Only the first so many.")
    parser.add_argument("--results", type=Path, help="A folder to keep the results files in.")
    given = parser.parse_args()
    task_ids = list(_TASKS)[: given.tasks]
    held = [_measure(agent, task_ids, given.results) for agent in given.agent or AGENTS]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.modules[MODULE] = sys.modules[__name__]  # One database, and not a second for the suite's import.
    sys.exit(_main())
