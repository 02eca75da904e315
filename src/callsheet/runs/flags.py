"""Flags that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from callsheet.runs.outputs import Outputs
from callsheet.support.flags import PERCENT


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class OutputFlags:
    output: Annotated[Path | None, Parameter(alias="-o", help="Write the results file here.")] = None
    junit: Annotated[Path | None, Parameter(help="Write JUnit XML here.")] = None
    html: Annotated[Path | None, Parameter(help="Write a one-file HTML report here.")] = None
    markdown: Annotated[Path | None, Parameter(help="Write a Markdown summary here.")] = None

    def outputs(self) -> Outputs:
        return Outputs(results=self.output, junit=self.junit, html=self.html, markdown=self.markdown)


@Parameter(name="*", group="Verdict")
@dataclass(frozen=True, kw_only=True)
class Leniency:
    min_pass_rate: Annotated[
        float | None, PERCENT, Parameter(help="Forgive failures while this percentage passes.")
    ] = None
    strict: Annotated[bool, Parameter(help="Fail on warnings.")] = False
    allow_skips: Annotated[bool, Parameter(help="Accept skips that the suite did not ask for.")] = False


NO_OUTPUTS = OutputFlags()
NO_LENIENCY = Leniency()
