"""One pass over a tree that learns what each name means, and notes the nodes that the checks ask about."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal, NamedTuple

from callsheet.atoms.source import FunctionNode, parameters, text_of

_ScopeKind = Literal["module", "class", "function", "comprehension"]


class Place(NamedTuple):
    """Where code sits, and whether it runs there."""

    scope: "Scope"
    guards: tuple[ast.expr, ...] = ()  # The tests of enclosing `if TYPE_CHECKING` and `if __name__ == …`.
    is_annotation: bool = False
    catches_name_error: bool = False
    in_loop: bool = False


class Binding(NamedTuple):
    line: int
    place: Place
    imported: str | None = None  # The dotted name that an import binds.
    value: ast.expr | None = None  # What a plain assignment binds.
    is_update: bool = False  # As by `+=`, which needs a value to be there already.
    last_line: int | None = None  # Python unbinds the name of `except … as` when its block ends.


@dataclass(eq=False)
class Scope:
    kind: _ScopeKind
    parent: "Scope | None" = None
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    outer_names: dict[str, "Scope | None"] = field(default_factory=dict)  # `global`, or None for `nonlocal`.
    returns: list[ast.Return] = field(default_factory=list)
    yields: list[int] = field(default_factory=list)

    def owner_of(self, name: str) -> "Scope | None":
        """The scope whose `name` is seen from here."""
        scope: Scope | None = self
        while scope:
            if name in scope.bindings and (scope is self or scope.kind != "class"):
                return scope
            scope = scope.outer_names.get(name) or scope.parent
        return None

    @property
    def runs_at_import(self) -> bool:
        return self.kind != "function" and (self.parent is None or self.parent.runs_at_import)


class Scan:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self._scopes: list[Scope] = []
        self.module = self._open_scope("module", None)
        self.functions: dict[ast.AST, Scope] = {}
        self.reads: list[tuple[ast.Name, Place]] = []
        self.reads_by_name: defaultdict[str, list[tuple[ast.Name, Place]]] = defaultdict(list)
        self.early_reads: list[tuple[ast.Name, Place]] = []  # Met before their own scope bound the name.
        self.shared_names: set[str] = set()  # Declared `global` or `nonlocal` somewhere.
        self.attributes: list[tuple[ast.Attribute, Place]] = []
        self.subscripts: list[tuple[ast.Subscript, Place]] = []
        self.calls: list[tuple[ast.Call, Place]] = []
        self.imports: list[tuple[str, int, Place]] = []  # Dotted names in full; relative ones start with ".".
        self._visit_all(tree.body, Place(self.module))
        self.star_modules = [name.removesuffix(".*") for name, _, _ in self.imports if name.endswith(".*")]

    def close(self) -> None:
        """Bindings point back at their scopes. Undoing that frees the tree without a garbage collection."""
        for scope in self._scopes:
            scope.bindings.clear()

    def _open_scope(self, kind: _ScopeKind, parent: Scope | None) -> Scope:
        self._scopes.append(scope := Scope(kind, parent))
        return scope

    def reads_of(self, name: str) -> list[tuple[ast.Name, Place]]:
        return self.reads_by_name.get(name, [])

    def meanings(self, node: ast.expr | None, scope: Scope, depth: int = 8) -> set[str]:
        """The dotted names that `node` may stand for, through imports, aliases and `getattr`."""
        match node:
            case ast.Name() if depth:
                return self._meanings_of_name(node, scope, depth)
            case ast.Attribute(value=base, attr=name):
                return {f"{each}.{name}" for each in self.meanings(base, scope, depth)}
            case ast.Call(func=ast.Name(id="getattr"), args=[base, name_node, *_]) if text_of(name_node):
                return {f"{each}.{text_of(name_node)}" for each in self.meanings(base, scope, depth)}
            case ast.NamedExpr(value=value):
                return self.meanings(value, scope, depth)
            case ast.IfExp(body=first, orelse=second) | ast.BoolOp(values=[first, *_, second]):
                return self.meanings(first, scope, depth) | self.meanings(second, scope, depth)
        return set()

    def _meanings_of_name(self, node: ast.Name, scope: Scope, depth: int) -> set[str]:
        owner = scope.owner_of(node.id)
        bindings = owner.bindings[node.id] if owner else []
        found = {binding.imported for binding in bindings if binding.imported}
        for binding in bindings[:4]:  # Bounded, since `x = x.y` refers to itself.
            found |= self.meanings(binding.value, binding.place.scope, depth // 2)
        # Outside a function, `eval = eval` reads the builtin before it hides it.
        if owner is None or (owner is scope and scope.runs_at_import and bindings[0].line >= node.lineno):
            found |= {f"{module}.{node.id}" for module in ("builtins", *self.star_modules)}
        return found

    def is_for_type_checkers(self, place: Place) -> bool:
        return any("typing.TYPE_CHECKING" in self.meanings(test, place.scope) for test in place.guards)

    def _visit(self, node: Any, place: Place) -> None:
        kind = type(node)
        if kind is ast.Name:
            if type(node.ctx) is ast.Store:
                self._bind(node.id, Binding(node.lineno, place))
            else:
                self._read(node, place)
        elif kind is not ast.Constant:
            _VISITORS.get(kind, Scan._visit_children)(self, node, place)

    def _read(self, node: ast.Name, place: Place) -> None:
        self.reads.append(read := (node, place))
        self.reads_by_name[node.id].append(read)
        if node.id not in place.scope.bindings:
            self.early_reads.append(read)

    def _visit_all(self, nodes: Iterable[ast.AST | None], place: Place) -> None:
        for node in nodes:
            if node is not None and type(node) is not ast.Constant:
                self._visit(node, place)

    def _visit_children(self, node: ast.AST, place: Place) -> None:
        for name in node._fields:
            child = getattr(node, name, None)
            for each in child if type(child) is list else (child,):
                if getattr(each, "_fields", None):  # Operators and contexts have none.
                    self._visit(each, place)

    def _bind(self, name: str, binding: Binding) -> None:
        scope = binding.place.scope
        if owner := scope.outer_names.get(name, scope):
            owner.bindings.setdefault(name, []).append(binding)

    # The commonest kinds of node are spelled out, since `_visit_children` is several times slower.

    def _values(self, node: ast.BoolOp | ast.JoinedStr, place: Place) -> None:
        self._visit_all(node.values, place)

    def _elements(self, node: ast.Tuple | ast.List, place: Place) -> None:
        self._visit_all(node.elts, place)

    def _conditional(self, node: ast.IfExp, place: Place) -> None:
        self._visit_all((node.test, node.body, node.orelse), place)

    def _compare(self, node: ast.Compare, place: Place) -> None:
        self._visit_all((node.left, *node.comparators), place)

    def _unary(self, node: ast.UnaryOp, place: Place) -> None:
        self._visit(node.operand, place)

    def _dict(self, node: ast.Dict, place: Place) -> None:
        self._visit_all(chain.from_iterable(zip(node.keys, node.values, strict=True)), place)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While, place: Place) -> None:
        if not isinstance(node, ast.While):
            self._visit(node.iter, place)
        head = node.test if isinstance(node, ast.While) else node.target
        self._visit_all((head, *node.body), place._replace(in_loop=True))
        self._visit_all(node.orelse, place)

    def _attribute(self, node: ast.Attribute, place: Place) -> None:
        self.attributes.append((node, place))
        self._visit(node.value, place)

    def _subscript(self, node: ast.Subscript, place: Place) -> None:
        self.subscripts.append((node, place))
        self._visit_all((node.value, node.slice), place)

    def _call(self, node: ast.Call, place: Place) -> None:
        self.calls.append((node, place))
        self._visit_all((node.func, *node.args, *[keyword.value for keyword in node.keywords]), place)

    def _assign(self, node: ast.Assign, place: Place) -> None:
        self._visit(node.value, place)
        for target in node.targets:
            self._bind_target(target, node.value, place)

    def _bind_target(self, target: ast.expr, value: ast.expr, place: Place) -> None:
        if isinstance(target, ast.Name):
            self._bind(target.id, Binding(target.lineno, place, None, value))
        elif (
            isinstance(target, ast.Tuple)
            and isinstance(value, ast.Tuple)
            and len(target.elts) == len(value.elts)
        ):
            for pair in zip(target.elts, value.elts, strict=True):
                self._bind_target(*pair, place)
        else:
            self._visit(target, place)

    def _annotated(self, node: ast.AnnAssign, place: Place) -> None:
        if place.scope.kind != "function":  # Python never evaluates a local's annotation.
            self._visit(node.annotation, place._replace(is_annotation=True))
        if node.value:
            self._visit(node.value, place)
            self._bind_target(node.target, node.value, place)

    def _augmented(self, node: ast.AugAssign, place: Place) -> None:
        if isinstance(node.target, ast.Name):
            self._read(node.target, place)
            self._visit(node.value, place)
            self._bind(node.target.id, Binding(node.lineno, place, is_update=True))
        else:
            self._visit_children(node, place)

    def _walrus(self, node: ast.NamedExpr, place: Place) -> None:
        self._visit(node.value, place)
        while place.scope.kind == "comprehension" and place.scope.parent:
            place = place._replace(scope=place.scope.parent)
        self._bind_target(node.target, node.value, place)

    def _import(self, node: ast.Import | ast.ImportFrom, place: Place) -> None:
        prefix = f"{'.' * node.level}{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            self.imports.append((prefix + alias.name, alias.lineno, place))
            bound = alias.name if alias.asname else alias.name.partition(".")[0]
            self._bind(alias.asname or bound, Binding(alias.lineno, place, prefix + bound))

    def _function(self, node: FunctionNode | ast.Lambda, place: Place) -> None:
        scope = self.functions[node] = self._open_scope("function", place.scope)
        inside = Place(scope, place.guards)
        annotation = self._with_type_parameters(node, place)._replace(is_annotation=True)
        scope.parent = annotation.scope
        starred = [(each, None) for each in (node.args.vararg, node.args.kwarg) if each]
        for parameter, default in (*parameters(node), *starred):
            if default:
                self._visit(default, place)
            if parameter.annotation:
                self._visit(parameter.annotation, annotation)
            scope.bindings[parameter.arg] = [Binding(parameter.lineno, place, value=default)]
        if isinstance(node, ast.Lambda):
            self._visit(node.body, inside)
            return
        self._bind(node.name, Binding(node.lineno, place))
        self._visit_all(node.decorator_list, place)
        self._visit_all([node.returns], annotation)
        self._visit_all(node.body, inside)

    def _class(self, node: ast.ClassDef, place: Place) -> None:
        self._bind(node.name, Binding(node.lineno, place))
        around = self._with_type_parameters(node, place)
        self._visit_all((*node.decorator_list, *node.bases, *node.keywords), around)
        self._visit_all(node.body, place._replace(scope=self._open_scope("class", around.scope)))

    def _type_alias(self, node: Any, place: Place) -> None:
        self._visit(node.name, place)
        lazy = self._open_scope("function", self._with_type_parameters(node, place).scope)
        self._visit(node.value, place._replace(scope=lazy, is_annotation=True))

    def _with_type_parameters(self, node: ast.AST, place: Place) -> Place:
        names = {each.name: [Binding(each.lineno, place)] for each in getattr(node, "type_params", ())}
        return place._replace(scope=Scope("comprehension", place.scope, names)) if names else place

    def _comprehension(self, node: Any, place: Place) -> None:
        inside = place._replace(scope=self._open_scope("comprehension", place.scope))
        for index, loop in enumerate(node.generators):
            self._visit(loop.iter, inside if index else place)
            self._visit_all((loop.target, *loop.ifs), inside)
        self._visit_all((node.key, node.value) if isinstance(node, ast.DictComp) else [node.elt], inside)

    def _if(self, node: ast.If, place: Place) -> None:
        self._visit(node.test, place)
        may_be_guard = isinstance(node.test, ast.Name | ast.Attribute) or is_main_guard(node.test)
        self._visit_all(
            node.body, place._replace(guards=(*place.guards, node.test)) if may_be_guard else place
        )
        if node.orelse:
            self._visit_all(node.orelse, place)

    def _try(self, node: ast.Try, place: Place) -> None:
        caught = (kind for each in node.handlers for kind in getattr(each.type, "elts", [each.type]))
        probes = any(getattr(kind, "id", None) in ("NameError", "UnboundLocalError") for kind in caught)
        self._visit_all(node.body, place._replace(catches_name_error=True) if probes else place)
        self._visit_all((*node.handlers, *node.orelse, *node.finalbody), place)

    def _capture(self, node: Any, place: Place) -> None:
        if name := getattr(node, "name", None) or getattr(node, "rest", None):
            last_line = node.end_lineno if isinstance(node, ast.ExceptHandler) else None
            self._bind(name, Binding(node.lineno, place, last_line=last_line))
        self._visit_children(node, place)

    def _declaration(self, node: ast.Global | ast.Nonlocal, place: Place) -> None:
        if place.scope is not self.module:
            self.shared_names.update(node.names)
            owner = self.module if isinstance(node, ast.Global) else None
            place.scope.outer_names.update(dict.fromkeys(node.names, owner))

    def _return(self, node: ast.Return, place: Place) -> None:
        place.scope.returns.append(node)
        self._visit_all([node.value], place)

    def _yield(self, node: ast.Yield | ast.YieldFrom, place: Place) -> None:
        place.scope.yields.append(node.lineno)
        self._visit_all([node.value], place)


def is_main_guard(test: ast.expr) -> bool:
    match test:
        case ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()], comparators=[other]):
            return text_of(other) == "__main__"
    return False


_VISITORS: dict[type, Callable[[Scan, Any, Place], None]] = {
    ast.Attribute: Scan._attribute,
    ast.Subscript: Scan._subscript,
    ast.Call: Scan._call,
    ast.Assign: Scan._assign,
    ast.AnnAssign: Scan._annotated,
    ast.AugAssign: Scan._augmented,
    ast.NamedExpr: Scan._walrus,
    ast.ClassDef: Scan._class,
    ast.If: Scan._if,
    ast.Dict: Scan._dict,
    ast.IfExp: Scan._conditional,
    ast.Compare: Scan._compare,
    ast.UnaryOp: Scan._unary,
    **dict.fromkeys((ast.BoolOp, ast.JoinedStr), Scan._values),
    **dict.fromkeys((ast.Tuple, ast.List), Scan._elements),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), Scan._loop),
    ast.Try: Scan._try,
    ast.Return: Scan._return,
    **dict.fromkeys((ast.Import, ast.ImportFrom), Scan._import),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda), Scan._function),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), Scan._comprehension),
    **dict.fromkeys((ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping), Scan._capture),
    **dict.fromkeys((ast.Global, ast.Nonlocal), Scan._declaration),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), Scan._yield),
}
if hasattr(ast, "TypeAlias"):  # From Python 3.12.
    _VISITORS[ast.TypeAlias] = Scan._type_alias
