"""The output and verdict flags that several commands share, such as -o, --html and --strict."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

from cyclopts import Group, Parameter

from callsheet.runs.outputs import Outputs
from callsheet.runs.reports import REPORT_FLAGS
from callsheet.support.flags import PERCENT

_Flags = TypeVar("_Flags", bound=type)
# In --help, these follow the groups that say what is tested.
_OUTPUT, _VERDICT = Group("Output", sort_key=10), Group("Verdict", sort_key=11)

Verbose = Annotated[
    bool, Parameter(alias="-v", group=_OUTPUT, help="Print every conversation in full, passing ones too.")
]


def _with_report_flags(flags: _Flags) -> _Flags:
    """Add a field, and so a flag, for each report."""
    for name, help_text in REPORT_FLAGS.items():
        flags.__annotations__[name] = Annotated[Path | None, Parameter(help=help_text)]
        setattr(flags, name, None)
    return flags


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
@_with_report_flags
class OutputFlags:
    output: Annotated[Path | None, Parameter(alias="-o", help="Write the results file here.")] = None

    def outputs(self) -> Outputs:
        reports = {name: path for name in REPORT_FLAGS if (path := getattr(self, name))}
        return Outputs(results=self.output, reports=reports)


@Parameter(name="*", group=_VERDICT)
@dataclass(frozen=True, kw_only=True)
class Leniency:
    min_pass_rate: Annotated[
        float | None, PERCENT, Parameter(help="Forgive failures while this percentage passes.")
    ] = None
    strict: Annotated[bool, Parameter(help="Fail on warnings.")] = False
    allow_skips: Annotated[bool, Parameter(help="Accept skips that the suite did not ask for.")] = False


NO_OUTPUTS = OutputFlags()
NO_LENIENCY = Leniency()
