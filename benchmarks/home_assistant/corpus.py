"""The published sentences, each group with a home in which it can be carried out."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchmarks.home_assistant.instance import SPEAKER

SPEAKER_AREA = "Snug"
# By the start of an intent's name, the kind of device that it needs when its sentence names none.
NEEDS = {
    "HassBroadcast": "assist_satellite",
    "HassClimate": "climate",
    "HassFan": "fan",
    "HassGetWeather": "weather",
    "HassLawnMower": "lawn_mower",
    "HassLight": "light",
    "HassMedia": "media_player",
    "HassSetPosition": "cover",
    "HassSetVolume": "media_player",
    "HassVacuum": "vacuum",
}


@dataclass(frozen=True)
class Group:
    """Sentences that should all give one intent with the same slots."""

    name: str
    intent: str
    slots: dict[str, Any]
    sentences: list[str]
    home: dict[str, Any]

    def suite(self) -> dict[str, Any]:
        expected = {"tool": self.intent} | ({"args": self.slots} if self.slots else {})
        return {
            "hooks": "python:benchmarks.home_assistant.hooks",
            "context": {"device": SPEAKER, "timers": self._timers()},
            "cases": [
                {"id": f"sentence-{number}", "utterance": sentence, **expected}
                for number, sentence in enumerate(self.sentences)
            ],
        }

    def _timers(self) -> list[dict[str, Any]]:
        """The timer that the sentences speak of, which has to be running already."""
        if "Timer" not in self.intent or self.intent == "HassStartTimer":
            return []
        length = {key: value for key, value in self.slots.items() if key.startswith("start_")}
        known_by = {key: self.slots[key] for key in ("name", "area") if key in self.slots}
        return [(length or {"start_hours": 9}) | known_by | {"paused": self.intent == "HassUnpauseTimer"}]


def read_groups(folder: Path) -> Iterator[Group]:
    for path in sorted(folder.glob("*/*.yaml")):
        published = yaml.safe_load(path.read_text("utf-8"))
        intent = path.parent.name
        for number, test in enumerate(published["tests"]):
            slots = test.get("slots") or {}
            home = _home(published, intent, slots)
            yield Group(f"{intent}/{path.stem}#{number}", intent, slots, test["sentences"], home)


def _home(published: dict[str, Any], intent: str, slots: dict[str, Any]) -> dict[str, Any]:
    """The files list only what matching needs, so this adds the devices and places that acting needs."""
    areas = list(published.get("areas", ()))
    here = next((area["name"] for area in areas if area.get("context_area")), SPEAKER_AREA)
    place = slots.get("area", here)
    if "floor" in slots:
        place = next((area["name"] for area in areas if area.get("floor") == slots["floor"]), "Landing")
    listed = {area["name"] for area in areas}
    areas += [{"name": name, "floor": slots.get("floor")} for name in sorted({here, place} - listed)]

    entities = [{"area": place} | entity for entity in published.get("entities", ())]
    domain = slots.get("domain") or next((NEEDS[key] for key in NEEDS if intent.startswith(key)), None)
    attributes = {"device_class": slots["device_class"]} if "device_class" in slots else {}
    if domain and "name" not in slots and not any(_fits(each, domain, attributes) for each in entities):
        entities.append({"name": "Spare", "domain": domain, "area": place, "attributes": attributes})
    for entity in entities:
        if entity["domain"] == "media_player":
            entity["state"] = "paused" if intent == "HassMediaUnpause" else "playing"
        entity["items"] = [slots["item"]] if "item" in slots else []
    return {"floors": published.get("floors", []), "areas": areas, "entities": entities, "speaker_area": here}


def _fits(entity: dict[str, Any], domain: str, attributes: dict[str, Any]) -> bool:
    return bool(entity["domain"] == domain and attributes.items() <= entity.get("attributes", {}).items())
