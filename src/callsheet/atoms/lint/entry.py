"""The atom's own function: finding it, and judging its signature."""

import ast
from collections.abc import Iterator

from callsheet.atoms.lint.scopes import Scan
from callsheet.atoms.rules import finding
from callsheet.atoms.source import FunctionNode, parameters, text_of, unquoted
from callsheet.model.atom import Contract
from callsheet.model.findings import Finding
from callsheet.support.text import excerpt, most_alike

_DICT_TYPES = {"builtins.dict", "typing.Dict", "builtins.Dict"}  # The last is reported as undefined.
_NEVER_A_DICT = (ast.Constant, ast.JoinedStr, ast.List, ast.ListComp, ast.Tuple, ast.Set, ast.SetComp)


def find_entry(scan: Scan, name: str) -> FunctionNode | None:
    """The last top-level function of that name, which is the one that Python keeps."""
    functions = (each for each in reversed(scan.tree.body) if isinstance(each, FunctionNode))
    return next((function for function in functions if function.name == name), None)


def contract_of(scan: Scan, function: FunctionNode | None) -> Contract:
    """The contract that the file means to keep, so that one which fits neither gets the nearer remedies."""
    if function and any(each.arg == "auth_info" for each, _ in parameters(function)):
        return "auth-info"
    is_newer = isinstance(function, ast.AsyncFunctionDef) or scan.reads_of("nexus_call")
    return "nexus-call" if is_newer else "auth-info"


def missing_entry(scan: Scan, name: str) -> Finding:
    lines = {each.name: each.lineno for each in scan.tree.body if isinstance(each, FunctionNode)}
    close = most_alike(name, lines, cutoff=0.4)
    if not name.isidentifier():
        hint = "rename the file: no function can have this name"
    elif close:
        hint = f'rename "{close[0]}" to "{name}", or rename the file'
    else:
        hint = f"define {name} at the top level of the file"
    return finding("function-name", lines[close[0]] if close else 1, f'no top-level function "{name}"', hint)


def common_findings(scan: Scan, function: FunctionNode, contract: Contract) -> Iterator[Finding]:
    """What both contracts ask."""
    name, line = function.name, function.lineno
    is_async = isinstance(function, ast.AsyncFunctionDef)
    if is_async and contract == "auth-info":
        hint = "use a plain def; an async atom takes no auth_info, and is for --contract nexus-call"
        yield finding("function-name", line, f"{name} is an async def", hint)
    elif not is_async and contract == "nexus-call":
        hint = "use async def; a plain def takes auth_info, and is for --contract auth-info"
        yield finding("function-name", line, f"{name} is not an async def", hint)
    for binding in scan.module.bindings[name]:
        if binding.line > line and binding.place.scope is scan.module:
            message = f"{name} is replaced after it is defined"
            yield finding("function-name", binding.line, message, "give this another name")
    for node, place in scan.reads_of(name):
        if isinstance(node.ctx, ast.Del) and node.lineno > line and place.scope is scan.module:
            yield finding("function-name", node.lineno, f"{name} is deleted", "remove this del")
    if not (ast.get_docstring(function, clean=False) or "").strip():
        strays = [
            each.lineno for each in function.body[1:] if isinstance(each, ast.Expr) and text_of(each.value)
        ]
        hint = "say in a docstring what it does: search and assistants choose tools by it"
        if strays:
            hint = f"move the text on line {strays[0]} up to be the function's first statement"
        yield finding("docstring", line, f"{name} has no docstring", hint)


def auth_info_findings(scan: Scan, function: FunctionNode) -> Iterator[Finding]:
    name, line = function.name, function.lineno
    first = next(iter((*function.args.posonlyargs, *function.args.args)), None)
    signature = f"start it as def {name}(auth_info: dict, …)"
    if first is None or first.arg != "auth_info":
        message = (
            f'the first parameter is "{first.arg}", not auth_info' if first else "it has no first parameter"
        )
        yield finding("auth-info", first.lineno if first else line, message, signature)
    elif not _is_dict(scan, first.annotation):
        yield finding("auth-info", first.lineno, f"auth_info {_declared(first.annotation)}", signature)

    if not _is_dict(scan, function.returns):
        hint = 'declare -> dict, and wrap anything else, as in {"records": items}'
        yield finding(
            "returns-dict",
            (function.returns or function).lineno,
            f"its result {_declared(function.returns)}",
            hint,
        )

    scope = scan.functions[function]
    values = [each.value for each in scope.returns if each.value]
    if scope.yields:
        yield finding(
            "return-value", scope.yields[0], f"{name} is a generator", "return a dict instead of yielding"
        )
    elif all(isinstance(value, _NEVER_A_DICT) for value in values):
        message = f"{name} never returns {'a dict' if values else 'a value'}"
        yield finding("return-value", values[0].lineno if values else line, message, "end it with return {…}")


def _is_dict(scan: Scan, annotation: ast.expr | None) -> bool:
    node = unquoted(annotation)
    return bool(
        scan.meanings(node.value if isinstance(node, ast.Subscript) else node, scan.module) & _DICT_TYPES
    )


def _declared(annotation: ast.expr | None) -> str:
    return (
        f"is annotated {excerpt(ast.unparse(annotation), 60)}, not dict"
        if annotation
        else "has no annotation"
    )
