"""Flags that every command with a Run shares."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from callsheet.reports.outputs import Outputs


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class OutputFlags:
    output: Annotated[Path | None, Parameter(alias="-o", help="Write the results file here.")] = None
    junit: Annotated[Path | None, Parameter(help="Write JUnit XML here.")] = None
    html: Annotated[Path | None, Parameter(help="Write a one-file HTML report here.")] = None
    markdown: Annotated[Path | None, Parameter(help="Write a Markdown summary here.")] = None

    def outputs(self) -> Outputs:
        return Outputs(results=self.output, junit=self.junit, html=self.html, markdown=self.markdown)


NO_OUTPUTS = OutputFlags()
