"""What a result says about a gateway scenario."""

from msgspec import Struct


class ScenarioDetail(Struct, frozen=True, omit_defaults=True, tag="scenario"):
    log: str = ""  # Of a scenario that failed: its frames, with the ones at fault marked.
    note: str = ""  # What was seen to work.
    manual_step: str | None = None  # What only a person can check. It makes a pass PARTIAL.
