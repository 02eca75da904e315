"""An atom as a tool: a JSON Schema drawn from its signature and docstring."""

import ast
import re
from typing import Any

from callsheet.atoms.source import FunctionNode, parameters, unquoted
from callsheet.model.case import Tool

_JSON_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    **dict.fromkeys(("dict", "Dict", "Mapping"), "object"),
    **dict.fromkeys(("list", "List", "Sequence", "Iterable", "tuple", "Tuple", "set", "Set"), "array"),
}
_NULL = {"type": "null"}


def tool_of(function: FunctionNode) -> Tool:
    import docstring_parser

    docstring = docstring_parser.parse((ast.get_docstring(function) or "").encode(errors="replace").decode())
    described = {param.arg_name: param.description for param in docstring.params}
    properties, required = {}, []
    for parameter, default in parameters(function):
        if parameter.arg == "auth_info":
            continue
        schema = properties[parameter.arg] = schema_of(parameter.annotation)
        if description := described.get(parameter.arg):
            schema["description"] = " ".join(description.split())
        if default is None:
            required.append(parameter.arg)
        elif isinstance(default, ast.Constant) and isinstance(default.value, str | int | float):
            schema["default"] = default.value
    arguments: dict[str, Any] = {"type": "object", "properties": properties, "required": required}
    if function.args.kwarg is None:
        arguments["additionalProperties"] = False
    summary = "\n\n".join(filter(None, (docstring.short_description, docstring.long_description)))
    return Tool.of(function.name, re.sub(r"[ \t]+", " ", summary), arguments)


def schema_of(annotation: ast.expr | None) -> dict[str, Any]:
    """An annotation that says nothing in JSON's terms allows anything."""
    match unquoted(annotation):
        case ast.Constant(value=None):
            return dict(_NULL)
        case ast.Name(id=name) | ast.Attribute(attr=name) if name in _JSON_TYPES:
            return {"type": _JSON_TYPES[name]}
        case ast.BinOp(left=left, op=ast.BitOr(), right=right):
            return _any_of([schema_of(left), schema_of(right)])
        case ast.Subscript(value=ast.Name(id=name) | ast.Attribute(attr=name), slice=inner):
            return _generic(name, inner.elts if isinstance(inner, ast.Tuple) and inner.elts else [inner])
    return {}


def _generic(name: str, members: list[ast.expr]) -> dict[str, Any]:
    if name == "Annotated":
        return schema_of(members[0])
    if name in ("Optional", "Union"):
        return _any_of([*map(schema_of, members), *([dict(_NULL)] if name == "Optional" else [])])
    if name == "Literal":
        values = [member.value for member in members if isinstance(member, ast.Constant)]
        if len(values) < len(members) or not all(isinstance(value, str | int | None) for value in values):
            return {}
        return {"type": "string", "enum": values} if {*map(type, values)} == {str} else {"enum": values}
    if _JSON_TYPES.get(name) == "array":
        return {"type": "array", "items": schema_of(members[0]) if len(members) == 1 else {}}
    return {"type": _JSON_TYPES[name]} if name in _JSON_TYPES else {}


def _any_of(options: list[dict[str, Any]]) -> dict[str, Any]:
    flat = [each for option in options for each in option.get("anyOf", [option])]
    return {"anyOf": flat} if all(flat) else {}


def argument_problem(tool: Tool, args: dict[str, Any]) -> str | None:
    """Why `args` do not fit. Null always fits an optional one, as `name: str = None` is common."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    schema = tool.parameters
    optional = schema["properties"].keys() - schema["required"]
    given = {name: value for name, value in args.items() if value is not None or name not in optional}
    if "auth_info" in args:
        return "auth_info is injected, and cannot be given"
    error = best_match(Draft202012Validator(schema).iter_errors(given))
    if error is None:
        return None
    return ": ".join([*map(str, list(error.absolute_path)[:1]), error.message])
