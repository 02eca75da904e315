from tests.gateway.servers import _own_home_and_lock, gateway, probe, scripted  # noqa: F401
