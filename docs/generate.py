"""Fills the reference pages' tables from the tables that the code itself uses. `make docs` runs it.

A page asks for a table with the line `<!-- generated: NAME -->`. All up to `<!-- end -->` is replaced, and
the rest of the page is left as written. To reword a row, edit the code that it comes from.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import ModuleType

import docstring_parser
from msgspec import Struct, inspect, structs

from callsheet import plugins
from callsheet.atoms import rules as atom_rules
from callsheet.conversations.runner.request import RunDefaults
from callsheet.conversations.suites.keys import KEYS
from callsheet.conversations.targets.registry import TARGETS
from callsheet.gateway.codes import Code
from callsheet.gateway.e2e.scheduler import JobCommands
from callsheet.gateway.settings import GatewaySettings
from callsheet.model.rules import RULES
from callsheet.services.settings import Lane, Service

FOLDER = Path(__file__).parent / "reference"
SECTIONS = {
    "[run]": RunDefaults,
    "[targets]": plugins.Settings,
    "[gateway]": GatewaySettings,
    "[gateway.jobs]": JobCommands,
    "[services]": Service,
    "[lanes]": Lane,
}
_REGION = re.compile(r"<!-- generated: ([^\n]+) -->\n.*?<!-- end -->", re.DOTALL)
_PLAIN_TYPES = {
    inspect.StrType: "text",
    inspect.BoolType: "`true` or `false`",
    inspect.DictType: "table",
    inspect.StructType: "table",
    inspect.ListType: "list",
    inspect.VarTupleType: "list",
}

NamedTables = Iterator[tuple[str, str]]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def suite_key_tables() -> NamedTables:
    """One for each set of places where a key may stand."""
    rows = defaultdict(list)
    for key in KEYS.values():
        places = ", ".join(level.name.lower() for level in key.level)
        rows[places].append((f"`{key.name}`", key.summary, ", ".join(key.needs)))
    for places in rows:
        yield f"keys of {places}", table(("Key", "Meaning", "Needs"), rows[places])


def finding_tables() -> NamedTables:
    for layer, rules in RULES.items():
        yield f"layer {layer}", table(("Rule", "Meaning"), ((f"`{rule}`", rules[rule]) for rule in rules))

    checks = [rule for contract in atom_rules.CHECKS.values() for rule in contract]
    alike = defaultdict(list)
    for rule in dict.fromkeys([*checks, *atom_rules.SEVERITIES, *atom_rules.LAYERS]):
        finding = atom_rules.finding(rule, None, "", "")
        alike[f"`{finding.layer}`", finding.severity].append(f"`{rule}`")
    rows = [(*group, ", ".join(rules)) for group, rules in alike.items()]
    yield "atom rules", table(("Layer", "Severity", "Rules"), rows)

    rows = [(f"`{code.rule}`", f"`{code.layer}`", str(code.value)) for code in Code]
    yield "gateway rules", table(("Rule", "Layer", "The probe's exit code"), rows)


def built_in_targets() -> dict[str, ModuleType]:
    modules = {kind: TARGETS.load(kind) for kind in TARGETS.names()}
    return {kind: module for kind, module in modules.items() if module.__name__.startswith("callsheet.")}


def target_tables() -> NamedTables:
    """A kind is described by its module's docstring, which starts "The `KIND` target: "."""
    kinds = []
    for kind, module in built_in_targets().items():
        summary = module.__doc__.splitlines()[0].split(" target: ")[1]
        kinds.append((f"[`{kind}`](#{kind})", summary[0].upper() + summary[1:]))
        shared = set(plugins.Settings.__struct_fields__) - {"url"}
        yield from settings_tables(f"target {kind}", module.Settings, leave_out=shared)
    yield "kinds of target", table(("Kind", "What it is"), kinds)


def settings_tables(name: str, shape: type[Struct], leave_out: Iterable[str] = ()) -> NamedTables:
    """The table of a struct, and of each struct in it. `Attributes:` in a docstring gives the meanings."""
    meanings = {
        attribute.arg_name: " ".join(attribute.description.split())
        for base in reversed(shape.__mro__)
        for attribute in docstring_parser.parse(base.__doc__ or "").params
    }
    rows = []
    for field in structs.fields(shape):
        if field.name in leave_out:
            continue
        if field.name not in meanings:
            raise LookupError(
                f"describe `{field.name}` in the docstring of {shape.__module__}.{shape.__name__}"
            )
        kind = inspect.type_info(field.type)
        choices = getattr(kind, "types", [kind])
        values = " or ".join(_in_words(each) for each in choices if not isinstance(each, inspect.NoneType))
        rows.append((f"`{field.encode_name}`", values, _default_of(field), meanings[field.name]))
        for inner in (getattr(each, "item_type", each) for each in choices):
            if isinstance(inner, inspect.StructType):
                yield from settings_tables(f"{name} {field.name}", inner.cls)
    yield name, table(("Key", "Value", "Default", "Meaning"), rows)


def _in_words(kind: inspect.Type) -> str:
    if isinstance(kind, inspect.LiteralType):
        return " or ".join(f'`"{value}"`' for value in kind.values)
    if isinstance(getattr(kind, "item_type", None), inspect.LiteralType):
        return f"list of {_in_words(kind.item_type)}"
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        bounds = {"from": kind.ge, "above": kind.gt, "up to": kind.le, "below": kind.lt}
        limits = (f"{word} {limit:g}" for word, limit in bounds.items() if limit is not None)
        return " ".join(["number", *limits])
    return _PLAIN_TYPES[type(kind)]


def _default_of(field: structs.FieldInfo) -> str:
    if field.required:
        return "required"
    is_empty = callable(field.default_factory) or field.default in (None, "", ())
    return "" if is_empty else f"`{json.dumps(field.default)}`"


def all_tables() -> dict[str, str]:
    settings = [each for name, shape in SECTIONS.items() for each in settings_tables(name, shape)]
    return dict([*suite_key_tables(), *finding_tables(), *target_tables(), *settings])


def current_pages(folder: Path = FOLDER) -> dict[Path, str]:
    """The text that each page with generated tables should have. Every table must be on a page."""
    tables = all_tables()
    pages = {page: page.read_text("utf-8") for page in sorted(folder.glob("*.md"))}
    placed = {name for text in pages.values() for name in _REGION.findall(text)}
    if unplaced := sorted(tables.keys() - placed):
        raise LookupError(f"add <!-- generated: {unplaced[0]} --> and <!-- end --> to a page in {folder}")

    def filled(region: re.Match[str]) -> str:
        return f"<!-- generated: {region[1]} -->\n\n{tables[region[1]]}\n\n<!-- end -->"

    return {page: _REGION.sub(filled, text) for page, text in pages.items() if _REGION.search(text)}


if __name__ == "__main__":
    for page, text in current_pages().items():
        page.write_text(text, "utf-8")
