import os

import pytest


@pytest.mark.qa_case("CASE-001")
def test_address():
    """The lane gives the model's address."""
    assert os.environ["LLM_URL"].startswith("http://")


@pytest.mark.qa_case("CASE-002")
def test_port():
    """The lane gives the model's port."""
    assert os.environ["LLM_PORT"].isdigit()


@pytest.mark.qa_case("CASE-003")
def test_build():
    """The model is built from source."""
    built = os.environ.get("LLM_FROM_SOURCE")
    assert built == "1"
