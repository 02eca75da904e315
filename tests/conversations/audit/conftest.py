import pytest

from tests.conversations.audit.auditing import audit_cases, by_utterance


@pytest.fixture
def audit(cli, model):
    def run(case, *responses, **top):
        target = model(by_utterance({"do it": responses})).target
        return audit_cases(cli, target, [{"utterance": "do it", **case}], **top)

    return run
