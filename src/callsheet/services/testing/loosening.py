"""Making a Python test file load on code that lacks some of what it imports.

One new import would otherwise make every test of the file red, whatever it asserts. With each top-level
statement allowed to fail, a missing name stays unbound, and so fails just the tests that use it.
"""

import ast
from collections.abc import Iterator
from pathlib import Path


def loosen(path: Path) -> None:
    """Rewrite `path`, which must be a scratch copy. What we cannot parse stays as it is."""
    try:
        module = ast.parse(path.read_bytes())
        module.body = [loose for statement in module.body for loose in _loosened(statement)]
        source = ast.unparse(module)
    except (SyntaxError, ValueError, RecursionError):
        return
    path.write_text(source, encoding="utf-8")


def _loosened(statement: ast.stmt) -> Iterator[ast.stmt]:
    match statement:
        case ast.ImportFrom(module="__future__") | ast.Expr(value=ast.Constant()):
            yield statement  # Only a docstring may come before such an import.
        case ast.ImportFrom(module=module, names=names, level=level):
            yield from (_attempt(ast.ImportFrom(module, [name], level)) for name in names)
        case ast.Import(names=names):
            for name in names:
                if "." in name.name and not name.asname:  # `import a.b` also binds `a`, which may exist.
                    yield _attempt(ast.Import([ast.alias(name.name.partition(".")[0])]))
                yield _attempt(ast.Import([name]))
        case _:
            yield _attempt(statement)


def _attempt(statement: ast.stmt) -> ast.stmt:
    handler = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [ast.Pass()])
    return ast.Try([statement], [handler], [], [])
