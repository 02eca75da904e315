import importlib.metadata
import json
import sys

import pytest

from callsheet.conversations.targets.registry import TARGETS
from callsheet.conversations.tools.registry import TOOLBOXES
from callsheet.conversations.voice.engines.registry import LISTENERS, SPEAKERS
from callsheet.model.errors import UsageError
from callsheet.plugins.registry import Registry

GROUP = "callsheet.test_codecs"


def codecs(**options):
    return Registry("codec", {"json": "json", "dumps": "json:dumps"}, entry_point_group=GROUP, **options)


def test_a_name_stands_for_a_module_or_for_something_in_one():
    assert (codecs().load("json"), codecs().load("dumps")) == (json, json.dumps)
    assert ["json" in codecs(), "xml" in codecs(), ["json"] in codecs()] == [True, False, False]


def test_nothing_is_imported_until_it_is_loaded(install):
    install("built-in", {}, "")
    install("added", {"added": "added"}, "", GROUP)
    registry = Registry("codec", {"own": "built_in"}, entry_point_group=GROUP)
    assert (registry.names(), "added" in registry) == (["own", "added"], True)
    assert not {"built_in", "added"} & sys.modules.keys()
    assert registry.load("own") is sys.modules["built_in"]
    assert "added" not in sys.modules


def test_entry_points_are_read_once_and_never_for_a_built_in(monkeypatch):
    asked = []
    monkeypatch.setattr(importlib.metadata, "entry_points", lambda group: asked.append(group) or [])
    registry = codecs()
    assert ("json" in registry, registry.load("json"), asked) == (True, json, [])
    assert ("xml" in registry, registry.names(), asked) == (False, ["json", "dumps"], [GROUP])


def test_an_unknown_name_gets_a_hint():
    with pytest.raises(UsageError, match=r'unknown codec "jsn" \(did you mean "json"\?\)'):
        codecs().load("jsn")


def test_a_package_cannot_replace_a_built_in(install):
    install("rival", {"json": "rival", "zip": "rival", "cbor": "rival"}, "", GROUP)
    assert (codecs().names(), codecs().load("json")) == (["json", "dumps", "cbor", "zip"], json)


@pytest.mark.parametrize("place", ["no_such_module", "no_such_package.module:name", "json.missing"])
def test_a_built_in_with_no_module_fails_at_once(place):
    with pytest.raises(ImportError, match='the codec "new" is unfinished'):
        Registry("codec", {"new": place})


@pytest.mark.parametrize(("place", "said"), [("json:missing", "missing"), ("json", "has no `encode`")])
def test_a_built_in_that_lacks_a_part_fails_when_it_loads(place, said):
    registry = Registry("codec", {"new": place}, requires=("loads", "encode"))
    with pytest.raises(ImportError, match=f"is unfinished: .*{said}"):
        registry.load("new")


@pytest.mark.parametrize("registry", [TARGETS, TOOLBOXES, SPEAKERS, LISTENERS], ids=lambda each: each.noun)
def test_every_built_in_loads(registry):
    loaded = [registry.load(name) for name in registry.names()]
    assert len(set(loaded)) == len(loaded) > 2
