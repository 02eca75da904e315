"""One pass over a tree that learns what each name means, and notes the nodes that the checks ask about."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from callsheet.atoms.source import FunctionNode, parameters, text_of


class Place(NamedTuple):
    """Where code sits, and whether it runs there."""

    scope: "Scope"
    guards: tuple[ast.expr, ...] = ()  # The tests of enclosing `if TYPE_CHECKING` and `if __name__ == …`.
    is_annotation: bool = False
    catches_name_error: bool = False


class Binding(NamedTuple):
    line: int
    place: Place
    imported: str | None = None  # The dotted name that an import binds.
    value: ast.expr | None = None  # What a plain assignment binds.


@dataclass(eq=False)
class Scope:
    kind: Literal["module", "class", "function", "comprehension"]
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
        self.module = Scope("module")
        self.functions: dict[ast.AST, Scope] = {}
        self.reads: list[tuple[ast.Name, Place]] = []
        self.attributes: list[tuple[ast.Attribute, Place]] = []
        self.subscripts: list[tuple[ast.Subscript, Place]] = []
        self.calls: list[tuple[ast.Call, Place]] = []
        self.imports: list[tuple[str, int, Place]] = []  # Dotted names in full; relative ones start with ".".
        self._visit_all(tree.body, Place(self.module))
        self.star_modules = [name.removesuffix(".*") for name, _, _ in self.imports if name.endswith(".*")]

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
                self._bind(node.id, node.lineno, place)
            else:
                self.reads.append((node, place))
        elif kind is not ast.Constant:
            _VISITORS.get(kind, Scan._visit_children)(self, node, place)

    def _visit_all(self, nodes: Iterable[ast.AST | None], place: Place) -> None:
        for node in nodes:
            if node is not None:
                self._visit(node, place)

    def _visit_children(self, node: ast.AST, place: Place) -> None:
        for name in node._fields:
            child = getattr(node, name, None)
            for each in child if type(child) is list else (child,):
                if getattr(each, "_fields", None):  # Operators and contexts have none.
                    self._visit(each, place)

    def _bind(self, name: str, line: int, place: Place, **meaning: Any) -> None:
        scope = place.scope.outer_names.get(name, place.scope)
        if scope:
            scope.bindings.setdefault(name, []).append(Binding(line, place, **meaning))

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
            self._bind(target.id, target.lineno, place, value=value)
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
            self.reads.append((node.target, place))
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
            self._bind(alias.asname or bound, alias.lineno, place, imported=prefix + bound)

    def _function(self, node: FunctionNode | ast.Lambda, place: Place) -> None:
        scope = self.functions[node] = Scope("function", place.scope)
        inside = Place(scope, place.guards)
        annotation = self._with_type_parameters(node, place)._replace(is_annotation=True)
        scope.parent = annotation.scope
        starred = [(each, None) for each in (node.args.vararg, node.args.kwarg) if each]
        for parameter, default in (*parameters(node), *starred):
            self._visit_all([default], place)
            self._visit_all([parameter.annotation], annotation)
            scope.bindings[parameter.arg] = [Binding(parameter.lineno, place, value=default)]
        if isinstance(node, ast.Lambda):
            self._visit(node.body, inside)
            return
        self._bind(node.name, node.lineno, place)
        self._visit_all(node.decorator_list, place)
        self._visit_all([node.returns], annotation)
        self._visit_all(node.body, inside)

    def _class(self, node: ast.ClassDef, place: Place) -> None:
        self._bind(node.name, node.lineno, place)
        around = self._with_type_parameters(node, place)
        self._visit_all((*node.decorator_list, *node.bases, *node.keywords), around)
        self._visit_all(node.body, place._replace(scope=Scope("class", around.scope)))

    def _type_alias(self, node: Any, place: Place) -> None:
        self._visit(node.name, place)
        self._visit(node.value, self._with_type_parameters(node, place)._replace(is_annotation=True))

    def _with_type_parameters(self, node: ast.AST, place: Place) -> Place:
        names = {each.name: [Binding(each.lineno, place)] for each in getattr(node, "type_params", ())}
        return place._replace(scope=Scope("comprehension", place.scope, names)) if names else place

    def _comprehension(self, node: Any, place: Place) -> None:
        inside = place._replace(scope=Scope("comprehension", place.scope))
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
        self._visit_all(node.orelse, place)

    def _try(self, node: ast.Try, place: Place) -> None:
        probes = any(
            isinstance(each.type, ast.Name) and each.type.id == "NameError" for each in node.handlers
        )
        self._visit_all(node.body, place._replace(catches_name_error=True) if probes else place)
        self._visit_all((*node.handlers, *node.orelse, *node.finalbody), place)

    def _capture(self, node: Any, place: Place) -> None:
        if name := getattr(node, "name", None) or getattr(node, "rest", None):
            self._bind(name, node.lineno, place)
        self._visit_children(node, place)

    def _declaration(self, node: ast.Global | ast.Nonlocal, place: Place) -> None:
        if place.scope is not self.module:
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
