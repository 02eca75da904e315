"""`*.callsheet.yaml`: a test for each case."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from callsheet.conversations.runner.plan import Plan, PlannedCase, make_plan
from callsheet.conversations.suites import load_suites
from callsheet.model.errors import CallsheetError
from callsheet.pytest_plugin import MARKER, verdicts
from callsheet.pytest_plugin.harness import NEEDS, Harness
from callsheet.support.config import Config
from callsheet.support.text import printable


class SuiteFile(pytest.File):
    def collect(self) -> Iterator["CaseItem"]:
        harness = Harness.of(self.config)
        try:
            project = harness.project_of(self.path)
            cases = load_suites([self.path], root=project.folder).cases
            if self.config.getoption("runxfail", False):
                cases = [replace(case, xfail=None) for case in cases]
            plan = make_plan(list(enumerate(cases)), [], harness.options)
        except CallsheetError as error:
            raise self.CollectError(verdicts.error_text(error)) from None
        labels = harness.labels_for(self.path)
        for planned in plan.cases:
            # "::" parts a node id, and a line break would part the list of them.
            name = printable(planned.case.id).replace("::", r"\x3a\x3a").replace("\n", r"\n")
            for spec, label in labels.items():
                yield CaseItem.from_parent(
                    self,
                    name=f"{name}[{label}]" if label else name,
                    plan=plan,
                    planned=planned,
                    project=project,
                    spec=spec,
                )


class CaseItem(pytest.Item):
    def __init__(
        self, *, plan: Plan, planned: PlannedCase, project: Config, spec: str | None, **node: Any
    ) -> None:
        super().__init__(**node)
        self._plan, self._planned, self._project, self._spec = plan, planned, project, spec
        case = planned.case
        self.add_marker(MARKER)
        self.extra_keyword_matches.update(
            filter(None, [case.category, *(c.tool for c in case.expected_calls())])
        )
        if case.skip is None:
            self.stash[NEEDS] = project, spec
        else:
            self.add_marker(pytest.mark.skip(reason=printable(case.skip)))

    def runtest(self) -> None:
        verdicts.watch(self)
        with verdicts.errors_as_failures(self):
            opened = Harness.of(self.config).opened(self.session)
            result = opened.run(opened.target(self._spec, self._project), self._plan, self._planned)
        verdicts.settle(self, result)
        verdicts.warn_of(result.warnings, self._project.folder)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, (self._planned.case.line or 1) - 1, self.name
