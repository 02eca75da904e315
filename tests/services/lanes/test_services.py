import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from callsheet.services.lanes.supervisor import Supervisor
from tests.waiting import is_running, pid_in

SERVE = 'start = "echo $$ > $NAME.pid; exec python -S server.py {port}"'


def get(url):
    return f"python -S get.py {url}"


@pytest.fixture(autouse=True)
def _client(project):
    project.write(
        "get.py",
        """
        import socket, sys
        address, _, path = sys.argv[1].removeprefix("http://").partition("/")
        with socket.create_connection(tuple(address.split(":"))) as server:
            server.sendall(f"GET /{path} HTTP/1.0\\r\\n\\r\\n".encode())
            print(server.makefile().read().rpartition("\\n")[2])
        """,
    )


def one_service(service="", lane='run = "true"', start=SERVE):
    return f'[services.a]\n{start}\nenv.NAME = "a"\n{service}\n[lanes.it]\nservices = ["a"]\n{lane}'


def test_services_start_in_order_with_addresses_and_seeded_values(project):
    project.write(".env", "FROM_FILE=dotenv-value\n")
    finished = project.run(f"""
        [services.web-app]
        {SERVE}
        health = "/health"
        needs = ["db"]
        env = {{ NAME = "web", DB = "{{db.host}}:{{db.port}}", KEY = "${{DB_KEY}}!", WHO = "service", N = 5 }}
        [services.db]
        {SERVE}
        env = {{ NAME = "db", LATER = "{{web-app.url}}" }}
        seed = "echo hello; echo DB_KEY=made-by-the-seed; echo export MINE={{port}}"
        [lanes.it]
        services = ["web-app"]
        env = {{ WHO = "lane", FILE = "${{FROM_FILE}}" }}
        seed = "echo LAST=$WEB_APP_PORT"
        run = '''
        for name in DB KEY WHO N MINE FILE; do {get("$WEB_APP_URL/$name")}; done > seen
        {get("{db.url}/LATER")} >> seen; echo $DB_PORT $LAST > ports'''
    """)
    assert finished.code == 0, finished.text
    db, web = project.read("ports").split()
    assert project.read("seen").split() == [
        *(f"127.0.0.1:{db}", "made-by-the-seed!", "lane", "5", db, "dotenv-value", f"http://127.0.0.1:{web}")
    ]
    assert finished.out.index("db is up") < finished.out.index("web-app is up")
    assert project.log("db") == "serving []\n"
    assert project.log("db.seed").startswith("hello\nDB_KEY=***\n")
    assert not is_running(pid_in(project.folder / "db.pid"))
    assert project.outcomes == {"run": "pass"}


def test_a_service_that_dies_at_once_is_named_with_its_last_words(project):
    lane = 'run = "touch ran {junit}"\ncases = ["CASE-1"]'
    finished = project.run(one_service(start='start = "echo no database; exit 7"', lane=lane))
    assert finished.code == 3
    assert "error: a died: it exited with code 7\n  | no database" in finished.out
    assert "1 not run" in finished.out
    assert not project.results["complete"]
    assert not (project.folder / "ran").exists()


def test_a_death_under_the_tests_is_an_outage_and_not_their_failure(project):
    project.report(("one", None, None), ("two", None, "failure"))
    wait = "while kill -0 $(cat a.pid); do sleep 0.02; done"
    finished = project.run(one_service(lane=f'run = "{get("$A_URL/die")}; {wait}; cp report.xml {{junit}}"'))
    assert finished.code == 3
    assert project.outcomes == {"one": "pass", "two": "error", "a": "error"}
    assert finished.out.index("| out of memory") < finished.out.index("two: because")


@pytest.mark.parametrize(
    ("start", "health", "words"),
    [
        ('start = "echo $$ > a.pid; sleep 60"', '"tcp"', "connection refused"),
        (SERVE + '\nseed = "false"', '{ command = "echo not yet; false" }', "exited with code 1: not yet"),
    ],
)
def test_a_health_check_that_never_passes(project, monkeypatch, start, health, words):
    probe = Supervisor._probe

    def patient_probe(self, name, timeout):
        """However busy the machine, the service starts and one check ends before time is called."""
        pid_in(project.folder / "a.pid")
        return probe(self, name, 50)

    monkeypatch.setattr(Supervisor, "_probe", patient_probe)
    finished = project.run(one_service(f"health = {health}\nhealth_timeout = 0.3", start=start))
    assert finished.code == 3
    assert "a was not healthy within 0.3 s" in finished.out
    assert words in finished.out
    assert not is_running(pid_in(project.folder / "a.pid"))


def test_a_port_in_use_is_refused_before_anything_starts(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        finished = project.run(one_service(f"port = {taken.getsockname()[1]}"))
    assert finished.code == 2
    assert "callsheet.toml:4: error: a cannot start: port" in finished.err
    assert not (project.folder / "a.pid").exists()
    assert project.outcomes == {"setup": "error"}


def test_a_fixed_port_serves_run_after_run_but_only_one_service(project):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = f"port = {free.getsockname()[1]}"
    config = one_service(f'{port}\nhealth = "/health"')
    assert [project.run(config).code for _ in range(2)] == [0, 0]
    finished = project.run(one_service(f'{port}\nneeds = ["b"]\n[services.b]\nstart = "true"\n{port}'))
    assert (finished.code, "b and a both have port" in finished.err) == (2, True)


def test_a_seed_that_fails_ends_the_lane(project):
    finished = project.run(one_service('seed = "echo refused >&2; exit 2"'))
    assert finished.code == 3
    assert "the seed of a exited with code 2\n  | refused" in finished.out


DETACHED = {"start": 'start = "touch up"', "service": 'health.command = "test -f up"\nstop = "rm up"'}


def test_with_a_stop_command_start_may_return(project):
    assert project.run(one_service(**DETACHED, lane='run = "test -f up"')).code == 0
    assert not (project.folder / "up").exists()


def test_a_detached_service_is_checked_again_and_a_failed_stop_is_reported(project):
    finished = project.run(one_service(**DETACHED, lane='run = "sleep 0.2; rm up"'))
    assert finished.code == 3
    assert "a is no longer healthy" in finished.out
    assert "a may still be running: its stop command exited with code 1" in finished.out


def test_without_a_stop_command_returning_is_dying(project):
    finished = project.run(one_service(start='start = "true"'))
    assert (finished.code, "give it a `stop` command" in finished.out) == (3, True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_everything_and_leaves_an_incomplete_run(project, number):
    lane = 'run = "echo $$ > run.pid; sleep 60"'
    project.write("callsheet.toml", one_service('stop = "touch stopped"', lane))
    with subprocess.Popen(
        [sys.executable, "-m", "callsheet", "lane", "run", "it", "-o", "results.json"]
    ) as lane:
        pids = [pid_in(project.folder / name) for name in ("a.pid", "run.pid")]
        lane.send_signal(number)
    assert lane.returncode == 130
    assert not any(map(is_running, pids))
    assert (project.folder / "stopped").exists()
    assert not project.results["complete"]


def test_unmet_requirements_exit_5_and_start_nothing(project, monkeypatch):
    config = one_service(lane='run = "true"\nrequires = ["LANE_X|LANE_Y"]')
    monkeypatch.setenv("LANE_X", " ")
    finished = project.run(config)
    assert (finished.code, project.outcomes) == (5, {"run": "skip"})
    assert "it requires LANE_X or LANE_Y" in finished.out
    assert "LANE_X or LANE_Y (not set)" in project.cli("lane", "list").out
    assert not (project.folder / "a.pid").exists()
    project.write(".env", "LANE_Y=1")
    assert project.run(config).code == 0


def test_credentials_reach_no_output_and_github_tokens_no_command(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    monkeypatch.setenv("INTEGRATION_COMMENT_TOKEN", "for-github")
    finished = project.run(
        '[lanes.it]\nrun = "echo $OPENAI_API_KEY ${INTEGRATION_COMMENT_TOKEN:-none}; false"'
    )
    assert project.log("_run") == "*** none\n"
    assert "sk-very" not in finished.text + project.read("results.json")


def test_a_lane_runs_once_at_a_time(project):
    with FileLock(project.folder / ".callsheet/lanes/it/lock"):
        finished = project.run(one_service())
    assert (finished.code, "already running" in finished.err) == (2, True)


@pytest.mark.parametrize(
    ("service", "lane", "words"),
    [
        ('needs = ["a"]', "", "a dependency cycle"),
        ('env.B = "{bb.url}"\n[services.b]', "", 'did you mean "b"'),
        ('env.B = "{b.url}"\n[services.b]', "", "the lane it does not start it"),
        ('env.B = "${LANE_UNSET}"', "", "LANE_UNSET is not set"),
        ('needs = ["b"]\n[services.b]', "", "b, which has no start command"),
        ('path = "gone"', "", "there is no folder gone"),
        ('[services.b]\nfake = "llm"\nresponses = "gone"', 'fakes = ["b"]', "there is no file gone"),
        ("", 'cases = ["CASE-1"]', "run must write {junit}"),
        ("", 'cases = ["CASE-1..9"]', "the range CASE-1..9 holds no case"),
    ],
)
def test_a_mistake_in_the_lane_is_one_error(project, service, lane, words):
    finished = project.run(one_service(service, f'run = "true"\n{lane}'))
    assert (finished.code, finished.out) == (2, "")
    assert finished.err.startswith("callsheet.toml:")
    assert words in finished.err


def test_no_lanes_to_list(project):
    assert project.cli("lane", "list").code == 5


def test_the_manuals_compose_recipe_notices_a_crash_without_waiting_for_health(project):
    """The stand-in for Docker exits as Compose does when its container crashes."""
    manual = (Path(__file__).parents[3] / "docs/reference/lanes.md").read_text()
    recipe = manual.partition("## Docker Compose")[2].split("```")[1].removeprefix("toml")
    project.write(".venv/bin/docker", '#!/bin/sh\ncase "$*" in *"--exit-code-from auth"*) exit 7;; esac')
    (project.folder / ".venv/bin/docker").chmod(0o755)
    finished = project.run(recipe.replace("600", "20") + '[lanes.it]\nservices = ["auth"]\nrun = "true"')
    assert (finished.code, "exited with code 7" in finished.out) == (3, True), finished.text
