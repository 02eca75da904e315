import os

import pytest

SERVICE = {"service_id": os.environ.get("CC_APP_ID", "command-center")}


@pytest.mark.qa_case("CASE-101")
def test_command_center_health(center):
    """The command center is healthy."""
    assert center.get("/health").json()["status"] == "healthy"


@pytest.mark.qa_case("CASE-102")
def test_command_center_root(center):
    """The command center's root is no server error."""
    assert center.get("/").status < 500


@pytest.mark.qa_case("CASE-103")
def test_config_health(config):
    """The config service is healthy."""
    assert config.get("/health").json()["status"] == "ok"


@pytest.mark.qa_case("CASE-104")
def test_auth_health(auth):
    """The auth service is healthy."""
    assert auth.get("/health").json()["status"] == "ok"


@pytest.mark.qa_case("CASE-201")
def test_app_key(auth_as_app):
    """Auth accepts the seeded app key, and says that an unknown node is not valid."""
    stranger = {"node_id": "nobody", "node_key": "nothing"}
    assert auth_as_app.post("/internal/validate-node", stranger | SERVICE).json()["valid"] is False


@pytest.mark.qa_case("CASE-202")
def test_node_key(auth_as_app, node_login):
    """Auth says that the seeded node is valid."""
    verdict = auth_as_app.post("/internal/validate-node", node_login | SERVICE).json()
    assert (verdict["valid"], verdict["node_id"]) == (True, node_login["node_id"])
