"""The case catalog: which cases exist, so that a deleted test is missed."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from callsheet.model.errors import Location, UsageError
from callsheet.services.lanes.markers import Marker, find_markers
from callsheet.services.settings import CASES, Stack
from callsheet.support.files import read_text, write_text
from callsheet.support.versions import newer_format

CATALOG_FORMAT = 1
WRITE_COMMAND = "callsheet lane catalog --write"


class Entry(Struct, frozen=True, omit_defaults=True):
    test: str = ""
    intent: str = ""
    lanes: tuple[str, ...] = ()  # The lanes that plan it.
    from_source: tuple[str, ...] = ()  # The services whose build brings it into a plan.


class _Meta(Struct):
    format_version: int = CATALOG_FORMAT


class _File(Struct):
    cases: dict[str, Entry]
    meta: _Meta = msgspec.field(default_factory=_Meta, name="_meta")


def catalog_path(stack: Stack) -> Path:
    return Path(os.path.relpath(stack.config.folder / "tests" / "CASE_CATALOG.json"))


def read_catalog(path: Path) -> dict[str, Entry]:
    where, hint = Location(str(path)), f"make it again with `{WRITE_COMMAND}`"
    try:
        file = msgspec.json.decode(read_text(path), type=_File)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"not a case catalog: {error}", where=where, hint=hint) from error
    if file.meta.format_version > CATALOG_FORMAT:
        raise newer_format(file.meta.format_version, CATALOG_FORMAT, where)
    return file.cases


def write_catalog(path: Path, cases: Mapping[str, Entry]) -> None:
    meta = {
        "format_version": CATALOG_FORMAT,
        "case_count": len(cases),
        "do_not_edit": True,
        "generated_by": WRITE_COMMAND,
    }
    document = {"_meta": meta, "cases": msgspec.to_builtins(dict(cases))}
    write_text(path, json.dumps(document, indent=2, sort_keys=True) + "\n")


def known_cases(stack: Stack) -> set[str]:
    """The ids that a range takes its own from."""
    path = catalog_path(stack)
    if path.exists():
        return set(read_catalog(path))
    return {marker.case for marker in find_markers(stack.config.folder)}


def cases_in(entry: str, known: Iterable[str]) -> list[str]:
    """An id stands for itself, known or not. A range stands for the known ids within it."""
    bounds = CASES.fullmatch(entry)
    if not bounds or not bounds[2]:
        return [entry]
    return in_order(case for case in known if int(bounds[1]) <= _number(case) <= int(bounds[2]))


def in_order(cases: Iterable[str]) -> list[str]:
    return sorted(set(cases), key=lambda case: (_number(case), case))


def _number(case: str) -> int:
    match = CASES.fullmatch(case)
    return int(match[1]) if match else -1


def build_catalog(stack: Stack) -> dict[str, Entry]:
    """The catalog that the markers and callsheet.toml make today."""
    markers: dict[str, Marker] = {}
    for marker in find_markers(stack.config.folder):
        first = markers.setdefault(marker.case, marker)
        if first.test != marker.test:
            message = f"{marker.case} is already the id of {first.test}"
            raise UsageError(message, where=marker.where, hint="give each test its own id")

    def planners(case: str, plans: Mapping[str, Any]) -> tuple[str, ...]:
        return tuple(
            name
            for name, table in plans.items()
            if any(case in cases_in(entry, [case]) for entry in table.cases or ())
        )

    return {
        case: Entry(
            markers[case].test,
            markers[case].intent,
            planners(case, stack.lanes),
            planners(case, stack.services),
        )
        for case in in_order(markers)
    }


def drift(saved: Mapping[str, Entry], current: Mapping[str, Entry]) -> Iterator[str]:
    for case in in_order([*saved, *current]):
        if case not in current:
            yield f"{case} is in the catalog, but no test has it"
        elif case not in saved:
            yield f"{case} is not in the catalog"
        elif changed := [
            field
            for field in Entry.__struct_fields__
            if getattr(saved[case], field) != getattr(current[case], field)
        ]:
            yield f"{case} has changed: {', '.join(changed)}"


def plans_without_tests(stack: Stack, current: Mapping[str, Entry]) -> Iterator[str]:
    tables = {f"lanes.{name}": lane.cases for name, lane in stack.lanes.items()}
    tables |= {f"services.{name}": service.cases for name, service in stack.services.items()}
    for table, entries in tables.items():
        for entry in entries or ():
            if not any(case in current for case in cases_in(entry, current)):
                yield f"[{table}] plans {entry}, but no test has it"
