import signal
import subprocess
import sys
import threading

import pytest

from callsheet.model.errors import CallsheetError
from callsheet.services import processes
from callsheet.support import secrets
from tests.waiting import is_running, pid_in, wait_until


@pytest.fixture
def here(tmp_path):
    return {"cwd": tmp_path, "log": tmp_path / "logs" / "it.log"}


def test_text_goes_to_the_shell_and_both_streams_to_the_log(here):
    finished = processes.run("echo $WORD && echo err >&2; exit 4", env={"WORD": "out"}, **here)
    assert (finished.exit_code, finished.ok, finished.tail()) == (4, False, "out\nerr")
    assert finished.tail(1) == "err"


def test_a_list_is_never_read_as_code(here):
    assert processes.run(["echo", "$(echo x); y"], **here).tail() == "$(echo x); y"


def test_a_missing_program_is_an_exit_code_and_a_missing_folder_an_error(here, tmp_path):
    finished = processes.run(["no-such-program"], **here)
    assert finished.exit_code == 127
    assert "no-such-program" in finished.tail()
    with pytest.raises(CallsheetError, match="gone: cannot run `true`"):
        processes.run("true", cwd=tmp_path / "gone", log=here["log"])


def test_a_log_is_replaced_unless_appended_to(here):
    for word, append in [("a", False), ("b", False), ("c", True)]:
        finished = processes.run(["echo", word], append=append, **here)
    assert finished.tail() == "b\nc"


def test_a_time_out_and_a_cancel_have_no_exit_code(here):
    cancel = threading.Event()
    cancel.set()
    assert processes.run("sleep 60", timeout=0.05, **here).exit_code is None
    assert processes.run("sleep 60", cancel=cancel, **here).exit_code is None


DAEMON = "import subprocess as s; print(s.Popen(['sleep', '60'], start_new_session=True).pid)"


@pytest.mark.parametrize(
    "command",
    ["sleep 60 & echo $! > pid", "env -i sleep 60 & echo $! > pid", f'{sys.executable} -c "{DAEMON}" > pid'],
    ids=["background", "no environment", "daemon"],
)
def test_what_a_command_leaves_behind_is_stopped(here, tmp_path, command):
    assert processes.run(command, **here).ok
    assert not is_running(pid_in(tmp_path / "pid"))


def test_a_process_that_ignores_sigterm_is_killed(here, tmp_path):
    with processes.Process("trap '' TERM; echo $$ > pid; sleep 60", **here) as process:
        pid_in(tmp_path / "pid")
        process.stop(grace=0.05)
    assert processes.ending(process.exit_code) == "was killed by signal 9"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_us(tmp_path, number):
    program = (
        "import time; from pathlib import Path; from callsheet.services.processes import Process\n"
        "from callsheet.support.signals import signals_as_interrupts\n"
        "command = 'sleep 60 & echo $! > pid; wait'\n"
        "with signals_as_interrupts(), Process(command, cwd=Path(), log=Path('log')):\n"
        "    Path('ready').touch(); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, stderr=subprocess.DEVNULL) as parent:
        wait_until((tmp_path / "ready").exists)
        pid = pid_in(tmp_path / "pid")
        parent.send_signal(number)
    wait_until(lambda: not is_running(pid))


def test_a_secret_does_not_stay_in_the_log(here):
    secrets.register("hunter2-hunter2")
    processes.run(r"printf 'key hunter2-hunter2\r\n\377'", **here)
    assert here["log"].read_bytes() == b"key ***\r\n\xff"


def test_an_interrupt_while_a_command_is_being_started_stops_it(here, tmp_path, monkeypatch):
    popen, started = subprocess.Popen, []

    def interrupted(*args, **options):
        started.append(popen(*args, **options))
        pid_in(tmp_path / "pid")
        raise KeyboardInterrupt

    monkeypatch.setattr(subprocess, "Popen", interrupted)
    with pytest.raises(KeyboardInterrupt):
        processes.run("echo $$ > pid; exec sleep 60", **here)
    assert started[0].wait(20) == -signal.SIGKILL
