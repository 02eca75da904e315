import subprocess

import pytest

from callsheet.model.errors import UsageError
from callsheet.services.refs import check_ref
from callsheet.services.settings import load_stack
from callsheet.support.config import load_config


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "callsheet.toml").write_text(text)
        return load_stack(load_config(tmp_path))

    return load


def test_services_are_found_by_slug_or_name_and_ordered_by_need(load, tmp_path):
    stack = load(
        '[services.a]\nneeds = ["b"]\nslug = "my.a"\npath = "x"\n[services.b]\nneeds = ["c"]\n[services.c]'
    )
    assert [stack.name_of(slug) for slug in ("my.a", "a", "b")] == ["a", "a", "b"]
    assert stack.in_start_order("acb") == ["c", "b", "a"]
    assert stack.in_start_order("ab") == ["b", "a"]
    assert (stack.folder("a"), stack.folder("b")) == (tmp_path / "x", tmp_path)
    with pytest.raises(UsageError, match=r'did you mean "my\.a"'):
        stack.name_of("my-a")
    with pytest.raises(UsageError, match=r"add a \[lanes.NAME\]"):
        stack.lane("fast")


LANE = '[services.a]\nstart = "x"\n[services.b]\n[lanes.l]\nrun = "x"\n'


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('[services.a]\nstrat = "x"', 2, 'did you mean "start"'),
        ('[services.a]\nneeds = ["b"]\n[services.b]\nneeds = ["a"]', 2, "a needs b needs a"),
        ('[services.a]\nneeds = ["a"]', 2, "a needs a"),
        ('[services.auth]\n[services.a]\nneeds = ["auht"]', 3, 'did you mean "auth"'),
        ('[services.a]\nhealth = "health"', 2, "not a health check"),
        ("[services.a]\nhealth_timeout = nan", 2, "health_timeout"),
        ("[services.a]\nport = 70000", 2, "65535"),
        ('[services.a]\nfake = "stt"', 2, "unknown fake"),
        ('[services.a]\nresponses = "x"', 2, "no fake"),
        ('[services.a]\nslug = "me/a"', 2, "without its owner"),
        ('[services.a]\nenv = { "A=B" = "c" }', 2, "environment variable"),
        ('[services."../a"]', 1, "not a valid name"),
        ('[services.a]\n[services.b]\nslug = "a"', 2, "share the name a"),
        ("[services.a-b]\n[services.a_b]", 2, "A_B_URL"),
        ("[lanes.l]", 1, "run"),
        (LANE + 'services = ["b"]', 6, "b has no start"),
        (LANE + 'fakes = ["a"]', 6, "a has no fake"),
        (LANE + 'services = ["a"]\nfakes = ["a"]', 7, "both"),
        (LANE + 'cases = ["CASE-1-3"]', 6, "CASE-101..215"),
    ],
)
def test_a_mistake_is_refused_at_its_line(load, text, line, words):
    with pytest.raises(UsageError) as refusal:
        load(text)
    assert words in str(refusal.value)
    assert refusal.value.where.line == line


def accepts(ref):
    try:
        return check_ref(ref) == ref
    except UsageError:
        return False


def test_refs_are_judged_as_git_judges_them():
    refs = "main feat/x v1.2 é a@b $(x) a;b @ a..b a/ /a a//b .a a/.b a. a.lock a.lock/b"
    refs += " a@{1} a~1 a^ a:b a? a* a[ a\\b"
    for ref in [*refs.split(), "", "a b", "a\n", "a\x7f"]:
        git = subprocess.run(["git", "check-ref-format", "--allow-onelevel", ref], check=False)
        assert accepts(ref) == (git.returncode == 0), ref


@pytest.mark.parametrize("ref", ["-x", "--upload-pack=x", "+main", "a" * 256, "a\0"])
def test_a_ref_cannot_be_an_option_or_endless(ref):
    assert not accepts(ref)
