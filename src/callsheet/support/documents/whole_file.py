"""Reads a whole file as JSON or YAML, by its name."""

from pathlib import Path
from typing import Any

from callsheet.support.documents.fences import naming_a_fence
from callsheet.support.documents.json_reader import JsonDocument
from callsheet.support.documents.source import MAX_SUITE_BYTES, Source
from callsheet.support.documents.yaml_reader import YamlDocument
from callsheet.support.files import read_text


def read_document(path: Path) -> tuple[Any, Source]:
    """The file's value, and the places of its parts."""
    source = Source(path)
    reader = JsonDocument if path.suffix.lower() == ".json" else YamlDocument
    with naming_a_fence(path):
        return reader(read_text(path, limit=MAX_SUITE_BYTES), source).whole(), source
