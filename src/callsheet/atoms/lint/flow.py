"""Follows credentials and the caller's text from an atom's parameters, through its helpers, to its requests.

It walks the tree as an interpreter would, but takes every branch and each loop once, and runs nothing.
"""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from callsheet.atoms.lint import values
from callsheet.atoms.lint.library import Arguments, Trace, formatted
from callsheet.atoms.lint.values import (
    NONE,
    UNKNOWN,
    AuthInfo,
    Closure,
    Frame,
    Hole,
    Imported,
    Items,
    Map,
    Value,
)
from callsheet.atoms.schema import schema_of
from callsheet.atoms.source import FunctionNode, parameters

MAX_HELPER_CALLS = 500  # Helpers that each call the next twice would otherwise take for ever.
_MAX_HELPER_DEPTH = 12
_LEAVES_BLOCK = (ast.Return, ast.Raise)


def trace_atom(tree: ast.Module, function: FunctionNode) -> Trace:
    walker, module = _Walker(), Frame({})
    walker.run(tree.body, module)
    given: dict[str, Value] = {
        each.arg: values.text(Hole("caller", each.arg))
        if _may_hold_text(schema_of(each.annotation))
        else UNKNOWN
        for each, _ in parameters(function)
    }
    if "auth_info" in given:
        given["auth_info"] = (AuthInfo(),)
    walker.enter(Closure(function, module), Arguments([], Map(given, UNKNOWN), function.lineno))
    for frame in walker.frames_with_closures:  # Each is a cycle, which would keep the tree in memory.
        frame.variables.clear()
    return walker.trace


def _may_hold_text(schema: dict[str, Any]) -> bool:
    if "anyOf" in schema:
        return any(map(_may_hold_text, schema["anyOf"]))
    is_free = "enum" not in schema and schema.get("type") in (None, "string", "object", "array")
    return is_free and ("items" not in schema or _may_hold_text(schema["items"]))


class _Walker:
    def __init__(self) -> None:
        self.trace = Trace()
        self.frames_with_closures: list[Frame] = []
        self._active: list[ast.AST] = []
        self._calls_left = MAX_HELPER_CALLS

    def enter(self, closure: Closure, args: Arguments | None = None) -> Value:
        """Walk a function's body. Without `args`, nothing is known of its parameters."""
        node = closure.node
        if node in self._active or len(self._active) > _MAX_HELPER_DEPTH or not self._calls_left:
            return UNKNOWN
        self._calls_left -= 1
        args = args or Arguments([], Map(rest=UNKNOWN), node.lineno)
        frame, spare = Frame({}, closure.frame), dict(args.named.entries)
        for index, (parameter, default) in enumerate(parameters(node)):
            if index < len(args.positional) or parameter.arg in spare:
                value = args.get(index, parameter.arg)
                spare.pop(parameter.arg, None)
            else:
                value = args.named.rest or (self.value(default, closure.frame) if default else UNKNOWN)
            frame.variables[parameter.arg] = value
        if node.args.vararg:
            frame.variables[node.args.vararg.arg] = UNKNOWN
        if node.args.kwarg:
            frame.variables[node.args.kwarg.arg] = (Map(spare, args.named.rest),)
        self._active.append(node)
        if isinstance(node, ast.Lambda):
            frame.returned.append(self.value(node.body, frame))
        else:
            self.run(node.body, frame)
        self._active.pop()
        return values.either(frame.returned)

    def run(self, block: Sequence[ast.AST], frame: Frame) -> None:
        for statement in block:
            _HANDLERS.get(type(statement), _Walker._children)(self, statement, frame)

    def value(self, node: ast.AST, frame: Frame) -> Value:
        return _HANDLERS.get(type(node), _Walker._children)(self, node, frame) or NONE

    def _children(self, node: ast.AST, frame: Frame) -> Value:
        self.run([child for child in ast.iter_child_nodes(node) if child._fields], frame)
        return UNKNOWN

    # Statements

    def _branches(self, blocks: Sequence[Sequence[ast.stmt]], frame: Frame) -> None:
        before, endings = frame.variables, []
        for block in blocks:
            frame.variables = dict(before) if block else before
            self.run(block, frame)
            if not (block and isinstance(block[-1], _LEAVES_BLOCK)):
                endings.append(frame.variables)
        frame.variables = merged = endings[0] if endings else before
        for ending in endings[1:]:
            for name, value in ending.items():
                if merged.get(name) is not value:
                    merged[name] = values.either((merged.get(name, NONE), value))

    def _if(self, node: ast.If | ast.While, frame: Frame) -> None:
        self.value(node.test, frame)
        self._branches((node.body, node.orelse), frame)

    def _for(self, node: ast.For, frame: Frame) -> None:
        self._bind(node.target, values.members(self.value(node.iter, frame)), frame)
        self._branches((node.body, node.orelse), frame)

    def _try(self, node: ast.Try, frame: Frame) -> None:
        self.run(node.body, frame)
        self._branches([node.orelse, *(handler.body for handler in node.handlers)], frame)
        self.run(node.finalbody, frame)

    def _with_item(self, node: ast.withitem, frame: Frame) -> None:
        value = self.value(node.context_expr, frame)
        if node.optional_vars:
            self._bind(node.optional_vars, value, frame)

    def _return(self, node: ast.Return, frame: Frame) -> None:
        frame.returned.append(self.value(node.value, frame) if node.value else NONE)

    def _import(self, node: ast.Import | ast.ImportFrom, frame: Frame) -> None:
        prefix = f"{'.' * node.level}{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            bound = alias.name if alias.asname else alias.name.partition(".")[0]
            frame.variables[alias.asname or bound] = (Imported(prefix + bound),)

    def _define(self, node: FunctionNode, frame: Frame) -> None:
        frame.variables[node.name] = self._closure(node, frame)

    def _class(self, node: ast.ClassDef, frame: Frame) -> None:
        frame.variables[node.name] = (Imported(f".{node.name}"),)
        for method in node.body:
            if isinstance(method, FunctionNode):
                self.enter(Closure(method, frame))

    def _assign(self, node: ast.Assign | ast.AnnAssign | ast.NamedExpr, frame: Frame) -> Value:
        value = self.value(node.value, frame) if node.value else UNKNOWN
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            self._bind(target, value, frame)
        return value

    def _augment(self, node: ast.AugAssign, frame: Frame) -> None:
        combined = ast.copy_location(ast.BinOp(node.target, node.op, node.value), node)
        self._bind(node.target, self.value(combined, frame), frame)

    def _bind(self, target: ast.expr, value: Value, frame: Frame) -> None:
        if isinstance(target, ast.Name):
            frame.variables[target.id] = value
        elif isinstance(target, ast.Subscript):
            values.store(self.value(target.value, frame), self.value(target.slice, frame), value)
        elif isinstance(target, ast.Tuple | ast.List):
            rows = [
                each.members
                for each in value
                if isinstance(each, Items) and len(each.members) == len(target.elts)
            ]
            for index, element in enumerate(target.elts):
                self._bind(element, values.either(row[index] for row in rows) if rows else UNKNOWN, frame)

    # Expressions

    def _constant(self, node: ast.Constant, frame: Frame) -> Value:
        return values.text(node.value) if type(node.value) is str else NONE if node.value is None else UNKNOWN

    def _name(self, node: ast.Name, frame: Frame | None) -> Value:
        while frame:
            if node.id in frame.variables:
                return frame.variables[node.id]
            frame = frame.parent
        return (Imported(f"builtins.{node.id}"),)

    def _attribute(self, node: ast.Attribute, frame: Frame) -> Value:
        owners = self.value(node.value, frame)
        return (
            tuple(Imported(f"{each.dotted}.{node.attr}") for each in owners if isinstance(each, Imported))
            or UNKNOWN
        )

    def _subscript(self, node: ast.Subscript, frame: Frame) -> Value:
        key = self.value(node.slice, frame)
        return (
            values.either([self.trace.item(each, key, node.lineno) for each in self.value(node.value, frame)])
            or UNKNOWN
        )

    def _inner(self, node: ast.Expr | ast.Await | ast.FormattedValue, frame: Frame) -> Value:
        return self.value(node.value, frame)

    def _f_string(self, node: ast.JoinedStr, frame: Frame) -> Value:
        return values.concatenate([self.value(piece, frame) for piece in node.values], node.lineno)

    def _unary(self, node: ast.UnaryOp, frame: Frame) -> Value:
        self.value(node.operand, frame)
        return UNKNOWN

    def _operator(self, node: ast.BinOp, frame: Frame) -> Value:
        left, right = self.value(node.left, frame), self.value(node.right, frame)
        if isinstance(node.op, ast.Add):
            return values.concatenate((left, right), node.lineno)
        merged = Map()
        values.merge_into(merged, left + right)
        if isinstance(node.op, ast.Mod):
            fillings = next((each.members for each in right if isinstance(each, Items)), [right])
            return formatted(left, Arguments(fillings, merged, node.lineno))
        return (merged,) if isinstance(node.op, ast.BitOr) else UNKNOWN

    def _boolean(self, node: ast.BoolOp, frame: Frame) -> Value:
        operands = [self.value(operand, frame) for operand in node.values]
        return values.either(operands) if isinstance(node.op, ast.Or) else operands[-1]

    def _conditional(self, node: ast.IfExp, frame: Frame) -> Value:
        self.value(node.test, frame)
        return values.either((self.value(node.body, frame), self.value(node.orelse, frame)))

    def _compare(self, node: ast.Compare, frame: Frame) -> Value:
        left, right = self.value(node.left, frame), self.value(node.comparators[0], frame)
        self.run(node.comparators[1:], frame)
        is_membership = type(node.ops[0]) in (ast.In, ast.NotIn)
        if is_membership and any(values.literals(values.members(right))):  # `not in (None, "")` vets nothing.
            self.trace.vet(left)
        return UNKNOWN

    def _dict(self, node: ast.Dict, frame: Frame) -> Value:
        made = Map()
        for key, item in zip(node.keys, node.values, strict=True):
            value = self.value(item, frame)
            if key is None:
                values.merge_into(made, value)
            elif isinstance(key, ast.Constant):
                made.entries[str(key.value)] = value
            else:
                values.store((made,), self.value(key, frame), value)
        return (made,)

    def _sequence(self, node: ast.List | ast.Tuple | ast.Set, frame: Frame) -> Value:
        return (Items([self.value(element, frame) for element in node.elts]),)

    def _comprehension(self, node: Any, frame: Frame) -> Value:
        inner = Frame({}, frame)
        for loop in node.generators:
            self._bind(loop.target, values.members(self.value(loop.iter, inner)), inner)
            self.run(loop.ifs, inner)
        if isinstance(node, ast.DictComp):
            return (Map(rest=self.value(node.value, inner) or UNKNOWN),)
        return (Items([self.value(node.elt, inner)]),)

    def _closure(self, node: FunctionNode | ast.Lambda, frame: Frame) -> Value:
        self.frames_with_closures.append(frame)
        return (Closure(node, frame),)

    def _call(self, node: ast.Call, frame: Frame) -> Value:
        args = Arguments([self.value(each, frame) for each in node.args], Map(), node.lineno)
        for keyword in node.keywords:
            if keyword.arg:
                args.named.entries[keyword.arg] = self.value(keyword.value, frame)
            else:
                values.merge_into(args.named, self.value(keyword.value, frame))
        if isinstance(node.func, ast.Attribute):
            callees = self.value(node.func.value, frame)
            results = [self.trace.call_method(owner, node.func.attr, args) for owner in callees]
        else:
            callees = self.value(node.func, frame)
            results = [self._call_one(callee, args) for callee in callees]
        if Closure not in map(type, callees):
            for value in args.positional:
                for each in value:
                    if type(each) is Closure:
                        self.enter(each)
        return values.either(results) if results else UNKNOWN

    def _call_one(self, callee: values.Possibility, args: Arguments) -> Value:
        if isinstance(callee, Closure):
            return self.enter(callee, args)
        return self.trace.call_imported(callee.dotted if isinstance(callee, Imported) else "", args)


_HANDLERS: dict[type, Callable[[_Walker, Any, Frame], Value | None]] = {
    ast.Constant: _Walker._constant,
    ast.Name: _Walker._name,
    ast.Attribute: _Walker._attribute,
    ast.Subscript: _Walker._subscript,
    ast.JoinedStr: _Walker._f_string,
    ast.UnaryOp: _Walker._unary,
    ast.BinOp: _Walker._operator,
    ast.BoolOp: _Walker._boolean,
    ast.IfExp: _Walker._conditional,
    ast.Compare: _Walker._compare,
    ast.Dict: _Walker._dict,
    ast.Lambda: _Walker._closure,
    ast.Call: _Walker._call,
    ast.Try: _Walker._try,
    ast.withitem: _Walker._with_item,
    ast.Return: _Walker._return,
    ast.ClassDef: _Walker._class,
    ast.AugAssign: _Walker._augment,
    **dict.fromkeys((ast.If, ast.While), _Walker._if),
    **dict.fromkeys((ast.For, ast.AsyncFor), _Walker._for),
    **dict.fromkeys((ast.Import, ast.ImportFrom), _Walker._import),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), _Walker._define),
    **dict.fromkeys((ast.Assign, ast.AnnAssign, ast.NamedExpr), _Walker._assign),
    **dict.fromkeys((ast.Expr, ast.Await, ast.FormattedValue), _Walker._inner),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), _Walker._sequence),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), _Walker._comprehension),
}
