"""What reports show of a conversation with an assistant."""

import shlex
from collections.abc import Iterable, Iterator

from callsheet.model.results import ConversationDetail, Run
from callsheet.runs.reports.dialogue import Line, dialogue
from callsheet.runs.reports.kinds.view import ResultView, TitledTranscript
from callsheet.runs.reports.phrases import as_json
from callsheet.runs.reports.text_timeline import text_timeline

_DEPTHS = {"first_response": "up to the first call or reply", "turn_end": "up to the final reply"}


class ConversationView(ResultView[ConversationDetail]):
    def title(self) -> str:
        turns = self.detail.shown_case.turns
        return (turns[0].utterance if turns else None) or super().title()

    def labels(self) -> list[str]:
        return ["flaky"] if self.detail.is_flaky else []

    def facts(self) -> Iterator[tuple[str, str | None]]:
        case = self.detail.shown_case
        yield "Suite", f"{case.suite}:{case.line}" if case.line else case.suite
        yield "About", self.result.description
        for turn in case.turns:
            for expectation in turn.expect.walk():
                name = "Expects" if expectation is turn.expect else "Accepts"
                for call in expectation.calls or ():
                    yield name, f"{call.tool} {as_json(call.args) if call.args else ''}".strip()
        if self.detail.attempts and self.result.outcome != "error":
            yield "Judged", _DEPTHS.get(str(case.until))

    def dialogue(self) -> Iterable[Line]:
        attempt, turns = self.detail.shown, self.detail.shown_case.turns
        return dialogue(attempt.transcript, self.result.findings, turns) if attempt else ()

    def timeline(self) -> list[str]:
        attempt = self.detail.shown
        return text_timeline(attempt.transcript, self.result.findings) if attempt else []

    def transcripts(self) -> Iterator[TitledTranscript]:
        """The attempt that explains the result comes first."""
        shown, attempts = self.detail.shown, self.detail.attempts
        for number, attempt in sorted(enumerate(attempts, 1), key=lambda each: each[1] is not shown):
            findings = self.result.findings if attempt is shown else attempt.findings
            title = f"Attempt {number} of {len(attempts)}: {attempt.outcome}" if len(attempts) > 1 else None
            yield TitledTranscript(
                title, attempt.transcript, findings, attempt.as_played(self.detail.case).turns
            )
            if attempt.as_text:
                yield TitledTranscript("Tried again as text", attempt.as_text, ())

    def rerun_command(self, run: Run) -> str | None:
        command = run.provenance.rerun
        return shlex.join([*command, "-t", str(self.result.number)]) if command else None
