"""Timers are no entities, so `given` cannot set them. This does, before each case."""

import os

from benchmarks.home_assistant.instance import call_service
from callsheet.model.case import Case


def before(case: Case) -> None:
    url, token = os.environ["HASS_URL"], os.environ["HASS_TOKEN"]
    call_service(url, token, "benchmark.set_timers", timers=case.context["timers"])
