import pytest

from callsheet.conversations.suites import load_suites
from callsheet.fakes.script import read_script
from callsheet.model.errors import UsageError

SUITES = {
    "a.csv": "utterance,tool\nhi,a\n",
    "a.tsv": "tool\tutterance\na\thi\n",
    "a.yaml": "- {utterance: hi, tool: a}\n",
    "a.json": '[{"utterance": "hi", "tool": "a"}]\n',
    "a.jsonl": '{"utterance": "hi", "tool": "a"}\n',
}
FENCES = [
    ("```\n{}```\n", 1),
    ("\ufeff\r\n  ```text\r\n{}  ```", 2),
    ("~~~\n{}~~~\n", 1),
    ("Here is the file:\n\n```text\n{}```\n\nAnything else?", 3),
    ("Here it is.\n~~~text\n{}~~~\n", 2),
]


@pytest.mark.parametrize(("fence", "line"), FENCES)
@pytest.mark.parametrize("name", SUITES)
def test_a_fence_around_a_suite_is_named(refusal, name, fence, line):
    error = refusal(fence.format(SUITES[name]), name)
    assert ("Markdown fence" in error.message, error.where.line) == (True, line)


@pytest.mark.parametrize(("fence", "line"), FENCES)
@pytest.mark.parametrize("name", ["t.yaml", "t.json"])
def test_a_fence_around_a_tools_file_is_named(write, refusal, tmp_path, name, fence, line):
    tools = write(name, fence.format('[{"name": "a"}]\n'))
    with pytest.raises(UsageError, match="Markdown fence"):
        load_suites([write("a.csv", SUITES["a.csv"])], root=tmp_path, tools=tools)
    error = refusal(f"tools: {name}\ncases: [{{utterance: hi, tool: a}}]")
    assert ("Markdown fence" in error.message, error.where.file, error.where.line) == (True, str(tools), line)


def test_a_fence_around_a_fakes_script_is_named(write):
    with pytest.raises(UsageError, match="Markdown fence"):
        read_script(write("script.yaml", "```yaml\nresponses: []\n```\n"))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", 'utterance,tool\n"run\n```\nls\n```",a\nhi,', "expects nothing"),
        ("a.yaml", "- utterance: |\n    ```\n    ls\n    ```\n  tool: [a", "not valid YAML"),
    ],
)
def test_a_fence_inside_a_value_is_not_blamed(refusal, name, content, words):
    assert words in refusal(content, name).message
