"""How a seed hands its values on, and what its log keeps."""

import pytest


def seeded(project, script, show='printf %s "$A|$B|$C"'):
    project.write("seed.sh", script)
    finished = project.run(f"[lanes.it]\nseed = 'sh seed.sh'\nrun = '''{show} > seen'''")
    assert finished.code == 0, finished.text
    return project.read("seen")


def test_a_script_made_for_github_loses_no_variable_to_json_without_a_newline(project):
    script = """
        printf '{"id": 1}'
        echo A=first >> "${GITHUB_ENV:-/dev/stdout}"
        echo; echo B=printed
        echo C=x=y >> "$GITHUB_ENV"
    """
    assert seeded(project, script) == "first|printed|x=y"


@pytest.mark.parametrize("end", ["\\n", "\\r\\n"])
def test_the_file_takes_values_of_several_lines_and_wins_over_what_was_printed(project, end):
    lines = end.join(["A<<END", "one", "B=inside", "END", "", "C=a<<b", ""])
    assert seeded(project, f"echo C=printed; printf '{lines}' > $GITHUB_ENV") == "one\nB=inside||a<<b"


@pytest.mark.parametrize(
    ("text", "words"), [("A<<END\\nkey-123456\\n", "END"), ("key-123456\\n", "KEY=value")]
)
def test_a_line_of_the_file_that_sets_nothing_fails_the_seed(project, text, words):
    project.write("seed.sh", f"printf 'B=1\\n{text}' > $GITHUB_ENV")
    finished = project.run("[lanes.it]\nseed = 'sh seed.sh'\nrun = 'true'")
    assert (finished.code, "line 2 of" in finished.out, words in finished.out) == (3, True, True)
    assert "key-123456" not in finished.text


def test_each_seed_has_a_file_of_its_own_and_the_workflows_is_left_alone(project, monkeypatch):
    project.write("workflow.env", "")
    monkeypatch.setenv("GITHUB_ENV", str(project.folder / "workflow.env"))
    finished = project.run("""
        [services.a]
        start = "exec python -S server.py {port}"
        seed = "echo A=1 >> $GITHUB_ENV; echo $GITHUB_ENV > first"
        [lanes.it]
        services = ["a"]
        seed = "test ! -s $GITHUB_ENV && echo B=$A$A >> $GITHUB_ENV"
        run = "test $B = 11 && test ! -e $(cat first)"
    """)
    assert (finished.code, project.read("workflow.env")) == (0, ""), finished.text


@pytest.mark.parametrize("stream", ["", ">&2"])
@pytest.mark.parametrize(
    "said",
    [
        '{"access_token": "aaaa1111", "refresh_token":"rrrr2222", "token_type": "bearer", "email": "a@b.c"}',
        'setup: {\n "refreshToken": "rrrr2222",\n "user": {"key": "aaaa1111"}, "token_type": "bearer"',
        "{'refresh_token': 'rrrr2222', 'token_type': 'bearer'}",
        r'{"body": "{\"refresh_token\": \"rrrr2222\", \"token_type\": \"bearer\"}"}',
        "refresh_token: rrrr2222rrrr2222\ntoken: bearer, as asked",
    ],
)
def test_the_log_hides_credentials_in_a_reply_that_the_seed_printed(project, said, stream):
    project.write("reply", said)
    finished = project.run(f"[lanes.it]\nseed = 'cat reply {stream}; exit 1'\nrun = 'true'")
    for text in (project.log("_seed"), finished.text, project.read("results.json")):
        assert ("rrrr2222" in text, "aaaa1111" in text, "bearer" in text) == (False, False, True)


def test_a_secret_from_the_file_is_hidden_too(project):
    seeded(project, "echo A_KEY=made-by-the-seed | tee $GITHUB_ENV >&2", "echo $A_KEY; true")
    assert (project.log("_seed"), project.log("_run")) == ("A_KEY=***\n", "***\n")
