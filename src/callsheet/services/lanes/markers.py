"""Finding `qa_case` markers by reading test files. Importing them would need every service's packages."""

import ast
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from callsheet.model.errors import Location, UsageError
from callsheet.support.files import MAX_TEXT_BYTES, read_bytes

MARKER = "qa_case"
_CASE_ID = re.compile(r"CASE-[0-9]{1,9}")
_MAX_INTENT = 200
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass(frozen=True)
class Marker:
    case: str
    test: str  # As pytest names it: PATH::CLASS::FUNCTION.
    intent: str  # The first line of its docstring.
    where: Location


def find_markers(project: Path) -> list[Marker]:
    """The markers in the project's `tests/`, file by file."""
    markers: list[Marker] = []
    for path in _test_files(project / "tests"):
        shown = os.path.relpath(path)
        source = read_bytes(Path(shown), limit=MAX_TEXT_BYTES)
        try:
            module = ast.parse(source)
        except (SyntaxError, ValueError, RecursionError) as error:
            where = Location(shown, getattr(error, "lineno", None) or None)
            problem = getattr(error, "msg", error)
            raise UsageError(f"not valid Python: {problem}", where=where) from error
        markers += _markers(module, module, path.relative_to(project).as_posix(), shown)
    return markers


def _test_files(tests: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(tests):
        subfolders[:] = sorted(name for name in subfolders if not _is_foreign(Path(folder, name)))
        for name in sorted(names):
            if name.endswith("_test.py") or (name.startswith("test_") and name.endswith(".py")):
                yield Path(folder, name)


def _is_foreign(folder: Path) -> bool:
    return folder.name.startswith(".") or folder.name == "node_modules" or (folder / "pyvenv.cfg").exists()


def _markers(node: ast.AST, owner: ast.Module | _Definition, test: str, file: str) -> Iterator[Marker]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Definition):
            yield from _markers(child, child, f"{test}::{child.name}", file)
        elif isinstance(child, ast.Call) and getattr(child.func, "attr", None) == MARKER:
            where = Location(file, child.lineno)
            intent = (ast.get_docstring(owner) or "").partition("\n")[0][:_MAX_INTENT]
            yield Marker(_case_id(child, where), test, intent, where)
        else:
            yield from _markers(child, owner, test, file)


def _case_id(call: ast.Call, where: Location) -> str:
    match call:
        case ast.Call(args=[ast.Constant(value=str(case))], keywords=[]) if _CASE_ID.fullmatch(case):
            return case
    hint = f'write it out, as in @pytest.mark.{MARKER}("CASE-101")'
    raise UsageError("a case's id must be CASE- and digits", where=where, hint=hint)
