from tests.scripted import run_suite

SUITE = "[{utterance: hi, tool: null}]"


def test_a_control_character_in_a_key_is_refused(cli, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "\x1b[200~sk-0123456789")  # As a terminal pastes it.
    ran = run_suite(cli, SUITE, "--target", model("Hi").target)
    assert ran.code == 2
    assert "control character" in ran.text


def test_a_request_that_cannot_be_built_is_an_error(cli, model):
    ran = run_suite(cli, SUITE, "--target", model("Hi").target.replace("//", "//ana:pass€word@"))
    assert ran.code == 3
    assert "cannot send" in ran.text
