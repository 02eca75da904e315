"""What a result says about an atom."""

from msgspec import Struct


class AtomDetail(Struct, frozen=True, omit_defaults=True, tag="atom"):
    file: str
