"""What a result says about a service's tests or a lane's case."""

from msgspec import Struct

CASE_PROPERTY = "qa_case"  # The name of a case's id in JUnit.


class ProcessDetail(Struct, frozen=True, omit_defaults=True, tag="process"):
    command: str | None = None
    exit_code: int | None = None
    log: str = ""  # The end of the output, or a failed test's own.
    test: str | None = None  # "CLASSNAME::NAME", as in the JUnit file.
    coverage: float | None = None  # In percent.
    missing_lines: dict[str, str] = {}  # By file, such as "3-7, 12".
    cases: tuple[str, ...] = ()  # The `qa_case` ids that it answers for.
