"""The newer contract, in which an atom never sees a credential and declares what it changes."""

import ast
import re
from collections.abc import Iterator
from typing import Literal

import msgspec

from callsheet.atoms.lint.library import Trace
from callsheet.atoms.lint.scopes import Scan
from callsheet.atoms.rules import finding
from callsheet.atoms.source import FunctionNode, assigned_value, parameters
from callsheet.model.findings import Finding

_ACTIVE = (ast.Call, ast.Await, ast.Lambda, ast.NamedExpr)


class _Policy(msgspec.Struct, forbid_unknown_fields=True):
    effect: Literal["read", "write", "notify", "destructive"] = "read"
    approval: Literal["never", "required"] = "never"
    idempotency_fields: list[str] = []
    consequence: str = ""


def nexus_call_findings(scan: Scan, function: FunctionNode, bundle: str, trace: Trace) -> Iterator[Finding]:
    name, line = function.name, function.lineno
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)+", name) or not name.startswith(f"{bundle}_"):
        message = f'"{name}" is not lower snake case that starts with "{bundle}_"'
        yield finding("function-name", line, message, f"name it and its file as in {bundle}_get_item")

    hint = "remove it: nexus_call adds the credentials to each request"
    for parameter, _ in parameters(function):
        if parameter.arg == "auth_info":
            yield finding("no-credentials", parameter.lineno, "it takes auth_info", hint)
    for node, _ in scan.reads:
        if node.id == "_get_nexus_token":
            yield finding("no-credentials", node.lineno, "it calls _get_nexus_token", hint)

    if bindings := scan.module.bindings.get("nexus_call"):
        yield finding(
            "nexus-call", bindings[0].line, "it defines or imports nexus_call", "remove this: it is injected"
        )
    elif not any(node.id == "nexus_call" for node, _ in scan.reads):
        yield finding(
            "nexus-call", line, "it never uses nexus_call", "send requests with await nexus_call(METHOD, URL)"
        )

    yield from _top_level_findings(scan.tree.body)
    yield from _policy_findings(scan, function, trace)


def _top_level_findings(body: list[ast.stmt]) -> Iterator[Finding]:
    for statement in body:
        if isinstance(statement, FunctionNode | ast.ClassDef) and statement.decorator_list:
            line = statement.decorator_list[0].lineno
            yield finding("inert-module", line, "a decorator runs at import", "call it inside the function")
        evaluated: list[ast.AST]
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                evaluated = [statement.args, *filter(None, [statement.returns])]
            case ast.ClassDef():
                yield from _top_level_findings(statement.body)
                evaluated = [*statement.bases, *statement.keywords]
            case (
                ast.Import()
                | ast.ImportFrom()
                | ast.Assign()
                | ast.AnnAssign()
                | ast.Pass()
                | ast.Expr(ast.Constant())
            ):
                evaluated = [statement]
            case _:
                yield finding(
                    "inert-module", statement.lineno, "this runs at import", "move it into the function"
                )
                continue
        if active := [node for each in evaluated for node in ast.walk(each) if isinstance(node, _ACTIVE)]:
            message = "a call, await, lambda or := is evaluated at import"
            yield finding("inert-module", active[0].lineno, message, "move it into the function")


def _policy_findings(scan: Scan, function: FunctionNode, trace: Trace) -> Iterator[Finding]:
    node = assigned_value(scan.tree, "ATOM_POLICY")
    try:
        policy = msgspec.convert(ast.literal_eval(node), _Policy) if node else _Policy()
    except (ValueError, TypeError, msgspec.ValidationError) as error:
        problem = str(error) if isinstance(error, msgspec.ValidationError) else "it is not a literal"
        hint = f"write a literal dict with the keys {', '.join(_Policy.__struct_fields__)}"
        yield finding("policy", (node or function).lineno, f"ATOM_POLICY is invalid: {problem}", hint)
        return
    for message, hint in _policy_problems(policy, {each.arg for each, _ in parameters(function)}):
        yield finding("policy", (node or function).lineno, message, hint)
    for request in trace.requests:
        if "DELETE" in request.methods and policy.effect != "destructive":
            hint = 'set "effect": "destructive" in ATOM_POLICY'
            yield finding(
                "policy", request.line, "it can send a DELETE, and is not declared destructive", hint
            )
        elif not node and (writes := sorted({"POST", "PUT", "PATCH"}.intersection(request.methods))):
            hint = 'declare ATOM_POLICY, with "effect": "read" if this changes nothing'
            yield finding("policy", request.line, f"it can send a {writes[0]}, and has no policy", hint)


def _policy_problems(policy: _Policy, names: set[str]) -> Iterator[tuple[str, str]]:
    if policy.effect != "read" and not policy.consequence.strip():
        yield f'the effect "{policy.effect}" needs a consequence', 'say in "consequence" what a run changes'
    if policy.effect != "read" and not policy.idempotency_fields:
        yield (
            f'the effect "{policy.effect}" needs idempotency_fields',
            "list the parameters that identify a run",
        )
    for unknown in (each for each in policy.idempotency_fields if each not in names):
        yield f'the idempotency field "{unknown}" is no parameter', f"choose from {', '.join(sorted(names))}"
    if policy.effect == "destructive" and policy.approval != "required":
        yield "a destructive atom needs approval", 'set "approval": "required"'
