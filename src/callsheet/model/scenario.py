"""What a result says about a gateway scenario."""

from msgspec import Struct


class ScenarioDetail(Struct, frozen=True, omit_defaults=True, tag="scenario"):
    log: str = ""
