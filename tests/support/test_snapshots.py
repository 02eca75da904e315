import array
import asyncio
import io
import threading
from collections import UserList, UserString, deque
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import cached_property
from pathlib import Path
from queue import Queue
from types import SimpleNamespace

import msgspec
import pytest

from callsheet.support.snapshots import take_snapshot


class Plain:
    def __init__(self, **fields):
        vars(self).update(fields)

    @cached_property
    def total(self):
        return 5


class Named(Plain):
    def __str__(self):
        return "front door"


class Addressed(Plain):
    def __repr__(self):
        return f"<Addressed at {id(self):#x}>"


class Base:
    __slots__ = ("__secret", "never_set")

    def __init__(self, secret):
        self.__secret = secret


class Slotted(Base):
    __slots__ = ("own",)


@dataclass
class Record:
    name: object = "a"
    _private: object = field(default=0, repr=False)


class Typed(msgspec.Struct):
    value: object


class Colour(Enum):
    RED = "red"


class Model(Plain):
    def model_dump(self):
        return {"name": "a"}


def circle(value):
    one = Plain(value=value)
    one.next = Plain(next=one, all=[one])
    return one


def with_more(value):
    record = Record()
    record.more = value
    return record


def queued(value):
    queue = Queue()
    queue.put(value)
    return queue


WORLDS = {
    "plain": lambda value: Plain(value=value),
    "private": lambda value: Plain(_value=value),
    "own str": lambda value: Named(value=value),
    "address in repr": lambda value: Addressed(value=value),
    "slots": Slotted,
    "dataclass": lambda value: Record(Plain(value=value)),
    "private in dataclass": lambda value: Record(_private=value),
    "added to dataclass": with_more,
    "struct": lambda value: Typed(Named(value=value)),
    "left out of model_dump": lambda value: Model(value=value),
    "class attribute": lambda value: type("Store", (), {"orders": [value]})(),
    "namespace": lambda value: SimpleNamespace(inner=Plain(value=value)),
    "set of objects": lambda value: {Named(value=each) for each in (value, *range(10, 30))},
    "object as key": lambda value: {Plain(value=value): 1},
    "named objects as keys": lambda value: {Named(): value, Named(): 0},
    "tuple as key": lambda value: {(0, value): 1},
    "deque": lambda value: deque([Plain(value=value)]),
    "user list": lambda value: UserList([Plain(value=value)]),
    "user string": UserString,
    "in a nested model": lambda value: Model(name=Model(value=value)),
    "values": lambda value: {"a": Plain(value=value)}.values(),
    "queue": queued,
    "buffer": lambda value: io.StringIO(str(value)),
    "array": lambda value: array.array("i", [value]),
    "cycle": circle,
    "machinery": lambda value: Plain(
        value=value, lock=threading.Lock(), event=asyncio.Event(), call=lambda: 0, nothing=object()
    ),
}


@pytest.mark.parametrize("name", WORLDS)
def test_equal_worlds_compare_equal_and_others_do_not(name):
    worlds = [{"it": WORLDS[name](value)} for value in (1, 1, 2)]
    first, second, changed = map(take_snapshot, worlds)
    assert first.data == second.data != changed.data
    assert not first.unreadable


def test_values_keep_the_form_that_suites_name():
    world = {
        1002: (date(2026, 1, 2), Decimal("1.50"), Colour.RED, Path("a/b"), {8, 0}, b"a", float("nan")),
        Colour.RED: Record(),
        "door": Named(locked=True),
    }
    assert take_snapshot(world).data == {
        "1002": ["2026-01-02", "1.50", "red", "a/b", [0, 8], "YQ==", None],
        "red": {"name": "a", "_private": 0},
        "door": "front door",
        "door.locked": True,
    }


def test_reading_a_world_does_not_change_it():
    world = Plain(file=Path("a"))
    before = take_snapshot(world)
    assert (world.total, world.file.parts, len({world.file})) == (5, ("a",), 1)
    assert take_snapshot(world) == before


def test_an_object_in_two_places_is_whole_in_both():
    shared = Plain(value=1)
    assert take_snapshot({"a": shared, "b": [shared]}).data == {"a": {"value": 1}, "b": [{"value": 1}]}


def test_a_generator_is_reported_and_not_used_up():
    orders = (each for each in [1])
    assert take_snapshot({"shop": Plain(orders=orders)}).unreadable == {"shop.orders": "generator"}
    assert list(orders) == [1]


def test_a_web_of_objects_is_refused():
    rooms = [Plain() for _ in range(20)]
    for room in rooms:
        room.doors = list(rooms)
    with pytest.raises(ValueError, match="over the limit"):
        take_snapshot({"rooms": rooms})
