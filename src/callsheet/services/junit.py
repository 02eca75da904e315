"""Reading the JUnit file that a test runner wrote."""

from pathlib import Path
from xml.etree import ElementTree

from msgspec import Struct

from callsheet.model.errors import CallsheetError, Location
from callsheet.model.findings import Outcome
from callsheet.support.files import MEGABYTE, read_bytes

MAX_JUNIT_BYTES = 100 * MEGABYTE
_OUTCOMES: dict[str, Outcome] = {"failure": "fail", "error": "error", "skipped": "skip"}  # Worst first.


class JUnitCase(Struct, frozen=True, kw_only=True):
    classname: str
    name: str
    outcome: Outcome
    message: str = ""  # Why it failed or was skipped.
    kind: str = ""  # The failure's `type`.
    output: str = ""  # The traceback.
    seconds: float | None = None
    properties: tuple[tuple[str, str], ...] = ()  # A name may repeat.

    @property
    def test(self) -> str:
        return f"{self.classname}::{self.name}" if self.classname else self.name

    def values(self, name: str) -> list[str]:
        return [value for key, value in self.properties if key == name]


def read_junit(path: Path) -> list[JUnitCase]:
    """Every test case, in the file's order. A missing or broken file is a CallsheetError (exit 3)."""
    where = Location(str(path))
    try:
        root = ElementTree.fromstring(read_bytes(path, limit=MAX_JUNIT_BYTES))
    except CallsheetError as error:
        raise CallsheetError(f"no JUnit results: {error.message}", where=where) from error
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise CallsheetError(f"the JUnit file is not valid XML: {error}", where=where) from error
    if root.tag not in ("testsuites", "testsuite"):
        raise CallsheetError(f"this is not a JUnit file: it starts with <{root.tag}>", where=where)
    return [_case(element) for element in root.iter("testcase")]


def _case(element: ElementTree.Element) -> JUnitCase:
    verdicts = [verdict for tag in _OUTCOMES for verdict in element.findall(tag)]
    todo = element.find("skipped[@type='todo']")
    if todo is not None:  # Node runs such a test and writes its failure, but does not count it.
        note = todo.get("message", "true")
        verdicts = [ElementTree.Element("skipped", message="todo" if note == "true" else f"todo: {note}")]
    output = "\n".join(filter(None, ((verdict.text or "").strip() for verdict in verdicts)))
    return JUnitCase(
        classname=element.get("classname", ""),
        name=element.get("name", ""),
        outcome=_OUTCOMES[verdicts[0].tag] if verdicts else "pass",
        message=(verdicts[0].get("message") or output.partition("\n")[0]) if verdicts else "",
        kind=verdicts[0].get("type", "") if verdicts else "",
        output=output,
        seconds=_seconds(element.get("time", "")),
        properties=tuple(
            (each.get("name", ""), each.get("value", each.text or ""))
            for each in element.findall("properties/property")
        ),
    )


def _seconds(text: str) -> float | None:
    try:
        seconds = float(text)
    except ValueError:
        return None
    return seconds if 0 <= seconds < float("inf") else None
