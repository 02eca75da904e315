import json
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from callsheet.atoms.ladder import Registry, after_run
from callsheet.atoms.layout import Atom
from callsheet.atoms.seed import declare_stage, read_declarations
from callsheet.atoms.source import fingerprint
from callsheet.model.atom import Standing
from callsheet.model.errors import UnreachableError


def record(project, path, *outcomes):
    registry = Registry(project.folder / ".callsheet", read_declarations(project.root))
    atom = Atom(path.parent.name, path.stem, path)
    return [registry.record(atom, fingerprint(path.read_bytes()), each, {}) for each in outcomes]


@pytest.mark.parametrize(
    ("start", "runs", "stages"),
    [
        ("candidate", "++++++", "vvvvgg"),
        ("candidate", "-++++-+++++", "cvvvvcvvvvg"),
        ("golden", "+-+--", "gvvcc"),
        ("verified", "+++++", "vvvvg"),
    ],
)
def test_the_ladder(start, runs, stages):
    standing = Standing(start, "declared")
    assert "".join((standing := after_run(standing, run == "+")).stage[0] for run in runs) == stages


def test_a_changed_file_starts_again_whatever_is_declared(project):
    project.declare(demo={"stage": "golden"})
    path = project.atom()
    assert project.standing() == ("golden", "declared")
    record(project, path, *[True] * 5)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert project.standing() == ("golden", "earned")
    project.atom("return {'new': 1}")
    assert project.standing() == ("candidate", "changed")
    assert record(project, path, True) == [Standing("verified", "earned", 1, 1)]


def test_two_roots_share_no_record(project, cli):
    record(project, project.atom(), True)
    project.root.rename(project.root.with_name("moved"))
    assert "candidate (never run)" in cli("atom", "list", "--root", "integrations/moved").out


def test_parallel_runs_lose_no_count(project):
    path = project.atom()
    with ThreadPoolExecutor(6) as pool:
        batches = list(pool.map(lambda _: record(project, path, *[True] * 4), range(6)))
    assert sorted(each.runs for batch in batches for each in batch) == list(range(1, 25))


@pytest.mark.parametrize(
    ("entry", "stage"),
    [
        ({"status": " Verified"}, "verified"),
        ({"status": "shiny"}, "candidate"),
        ({"stage": "golden", "status": "verified"}, "verified"),
    ],
)
def test_declared_stages(project, entry, stage):
    project.atom()
    project.declare(demo=entry)
    assert project.standing() == (stage, "declared")


@pytest.mark.parametrize(
    "text", ["PROVIDER_META = load()", "PROVIDER_META = {'demo': 1}", "PROVIDER_META = {", "X = 1"]
)
def test_a_seed_file_that_cannot_be_read(project, cli, text):
    project.atom()
    project.seed.write_text(text)
    finished = cli("atom", "list")
    assert (finished.code, "integrations/seed_registry.py" in finished.err) == (2, True)


SEED = (
    "\ufeffraise SystemExit('imported')  # ── verified ──\r\n"
    "PROVIDER_META: dict = {\r\n"
    '    "other": {"status": "golden", "category": CATEGORY},\r\n'
    "    'demo': {'note': 'café', 'status': 'golden'},  # golden\r\n"
    "}\r\n"
)


def test_promote_writes_the_lowest_stage_and_nothing_else(project, cli):
    project.seed.write_bytes(SEED.encode())
    project.seed.chmod(0o640)
    record(project, project.atom(), *[True] * 5)
    record(project, project.atom(name="demo_weak"), False)
    finished = cli("atom", "promote", "--bundle", "demo")
    assert ("golden -> verified" in finished.out, "held there by demo_weak" in finished.out) == (True, True)
    assert project.seed.read_bytes() == SEED.replace("'golden'", "'verified'").encode()
    assert stat.S_IMODE(project.seed.stat().st_mode) == 0o640
    assert cli("atom", "promote", "--all").out.startswith("demo: stays verified")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{}", '{"demo": {"status": "verified"}}'),
        ('{\n    "a": {}\n}', '{\n    "demo": {"status": "verified"},\n    "a": {}\n}'),
        ('{"demo": {"a": 1}}', '{"demo": {"status": "verified", "a": 1}}'),
        ('{"demo": {"stage": "x", "status": OLD}}', '{"demo": {"stage": "verified", "status": "verified"}}'),
    ],
)
def test_promote_adds_what_is_missing(project, before, after):
    project.seed.write_text(f"PROVIDER_META = {before}\n")
    declare_stage(project.root, "demo", "verified")
    assert project.seed.read_text() == f"PROVIDER_META = {after}\n"


def test_promote_makes_the_file(project, cli):
    record(project, project.atom(), True)
    assert cli("atom", "promote", "--bundle", "demo").code == 0
    assert read_declarations(project.root)["demo"].stage == "verified"


def described(project, name, docstring, bundle="demo", body="return {}"):
    return project.write(
        f'def {name}(auth_info: dict) -> dict:\n    """{docstring}"""\n    {body}\n', name, bundle
    )


def found(cli, query, *flags):
    finished = cli("atom", "search", query, "--json", *flags)
    assert finished.code == 0, finished.text
    return [each["id"] for each in json.loads(finished.out)["results"]]


def test_search_ranks_trusted_atoms_by_meaning(project, cli, monkeypatch):
    embeddings = pytest.importorskip("callsheet.atoms.embeddings")
    try:
        embeddings.embed("hello")
    except UnreachableError:
        pytest.skip("the embedding model cannot be downloaded")
    project.declare(demo={"status": "verified"})
    described(project, "send_message", "Send text to the team's messaging channel.")
    described(project, "make_invoice", "Bill the customer for their order.")
    described(project, "broken", "Post in a chat room.", body="return missing")
    record(project, described(project, "demoted", "Post in a chat room."), False)
    for number in range(6):
        described(project, f"post_{number}", "Post in a chat room.", bundle="fresh")

    assert found(cli, "post in a chat room") == ["demo/send_message", "demo/make_invoice"]
    embedded, embed = [], embeddings.embed
    monkeypatch.setattr(embeddings, "embed", lambda text: embedded.append(text) or embed(text))
    assert found(cli, "ask for payment", "--limit", "1") == ["demo/make_invoice"]
    assert embedded == ["ask for payment"]
    described(project, "make_invoice", "Tell tomorrow's weather.")
    assert "make_invoice  verified (declared)" in cli("atom", "search", "will it rain", "--limit", "1").out
    assert len(embedded) == 3


def test_search_among_candidates_finds_nothing(project, cli):
    project.atom()
    assert found(cli, "do it") == []
    assert cli("atom", "search", " ").code == 2


def test_the_database_is_opened_as_python_3_15_wants(project, monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda database, **keywords: connect(database, **keywords))
    project.atom()
    assert project.standing() == ("candidate", "new")
