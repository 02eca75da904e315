import json
from pathlib import Path

import pytest

from tests.scripted import call, last_said, run_suite

SUITE = json.dumps([{"utterance": f"say {n}", "tool": None} for n in range(12)])


@pytest.fixture
def shards(cli, model):
    target = model(lambda body: call("lamp") if last_said(body) == "say 3" else "Hi.").target

    def run(*names, suite=SUITE):
        for name in names:
            shard = ["--shard", name.replace("of", "/")] if "of" in name else []
            run_suite(cli, suite, "--target", target, "--min-pass-rate", "90", *shard, output=name)
        return names

    return run


def essentials(name):
    results = json.loads(Path(name).read_text())
    entries = [
        (each["test_number"], each["id"], each["outcome"], each["findings"])
        for each in results["test_results"]
    ]
    return results["complete"], results["summary"]["success_rate"], results["analysis"], entries


def test_shards_merge_into_what_one_run_gives(cli, shards):
    shards("whole")
    assert cli("report", *shards("3of3", "1of3", "2of3"), "-o", "all").code == 0
    assert essentials("all") == essentials("whole")


@pytest.mark.parametrize(
    ("names", "said"), [(["1of3", "3of3"], "Missing shard: 2/3"), (["1of3"], "2/3, 3/3")]
)
def test_a_missing_shard_is_named(cli, shards, names, said):
    finished = cli("report", *shards(*names), "-o", "all", "--min-pass-rate", "0")
    assert (finished.code, said in finished.out, essentials("all")[0]) == (3, True, False)


@pytest.mark.parametrize(
    "names", [["1of2", "1of2"], ["whole", "2of2"], ["1of2", "2of3"], ["99of99", "99of99"]]
)
def test_overlaps_are_refused(cli, shards, names):
    assert cli("report", *shards(*names), "-o", "all").code == 2
    assert not Path("all").exists()


def test_shards_of_another_suite_are_refused(cli, shards):
    finished = cli("report", *shards("1of2"), *shards("2of2", suite=SUITE.replace("say 1", "tell 1")))
    assert (finished.code, "another plan" in finished.err) == (2, True)


def test_a_report_exits_as_the_run_did_and_never_writes_over_its_input(cli, shards):
    (name,) = shards("whole")
    assert cli("report", name, "--junit", "out.xml").code == 0
    assert cli("report", name, "--min-pass-rate", "95").code == 1
    assert cli("report", name, "-o", name).code == 2
    assert cli("report").code == 2


def named(name, cli, url, settings):
    Path("callsheet.toml").write_text(f'[targets.home]\nkind = "openai"\nurl = "{url}"\n{settings}\n')
    run_suite(cli, SUITE, "--target", "home", "--shard", name.replace("of", "/"), output=name)
    return name


@pytest.mark.parametrize(
    ("first", "second", "code"),
    [
        ('model = "big"', 'model = "small"', 2),
        ('model = "big"', "", 2),
        ('options = {model = "big"}', 'options = {model = "small"}', 2),
        ('model = "big"', 'model = "big"', 0),
    ],
)
def test_one_name_must_stand_for_one_model_wherever_it_is_served(cli, model, first, second, code):
    files = named("1of2", cli, model("Hi.").url, first), named("2of2", cli, model("Hi.").url, second)
    finished = cli("report", *files)
    assert (finished.code, '"home"' in finished.err and "(big)" in finished.err) == (code, code == 2)


@pytest.mark.parametrize(("other", "code"), [("strict", 0), ("lenient", 2)])
def test_shards_must_have_had_one_judge(cli, model, other, code):
    target = model("Hi.").target
    for name, judge in (("1/2", "strict"), ("2/2", other)):
        Path("callsheet.toml").write_text(
            f'[targets.j]\nkind = "openai"\nurl = "{model("").url}"\nmodel = "{judge}"\n'
        )
        run_suite(cli, SUITE, "--target", target, "--judge", "j", "--shard", name, output=name[0])
    assert cli("report", "1", "2").code == code


@pytest.mark.parametrize(("keys", "codes"), [("skip: later", [0, 0, 5]), ("state: unchanged", [3, 3, 5])])
def test_a_shard_may_hold_only_skips_but_the_whole_may_not(cli, model, keys, codes):
    suite, target = f"- {{utterance: {list('abcdefghijkl')}, tool: null, {keys}}}", model("Hi.").target
    parts = [run_suite(cli, suite, "--target", target, "--shard", f"{n}/2", output=f"{n}") for n in (1, 2)]
    assert all(each.outcomes for each in parts)
    assert [*(each.code for each in parts), cli("report", "1", "2").code] == codes
    assert run_suite(cli, suite, "--target", target, "--shard", "1/1").code == 5
