"""Deeper checks that need only names: undefined, unused, and called at import."""

import ast
import builtins
import sys
from collections.abc import Collection, Iterator
from itertools import chain, islice

from callsheet.atoms.lint.scopes import Place, Scan, Scope, is_main_guard
from callsheet.atoms.rules import finding
from callsheet.atoms.source import FunctionNode, parameters
from callsheet.model.findings import Finding
from callsheet.support.text import excerpt, nearest

_ALWAYS_DEFINED = {name for name in vars(builtins) if name != "_" and not name.startswith("@")} | {
    *(
        "__file__",
        "__builtins__",
        "__annotations__",
        "__class__",
        "__module__",
        "__qualname__",
        "WindowsError",
    )
}
_MAX_SUGGESTED = 200  # Names to compare a misspelling with, so that a huge file stays quick.
_TEXT_METHODS = {"strip", "lstrip", "rstrip", "lower", "upper", "split", "removeprefix", "removesuffix"}
# Calls that only build a value.
_INERT = (
    *(
        f"builtins.{name}."
        for name in ("dict", "list", "set", "frozenset", "tuple", "str", "int", "float", "bool")
    ),
    *(
        f"builtins.{name}."
        for name in ("bytes", "range", "len", "sorted", "min", "max", "zip", "enumerate", "object")
    ),
    *(
        "re.",
        "typing.",
        "collections.",
        "dataclasses.",
        "enum.",
        "functools.",
        "decimal.",
        "string.",
        "math.",
    ),
    *(
        "logging.getLogger.",
        "datetime.timedelta.",
        "datetime.timezone.",
        "pathlib.Path.",
        "types.",
        "urllib.parse.",
        "os.environ.get.",
        "os.getenv.",
    ),
)


def undefined_names(scan: Scan, injected: Collection[str] = ()) -> Iterator[Finding]:
    lazy_annotations = _has_lazy_annotations(scan)
    typing_only = {
        name
        for name, bindings in scan.module.bindings.items()
        if all(scan.is_for_type_checkers(binding.place) for binding in bindings)
    }
    for node, place in scan.reads:
        name = node.id
        if name in place.scope.bindings and not typing_only:
            continue
        owner = place.scope.owner_of(name)
        if owner is not None and not (owner is scan.module and name in typing_only):
            continue
        if name in _ALWAYS_DEFINED or name in injected or place.catches_name_error:
            continue
        if (place.is_annotation and lazy_annotations) or scan.is_for_type_checkers(place):
            continue
        if owner is None and scan.star_modules:
            message = f'"{name}" is undefined, unless it comes from {scan.star_modules[0]}'
            yield finding("star-import", node.lineno, message, "import it by name instead of with *")
        else:
            yield finding(
                "undefined-name", node.lineno, f'undefined name "{name}"', _remedy(scan, name, place)
            )


def names_without_a_value(scan: Scan, function: FunctionNode | None) -> Iterator[Finding]:
    """Names that the file binds, but never by the time that they are read. A doubt is no finding."""
    for node, place in scan.early_reads:
        if node.id in place.scope.bindings and _is_too_early(scan, node.id, place):
            line = place.scope.bindings[node.id][0].line
            hint = f"give it a value first, or use another name on line {line}"
            yield finding("undefined-name", node.lineno, f'"{node.id}" is read before it has a value', hint)

    entry = function and scan.functions[function]
    for scope in (scan.module, *scan.functions.values()):
        for name, bindings in scope.bindings.items():
            if bindings[0].last_line and all(each.last_line for each in bindings):
                yield from _reads_outside_handlers(scan, scope, name)
    for name, bindings in scan.module.bindings.items():
        if name not in _ALWAYS_DEFINED and all(
            any(map(is_main_guard, each.place.guards)) for each in bindings
        ):
            for node, place in scan.reads_of(name):
                if place.scope is entry and place.scope.owner_of(name) is scan.module:
                    message = f'"{name}" is defined only when the file is run as a script'
                    yield finding("undefined-name", node.lineno, message, "move it out of if __name__ == …")


def _is_too_early(scan: Scan, name: str, place: Place) -> bool:
    if name in scan.shared_names or place.catches_name_error or scan.is_for_type_checkers(place):
        return False
    if place.in_loop and not all(each.is_update for each in place.scope.bindings[name]):
        return False
    if place.is_annotation and (sys.version_info >= (3, 14) or _has_lazy_annotations(scan)):
        return False
    if place.scope is scan.module:
        return name not in _ALWAYS_DEFINED and not scan.star_modules
    return place.scope.kind == "function"


def _reads_outside_handlers(scan: Scan, scope: Scope, name: str) -> Iterator[Finding]:
    if name in scan.shared_names or (scope is scan.module and name in _ALWAYS_DEFINED):
        return
    blocks = [range(each.line, (each.last_line or 0) + 1) for each in scope.bindings[name]]
    for node, place in scan.reads_of(name):
        is_after = node.lineno > blocks[0].start and not any(node.lineno in block for block in blocks)
        if is_after and place.scope is scope and not place.catches_name_error:
            message = f'"{name}" is gone once its except block ends'
            yield finding("undefined-name", node.lineno, message, "keep it under another name in that block")


def _has_lazy_annotations(scan: Scan) -> bool:
    return any(name == "__future__.annotations" for name, _, _ in scan.imports)


def _remedy(scan: Scan, name: str, place: Place) -> str:
    for dotted, line, _ in scan.imports:
        if name in dotted.split("."):
            return f"the import on line {line} does not reach here: move it to the top level of the file"
    if name == "nexus_call":
        return "only the newer contract injects it: check with --contract nexus-call"
    if name == "_get_nexus_token":
        return "read the token from auth_info instead"
    close = nearest(name, islice(chain(place.scope.bindings, scan.module.bindings), _MAX_SUGGESTED))
    return f'did you mean "{close[0]}"?' if close else "define it or import it"


def unused_parameters(scan: Scan, function: FunctionNode) -> Iterator[Finding]:
    scope = scan.functions[function]
    named = {
        each.arg: each for each, _ in parameters(function) if each.arg[0] != "_" and each.arg != "auth_info"
    }
    if any(place.scope is scope for _, place in scan.reads_of("locals")):
        return
    for name, parameter in named.items():
        if any(place.scope.owner_of(name) is scope for _, place in scan.reads_of(name)):
            continue
        message = f'the parameter "{name}" is accepted and never used'
        yield finding(
            "unused-parameter", parameter.lineno, message, "use it or remove it: a caller will trust it"
        )


def import_time_code(scan: Scan) -> Iterator[Finding]:
    hint = "move it into the function, since registering an atom imports it"
    lines = set()
    for call, place in scan.calls:
        if not place.scope.runs_at_import or any(map(is_main_guard, place.guards)) or call.lineno in lines:
            continue
        if not _is_inert(scan, call.func, place):
            lines.add(call.lineno)
            message = f"{excerpt(ast.unparse(call.func), 60)}() runs when the file is imported"
            yield finding("import-time-code", call.lineno, message, hint)
    for statement in scan.tree.body:
        if isinstance(statement, ast.While | ast.Raise | ast.Assert) and statement.lineno not in lines:
            message = f"this {type(statement).__name__.lower()} runs when the file is imported"
            yield finding("import-time-code", statement.lineno, message, hint)
        for target in statement.targets if isinstance(statement, ast.Assign) else ():
            if isinstance(target, ast.Attribute | ast.Subscript) and scan.meanings(target.value, scan.module):
                message = f"{excerpt(ast.unparse(target), 60)} is changed when the file is imported"
                yield finding("import-time-code", statement.lineno, message, hint)


def _is_inert(scan: Scan, callee: ast.expr, place: Place) -> bool:
    if isinstance(callee, ast.Attribute) and _is_literal(scan, callee.value):
        return True
    if isinstance(callee, ast.Attribute) and callee.attr in _TEXT_METHODS:
        return True
    return any(f"{name}.".startswith(_INERT) for name in scan.meanings(callee, place.scope))


def _is_literal(scan: Scan, node: ast.expr | None) -> bool:
    if isinstance(node, ast.Name) and node.id in scan.module.bindings:
        node = scan.module.bindings[node.id][0].value
    return isinstance(node, ast.Constant | ast.JoinedStr | ast.Dict | ast.List | ast.Tuple | ast.Set)
