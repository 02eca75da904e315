from tests.gateway.servers import _own_home_and_lock, gateway, hurried, probe, scripted  # noqa: F401
