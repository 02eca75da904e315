"""Builds the results file's summary and analysis sections. Jarvis's keys keep their meaning."""

from typing import Any

from msgspec.structs import asdict

from callsheet.model.results import Result, Run
from callsheet.model.rules import NO_CALL
from callsheet.runs.analysis.recommendations import recommend
from callsheet.runs.analysis.routing import routing_of
from callsheet.runs.analysis.summary import Figures, Summary, depths_of
from callsheet.runs.analysis.usage import usage_figures
from callsheet.runs.store.entries import jarvis_keys
from callsheet.runs.store.jarvis_response import jarvis_response


def derived_sections(run: Run, summary: Summary) -> dict[str, Any]:
    head = _figures(summary.overall) | {
        "test_run_timestamp": f"{run.provenance.started.astimezone():%Y-%m-%d %H:%M:%S}",
        "warnings": summary.warnings,
        "layers": summary.layers,
    }
    if run.kind != "run":
        return {"summary": head}
    return {
        "summary": head | _conversation_figures(run, summary),
        "analysis": _analysis(run),
        "failed_test_details": [_failure(each) for each in run.results if each.outcome in ("fail", "error")],
        "slow_tests": [_identity(each) | {"response_time_seconds": each.seconds} for each in summary.slow],
    }


def _figures(figures: Figures) -> dict[str, Any]:
    tally, times = figures.tally, figures.times
    spread = {"avg": "mean", "min": "min", "max": "max", "p50": "p50", "p95": "p95"}
    optional = {
        "success_rate_interval": figures.rate and [figures.rate.low, figures.rate.high],
        "attempt_success_rate": figures.attempt_rate,
        "pass_k": [{"k": each.k, "cases": each.cases, **asdict(each.rate)} for each in figures.pass_k]
        or None,
        "stages": figures.stages or None,
        **figures.call_times,
        "input_tokens": figures.input_tokens,
        "output_tokens": figures.output_tokens,
        "usage": {role: usage_figures(each) for role, each in figures.usage.items()} or None,
        "word_error_rate": figures.hearing and figures.hearing.word_error_rate,
        "most_misheard": figures.hearing and figures.hearing.most_misheard,
    }
    return {
        "total_tests": tally.total,
        "passed": tally.passed,
        "failed": tally.failed,
        "errors": tally.errors,
        "skipped": tally.skipped,
        "success_rate": round(tally.pass_rate, 2),
        **{
            f"{name}_response_time": round(getattr(times, field), 3) if times else 0.0
            for name, field in spread.items()
        },
        **{name: value for name, value in optional.items() if value is not None},
    }


def _conversation_figures(run: Run, summary: Summary) -> dict[str, Any]:
    sides = [
        {"target": target, "condition": condition, **_figures(each.with_errors)}
        for (target, condition), each in summary.sides.items()
        if each.with_errors.tally.total
    ]
    return {
        "depths": depths_of(run.results),
        "flaky": [each.key.id for each in summary.flaky],
        "sides": sides,
    }


def _analysis(run: Run) -> dict[str, Any]:
    routing = routing_of(run.results)
    return {
        "command_success_rates": {
            name: {
                "success_rate": round(tally.pass_rate, 2),
                "passed": tally.passed,
                "failed": tally.judged - tally.passed,
                "total": tally.judged,
            }
            for name, tally in routing.rates.items()
        },
        "tool_success_rates": {
            name: {"success_rate": round(tally.pass_rate, 2), "passed": tally.passed, "failed": tally.failed}
            for name, tally in routing.answered_rates.items()
        },
        "command_confusion_matrix": {
            f"{expected} → {actual}": len(results)
            for (expected, actual), results in routing.confused.items()
            if actual != NO_CALL
        },
        "missed_calls": {
            expected: len(each) for (expected, actual), each in routing.confused.items() if actual == NO_CALL
        },
        "parameter_extraction_issues": {
            name: [_argument_fault(each) for each in results]
            for name, results in routing.argument_faults.items()
        },
        "recommendations": recommend(run.results, routing),
    }


def _identity(result: Result) -> dict[str, Any]:
    return {
        "test_number": result.number,
        "id": result.key.id,
        "target": result.key.target,
        "description": result.description,
        "voice_command": jarvis_keys(result)["voice_command"],
    }


def _failure(result: Result) -> dict[str, Any]:
    keys = jarvis_keys(result)
    return _identity(result) | {
        "expected_command": keys["expected"]["command"],
        "expected_params": keys["expected"]["parameters"],
        "failure_reason": result.blamed and result.blamed.message,
        "actual_response": jarvis_response(result),
        "conversation_id": keys["conversation_id"],
    }


def _argument_fault(result: Result) -> dict[str, Any]:
    keys = jarvis_keys(result)
    return {
        "voice_command": keys["voice_command"],
        "expected_params": keys["expected"]["parameters"],
        "actual_params": keys["actual"]["parameters"],
        "failure_reason": result.blamed and result.blamed.message,
    }
