import pytest

from callsheet.gateway.e2e.scheduler import Job, SchedulerError, load_scheduler
from callsheet.gateway.settings import Endpoint
from callsheet.support.config import Config
from tests.waiting import is_running, pid_in

# In the layout of hermes-agent 0.19.0, which benchmarks/hermes_cron.py checks against the program itself.
LISTING = """
  \x1b[33m1f2e3d4c5b6a\x1b[0m [active]
    Name:      e2e-schedule-1
    Deliver:   android:e2e-chat

  aaaaaaaaaaaa [paused]
    Name:      nightly e2e-report
    Script:    e2e-check.sh

  bbbbbbbbbbbb [paused]\r
    Name:      e2e-old run\r
e2e-alone
"""


@pytest.fixture
def scheduler(tmp_path):
    def make(timeout=30, **jobs):
        config = Config(tmp_path, data={"gateway": {"jobs": jobs}})
        return load_scheduler(config, Endpoint(url="ws://127.0.0.1/ws", token="t0ken", timeout=timeout))

    return make


async def test_only_names_that_start_with_the_prefix_are_ours(scheduler, tmp_path):
    (tmp_path / "jobs").write_text(LISTING)
    assert await scheduler(list="cat jobs").jobs("e2e-") == [
        Job("1f2e3d4c5b6a", "e2e-schedule-1"),
        Job("bbbbbbbbbbbb", "e2e-old run"),
        Job("e2e-alone", "e2e-alone"),
    ]


async def test_a_pattern_reads_another_layout(scheduler):
    other = scheduler(list=["printf", r"7,e2e-a\n8,mine\n"], pattern=r"^(?P<id>\d+),(?P<name>.*)$")
    assert await other.jobs("e2e-") == [Job("7", "e2e-a")]


async def test_values_stay_one_argument_and_reach_no_shell(scheduler, tmp_path):
    echoing = scheduler(create="printf [%s] {name} to:{chat_id} {prompt}")
    printed = await echoing.create("n", "a b; touch x", "$(touch x) {name}")
    assert printed == "[n][to:a b; touch x][$(touch x) {name}]"
    assert not list(tmp_path.iterdir())


async def test_a_command_that_hangs_is_stopped_with_its_children(scheduler, tmp_path):
    with pytest.raises(SchedulerError, match="did not finish within"):
        await scheduler(timeout=1.5, list="sh -c 'sleep 600 & echo $! > pid; wait'").jobs()
    assert not is_running(pid_in(tmp_path / "pid"))


@pytest.mark.parametrize(("command", "said"), [("yes", "printed over 10 MB"), ("./missing", "did not start")])
async def test_a_command_that_floods_or_is_missing(scheduler, command, said):
    with pytest.raises(SchedulerError, match=said):
        await scheduler(list=command).jobs()


async def test_a_command_that_hangs_is_stopped_where_there_are_no_process_groups(scheduler, monkeypatch):
    monkeypatch.delattr("os.killpg")
    with pytest.raises(SchedulerError, match="did not finish within"):
        await scheduler(timeout=0.2, list="sleep 20").jobs()


async def test_a_command_keeps_its_backslashes_on_windows(scheduler, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        echoing = scheduler(create=r"printf [%s] C:\jobs\add.py {name}")
    assert await echoing.create("n", "chat", "hello") == r"[C:\jobs\add.py][n]"
