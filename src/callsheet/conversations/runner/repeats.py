"""Turns one job into its result: skips it, or runs each of its attempts and concludes from them."""

from msgspec.structs import replace

from callsheet.conversations.checks.verdict import (
    blame_hearing,
    conclude,
    doubt_hearing,
    judge_transcript,
    may_be_misheard,
    settled_by_the_suite,
    skipped,
)
from callsheet.conversations.runner.attempt import AttemptRunner, runner_class
from callsheet.conversations.runner.masked_values import marked_verbatim
from callsheet.conversations.runner.plan import Job
from callsheet.conversations.runner.requirements import notes_on, skip_reason
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.runner.warm_up import greeting_like
from callsheet.model.results import Attempt, ConversationDetail, Result


def skip_result(session: TargetSession, job: Job) -> Result | None:
    """The result of a case that is not to be run, or that needs more than the target can show."""
    planned, case = job.planned, session.with_tools(job.planned.case)
    if case.skip is not None or case.unusable:
        key = planned.key(session.name, job.condition.label)
        return settled_by_the_suite(key, planned.number, planned.detail())
    reason = skip_reason(case, session.target.capabilities, session.hooks_for(case))
    if reason is None or case.suite in session.dead_toolboxes:
        return None
    key = planned.key(session.name, job.condition.label)
    return skipped(key, planned.number, planned.detail(), reason, requested=False)


class Repeats:
    """The attempts at one job, which different workers may run."""

    def __init__(self, session: TargetSession, job: Job) -> None:
        self._session, self._job = session, job
        self._case = session.with_tools(job.planned.case)
        self._count = session.options.repeat or self._case.repeat or 1
        self._attempts: dict[int, Attempt] = {}

    def shares(self) -> list[range]:
        """The attempts' numbers, in groups that can run side by side."""
        if self._count == 1 or self._could_share_a_world():
            return [range(self._count)]
        return [range(number, number + 1) for number in range(self._count)]

    def _could_share_a_world(self) -> bool:
        capabilities = self._session.target.capabilities
        runs_its_own_tools = (
            capabilities.calls != "answered" or capabilities.runs_own_tools or capabilities.acts
        )
        return bool(runs_its_own_tools or self._case.execute or self._case.hooks)

    async def run(self, numbers: range) -> Result | None:
        """Runs these attempts in turn. Whoever finishes the last one gets the result."""
        for number in numbers:
            self._attempts[number] = await self._attempt(number)
        if len(self._attempts) < self._count:
            return None
        session, planned = self._session, self._job.planned
        attempts = tuple(self._attempts[number] for number in range(self._count))
        result = conclude(
            planned.key(session.name, self._job.condition.label),
            planned.number,
            ConversationDetail(self._case, planned.sent_hash, attempts, prices=session.prices),
            notes_on(self._case, session.target.capabilities),
        )
        return marked_verbatim(result)

    async def _attempt(self, number: int) -> Attempt:
        session, case = self._session, self._case
        tag = " ".join(session.audio_tag + ((f"attempt {number + 1}",) if self._count > 1 else ()))
        attempt = await runner_class(session)(session, case, self._job.condition, tag).run()
        if not session.speech_pipeline:  # All that follows is about hearing.
            return attempt
        if attempt.outcome == "pass" and _has_sent_nothing(attempt):
            return await self._unless_target_is_down(attempt)
        if self._deserves_a_text_retry(attempt):
            return blame_hearing(
                case, attempt, await AttemptRunner(session, case, None, f"{tag} retry").run()
            )
        return doubt_hearing(attempt)

    def _deserves_a_text_retry(self, attempt: Attempt) -> bool:
        session = self._session
        if attempt.outcome != "fail" or not session.options.blame or session.target.capabilities.acts:
            return False
        if session.target.capabilities.is_live:  # A call takes no text.
            return False
        return may_be_misheard(attempt)

    async def _unless_target_is_down(self, attempt: Attempt) -> Attempt:
        """An attempt that sent nothing would pass with no assistant at all, so the target is greeted."""
        greeted = await AttemptRunner(self._session, greeting_like(self._case)).run()
        if not (outage := greeted.transcript.turns[-1].outage):
            return attempt
        *earlier, last = attempt.transcript.turns
        transcript = replace(attempt.transcript, turns=(*earlier, replace(last, outage=outage)))
        return judge_transcript(self._case, transcript, self._session.options.policy.budget)


def _has_sent_nothing(attempt: Attempt) -> bool:
    return all(turn.hearing and not (turn.events or turn.live) for turn in attempt.transcript.turns)
