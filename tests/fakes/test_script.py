import pytest

from callsheet.fakes.script import Script, read_script
from callsheet.model.errors import UsageError


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "canned.yaml").write_bytes(text.encode())
        return read_script(tmp_path / "canned.yaml")

    return run


def test_a_file_as_people_save_it(read):
    entry = read("\ufefftranscripts:\r\n- filename_regex: on\r\n  transcript: no\r\n").transcripts[0]
    assert (entry.pattern, entry.transcript) == ("on", "no")
    assert read("# nothing yet") == Script()


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("responses:\n- response: {}\n  promt_regex: a", 3, 'did you mean "prompt_regex"'),
        ("responses:\n- prompt_regex: a\n  response: {}\n  content: b", 4, "check its indentation"),
        ("responses:\n- prompt_regex: a\n  response:\n    content: 5", 4, "use quotes"),
        ("responses:\n- prompt_regex: a", 2, "needs a response or an error"),
        ("transcripts:\n- filename_regex: a", 2, "needs a transcript or an error"),
        ("speech:\n- text_regex: a\n- text_regex: (", 3, "not a regular expression"),
        ("speech:\n- text_regex: a\n  error: {status: 200}", 3, "speech[0].error.status"),
        ("- prompt_regex: a", 1, "the file is a map"),
        ("speech: []\nspeech: []", 2, "duplicate key"),
    ],
)
def test_a_mistake_is_refused_with_its_line(read, text, line, said):
    with pytest.raises(UsageError) as refused:
        read(text)
    assert (refused.value.where.line, said in str(refused.value)) == (line, True)


def test_a_missing_file_is_not_taken_for_an_empty_one(tmp_path):
    with pytest.raises(UsageError, match="cannot read it"):
        read_script(tmp_path / "typo.yaml")
