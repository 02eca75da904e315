import pytest

from tests.scripted import run_suite, tools_yaml

TOOLS = ("refund", "verify", "login", "pay", "lookup", "end_call", "transfer_to_agent", "transfer_money")


@pytest.fixture
def shop(cli, model):
    """Runs one case against an assistant that gives `answers`, and checks that a replay agrees."""

    def run(case, *answers, top="", flags=()):
        suite = f"{tools_yaml(*TOOLS)}{top}\ncases: [{{{case}}}]"
        run.model = model(*answers)
        live = run_suite(cli, suite, "--target", run.model.target, *flags)
        if live.results:
            again = run_suite(cli, suite, "--replay", "out.json", output="again.json")
            assert (again.verdict, again.warnings) == (live.verdict, live.warnings)
        return live

    return run


@pytest.fixture
def user_module(module):
    """Writes a module of the user's, and gives its name."""
    return lambda source: module("users_code", source) or "users_code"
