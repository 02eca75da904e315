"""Code that starts processes, runs text as code, or loads objects, by whatever name it is reached."""

import ast
from collections.abc import Iterator

from callsheet.atoms.lint.scopes import Place, Scan
from callsheet.atoms.rules import finding
from callsheet.atoms.source import text_of
from callsheet.model.findings import Finding

_OS_CALLS = (
    "system popen fork forkpty startfile posix_spawn posix_spawnp execl execle execlp execlpe execv execve "
    "execvp execvpe spawnl spawnle spawnlp spawnlpe spawnv spawnve spawnvp spawnvpe"
)
_BY_REMEDY = {
    "call the provider's HTTP API instead of starting a process": (
        "subprocess _posixsubprocess pty popen pexpect multiprocessing asyncio.subprocess "
        "asyncio.create_subprocess_shell asyncio.create_subprocess_exec "
        "concurrent.futures.ProcessPoolExecutor "
        + " ".join(f"{module}.{name}" for module in ("os", "posix", "nt") for name in _OS_CALLS.split())
    ),
    "use json, since loading objects can run code": (
        "pickle _pickle cPickle cloudpickle dill joblib marshal shelve pandas.read_pickle yaml.unsafe_load"
    ),
    "use plain Python instead of native code": "ctypes _ctypes cffi",
    "parse the text with json.loads or ast.literal_eval": (
        "builtins.eval builtins.exec builtins.compile code codeop runpy"
    ),
    "use a plain import statement": (
        "builtins.__import__ builtins.__builtins__ builtins.__dict__ os.__dict__ "
        "importlib imp zipimport sys.modules"
    ),
}
_REMEDIES = {name: remedy for remedy, names in _BY_REMEDY.items() for name in names.split()}
_HARMLESS = ("importlib.metadata.", "importlib.resources.")
_LAST_PARTS = {name.rpartition(".")[2] for name in _REMEDIES} | {
    "import_module",
    "reload",
    "util",
    "machinery",
}
_MODULES_WITH_FORBIDDEN_PARTS = {"builtins", "os", "posix", "nt", "importlib"}


def forbidden_code(scan: Scan) -> Iterator[Finding]:
    imported = set()
    for dotted, line, place in scan.imports:
        if (name := _forbidden(dotted)) and not scan.is_for_type_checkers(place):
            imported.add(name)
            yield _finding(line, f"imports {name}", name)
    searched = _only_searched(scan.tree) if any(node.attr == "modules" for node, _ in scan.attributes) else ()
    for node, place in _suspects(scan):
        for name in filter(None, map(_forbidden, sorted(scan.meanings(node, place.scope)))):
            if name == "sys.modules" and node in searched:
                continue
            if name not in imported and not scan.is_for_type_checkers(place):
                yield _finding(node.lineno, f"uses {name.removeprefix('builtins.')}", name)
    yield from _computed_look_ups(scan)


def _only_searched(tree: ast.Module) -> set[ast.expr]:
    """What stands right of `in`, from which nothing is taken."""
    tests = (node for node in ast.walk(tree) if isinstance(node, ast.Compare))
    return {test.comparators[-1] for test in tests if isinstance(test.ops[-1], ast.In | ast.NotIn)}


def _suspects(scan: Scan) -> Iterator[tuple[ast.expr, Place]]:
    """Resolving is slow, so only what is spelled like a forbidden thing is resolved."""
    for name in sorted(_LAST_PARTS.intersection(scan.reads_by_name) - {"importlib"}):
        yield from ((node, place) for node, place in scan.reads_of(name) if not place.is_annotation)
    yield from ((node, place) for node, place in scan.attributes if node.attr in _LAST_PARTS)
    for call, place in scan.calls:
        if len(call.args) > 1 and text_of(call.args[1]) in _LAST_PARTS:
            yield call, place


def _computed_look_ups(scan: Scan) -> Iterator[Finding]:
    hint = "name the function directly, so that it can be checked"
    for call, place in scan.calls:
        if type(call.func) is ast.Name and call.func.id in ("getattr", "vars") and call.args:
            base, *rest = call.args
            modules = scan.meanings(base, place.scope) & _MODULES_WITH_FORBIDDEN_PARTS
            if modules and not (rest and text_of(rest[0])):
                yield finding(
                    "forbidden-code", call.lineno, f"looks up a computed name in {min(modules)}", hint
                )
    for subscript, _ in scan.subscripts:
        if text_of(subscript.slice) == "__builtins__":
            yield finding("forbidden-code", subscript.lineno, "uses __builtins__", hint)


def _forbidden(dotted: str) -> str | None:
    """The forbidden name that `dotted` is, lies within, or ends in, as `os.path.os.system` does."""
    if dotted.startswith(".") or f"{dotted}.".startswith(_HARMLESS):
        return None
    parts = dotted.split(".")
    candidates = [".".join(parts[:length]) for length in range(1, len(parts) + 1)] + [".".join(parts[-2:])]
    return next((name for name in candidates if name in _REMEDIES), None)


def _finding(line: int, message: str, name: str) -> Finding:
    return finding("forbidden-code", line, message, _REMEDIES[name])
