"""Python files as text and trees. Nothing here runs them."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from hashlib import sha256
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple, TypeAlias

from callsheet.model.errors import Location, UsageError
from callsheet.support.files import MEGABYTE, read_bytes

MAX_SOURCE_BYTES = 5 * MEGABYTE

FunctionNode: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef

_compiled_functions: set[bytes] = set()


class Source(NamedTuple):
    content: bytes
    text: str
    tree: ast.Module


def fingerprint(content: bytes) -> str:
    """The same for a checkout with Windows line endings."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def read_source(path: Path) -> Source:
    """Raises UsageError, with the line, for anything that Python would refuse to compile."""
    content = read_bytes(path, limit=MAX_SOURCE_BYTES)
    try:
        text = decode_source(content)
    except (SyntaxError, UnicodeError, LookupError) as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        message = "the file's encoding is not UTF-8"
        raise UsageError(message, where=Location(str(path), line), hint="save it as UTF-8") from error
    try:
        with bounded_depth(path), warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            _compile(tree, text)  # `break` outside a loop only fails here.
    except (SyntaxError, ValueError) as error:
        where = Location(str(path), getattr(error, "lineno", None) or 1)
        message = f"not valid Python: {getattr(error, 'msg', error)}"
        raise UsageError(message, where=where, hint="fix the syntax, and save it as UTF-8") from error
    return Source(content, text, tree)


def _compile(tree: ast.Module, text: str) -> None:
    """A bundle's files repeat their helpers, so the body of one that has compiled is not compiled again.

    Whether a plain function compiles rests on its own text alone, short of a `__future__` import.
    """
    lines, body, digests = text.split("\n"), list(tree.body), []
    for index, node in enumerate(body if "__future__" not in text else ()):
        if isinstance(node, FunctionNode) and not node.decorator_list:
            digests.append(sha256("\n".join(lines[node.lineno - 1 : node.end_lineno]).encode()).digest())
            if digests[-1] in _compiled_functions:
                body[index] = hollow = copy(node)
                hollow.body = [ast.copy_location(ast.Pass(), node)]
    compile(ast.Module(body, []), "atom", "exec", dont_inherit=True)
    _compiled_functions.update(digests)


@contextmanager
def bounded_depth(path: Path) -> Iterator[None]:
    try:
        yield
    except (RecursionError, MemoryError) as error:  # The parser reports a full stack as MemoryError.
        hint = "break long chains and deep nesting into smaller pieces"
        raise UsageError("the code is nested too deeply", where=Location(str(path), 1), hint=hint) from error


def parameters(function: FunctionNode | ast.Lambda) -> list[tuple[ast.arg, ast.expr | None]]:
    """Each named parameter and its default. `*args` and `**kwargs` are left out."""
    args = function.args
    positional = [*args.posonlyargs, *args.args]
    defaults = [*[None] * (len(positional) - len(args.defaults)), *args.defaults]
    return list(zip([*positional, *args.kwonlyargs], [*defaults, *args.kw_defaults], strict=True))


def unquoted(annotation: ast.expr | None) -> ast.expr | None:
    """The annotation that a string stands for."""
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        try:
            return ast.parse(annotation.value.strip(), mode="eval").body
        except (SyntaxError, ValueError):
            return None
    return annotation


def text_of(node: ast.AST | None) -> str | None:
    """The value of a string literal."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def assigned_value(tree: ast.Module, name: str) -> ast.expr | None:
    """What the top level last assigns to `name`."""
    for statement in reversed(tree.body):
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            if any(isinstance(target, ast.Name) and target.id == name for target in targets):
                return statement.value
    return None
