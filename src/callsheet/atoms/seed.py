"""`PROVIDER_META` in seed_registry.py: read without importing it, and edited without reformatting it."""

import ast
import io
import json
import os
import tokenize
from pathlib import Path
from typing import NamedTuple

from callsheet.atoms.source import assigned_value, read_source, text_of
from callsheet.model.atom import STAGES, Stage
from callsheet.model.errors import Location, UsageError
from callsheet.support.files import replacing, write_text

_STAGE_KEYS = ("stage", "status")
_NEW_FILE = '"""What each bundle of atoms declares. Format version 1."""\n\nPROVIDER_META = {\n}\n'


class Declaration(NamedTuple):
    auth_type: str | None = None
    stage: Stage | None = None
    category: str | None = None


def seed_path(root: Path) -> Path:
    return Path(os.path.normpath(root / os.pardir / "seed_registry.py"))


def read_declarations(root: Path) -> dict[str, Declaration]:
    path = seed_path(root)
    if not path.is_file():
        return {}
    bundles = _entries(_provider_meta(path, read_source(path).tree))
    return {bundle: _declaration(_entries(_as_dict(path, node, bundle))) for bundle, node in bundles.items()}


def auth_types_of(declarations: dict[str, Declaration]) -> dict[str, str | None]:
    return {bundle: declaration.auth_type for bundle, declaration in declarations.items()}


def _declaration(fields: dict[str, ast.expr]) -> Declaration:
    texts = {key: (text_of(node) or "").strip().lower() for key, node in fields.items()}
    # A word that is no stage earns no trust, and of two that disagree the lower holds.
    ranks = [STAGES.index(texts[key]) if texts[key] in STAGES else 0 for key in _STAGE_KEYS if key in texts]
    return Declaration(texts.get("auth_type"), STAGES[min(ranks)] if ranks else None, texts.get("category"))


def _provider_meta(path: Path, tree: ast.Module) -> ast.Dict:
    return _as_dict(path, assigned_value(tree, "PROVIDER_META"), "PROVIDER_META")


def _as_dict(path: Path, node: ast.expr | None, name: str) -> ast.Dict:
    if isinstance(node, ast.Dict):
        return node
    hint = 'this file is read, never run: write PROVIDER_META = {"BUNDLE": {"auth_type": "api_key"}}'
    raise UsageError(
        f"{name} must be a dict literal", where=Location(str(path), node.lineno if node else None), hint=hint
    )


def _entries(node: ast.Dict) -> dict[str, ast.expr]:
    return {name: value for key, value in zip(node.keys, node.values, strict=True) if (name := text_of(key))}


def declare_stage(root: Path, bundle: str, stage: Stage) -> None:
    """Set a bundle's stage, adding the key, the entry or the file if need be. No other byte changes."""
    path = seed_path(root)
    if not path.exists():
        write_text(path, _NEW_FILE)
    source = read_source(path)
    encoding, _ = tokenize.detect_encoding(io.BytesIO(source.content).readline)
    lines = source.content.decode(encoding).encode().splitlines(keepends=True)  # Columns count UTF-8 bytes.
    meta = _provider_meta(path, source.tree)
    if (entry := _entries(meta).get(bundle)) is None:
        _insert_first(lines, meta, f'{json.dumps(bundle)}: {{"status": "{stage}"}}')
    else:
        entry = _as_dict(path, entry, bundle)
        old_values = [node for key, node in _entries(entry).items() if key in _STAGE_KEYS]
        for node in sorted(old_values, key=lambda node: (node.lineno, node.col_offset), reverse=True):
            _replace_text(lines, node, stage)
        if not old_values:
            _insert_first(lines, entry, f'"status": "{stage}"')
    mode = path.stat().st_mode
    with replacing(path) as file:
        file.write(b"".join(lines).decode().encode(encoding))
    path.chmod(mode)


def _replace_text(lines: list[bytes], node: ast.expr, text: str) -> None:
    first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
    quote = "'" if lines[first][node.col_offset :].startswith(b"'") else '"'
    before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
    lines[first : last + 1] = [before + f"{quote}{text}{quote}".encode() + after]


def _insert_first(lines: list[bytes], node: ast.Dict, item: str) -> None:
    line, column = lines[node.lineno - 1], node.col_offset + 1
    if line[column:].strip():
        lines[node.lineno - 1] = line[:column] + (item + (", " if node.keys else "")).encode() + line[column:]
    else:  # The brace ends its line, so the item gets a line of its own.
        indent = line[: len(line) - len(line.lstrip())] + b"    "
        lines.insert(node.lineno, indent + f"{item},".encode() + line[len(line.rstrip(b"\r\n")) :])
