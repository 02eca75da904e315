import json

import pytest


@pytest.fixture
def link(cli, stack, tmp_path):
    def run(body, repo="command-center"):
        (tmp_path / "body.md").write_bytes(body.encode())
        return cli("lane", "link", "--repo", repo, "--body-file", "body.md")

    return run


def test_the_key_is_the_same_from_every_side(link):
    body = "Linked-PR: tts@feat/voice\nLinked-PR: core@abc123\n"
    assert [json.loads(link(body, side).out) for side in ("command-center", "acme/tts")] == [
        {"feature_key": "command-center+tts", "linked_prs": {"tts": "feat/voice"}},
        {"feature_key": "command-center+tts", "linked_prs": {"command-center": "abc123"}},
    ]


@pytest.mark.parametrize(
    "body",
    [
        "\ufeffLinked-PR: tts@new\r\n",
        "text\r   linked-pr:tts@new and a remark",
        "- Linked-PR: tts@new",
        "  * [x] Linked-PR:\u00a0`tts@new`",
        "12. Linked-PR: tts@new<!-- why -->",
        "Linked-PR: tts@old\nLinked-PR: tts@new",
        "```\n<!--\n```\nLinked-PR: tts@new",
        "<!--\n```\n--> Linked-PR: tts@new",
        "Write `<!--` to start a comment.\nLinked-PR: tts@new",
        "```inline``` code\n<!-->\nLinked-PR: tts@new",
    ],
)
def test_markers_that_count(link, body):
    assert json.loads(link(body).out)["linked_prs"] == {"tts": "new"}


@pytest.mark.parametrize(
    "body",
    [
        "",
        "Linked-PR:\ntts@x",
        "see Linked-PR: tts@x",
        "> Linked-PR: tts@x",
        "```text\nLinked-PR: tts@x\n```",
        "- ~~~\n  ```\n  Linked-PR: tts@x",
        "````\n```\nLinked-PR: tts@x\n````",
        "```\n``` not the end\nLinked-PR: tts@x",
        "<!-- Linked-PR: tts@x -->",
        "<!-- a --> text <!--\n\nLinked-PR: unknown@-x",
        "Linked-PR: command-center@mine",
        *(pytest.param(piece * 150_000, id=f"many {piece}") for piece in (" ", "- ", "`", "` ", "<!-->")),
    ],
)
def test_markers_that_do_not(link, body):
    assert json.loads(link(body).out) == {"feature_key": "command-center", "linked_prs": {}}


def test_a_marker_with_no_ref_is_a_warning(link):
    done = link("Linked-PR: tts#12")
    assert (done.code, done.err) == (0, 'warning: body.md:1: "tts#12" is not REPO@REF, so it links nothing\n')


@pytest.mark.parametrize(
    ("marker", "said"),
    [
        ("ttts@main", 'did you mean "tts"'),
        ("other/tts@main", "unknown service"),
        ("tts@--upload-pack=x", "not a valid git ref"),
        ("tts@a..b", "not a valid git ref"),
        ("tts@", "not a valid git ref"),
    ],
)
def test_a_bad_marker_is_refused_with_its_line(link, marker, said):
    done = link(f"Hello\nLinked-PR: {marker}")
    assert (done.code, done.out, "body.md:2" in done.err, said in done.err) == (2, "", True, True)


def test_an_unknown_repository_and_a_huge_body_are_refused(link):
    assert [link("", repo="elsewhere").code, link("x" * 1_000_001).code] == [2, 2]


@pytest.mark.parametrize(
    "line",
    ["**Linked-PR:** tts@a", "- Linked PRs: tts@a", "## Linked-PR : tts@a", "Linked-PR: tts@a and auth@b"],
)
def test_a_link_that_is_not_read_is_a_warning(link, line):
    finished = link(line)
    assert (finished.code, "warning: " in finished.err) == (0, True)
