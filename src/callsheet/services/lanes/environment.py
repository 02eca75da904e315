"""The environment of each command in a lane, and the values of its placeholders."""

import os
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from callsheet.services.credentials import hiding_credentials
from callsheet.services.lanes.addresses import Address
from callsheet.services.lanes.plan import Plan
from callsheet.services.lanes.templates import fill_value
from callsheet.services.settings import variable_prefix
from callsheet.support.config import read_dotenv

# A lane may run the code of a pull request, which has no use for these.
_WITHHELD = ("INTEGRATION_DISPATCH_TOKEN", "INTEGRATION_COMMENT_TOKEN")


def inherited(project: Path) -> dict[str, str]:
    """Our own environment, over the project's `.env`."""
    dotenv = read_dotenv(project / ".env")
    own = {name: value for name, value in os.environ.items() if value.strip() or name not in dotenv}
    variables = hiding_credentials(dotenv | own)
    return {name: value for name, value in variables.items() if name not in _WITHHELD}


def with_local_programs(variables: Mapping[str, str], folder: Path) -> dict[str, str]:
    """`python` and `pytest` mean those of the folder's `.venv` or else ours, activated or not."""
    path = [str(folder / ".venv" / "bin"), sysconfig.get_path("scripts"), variables.get("PATH", os.defpath)]
    return {**variables, "PATH": os.pathsep.join(path)}


class Environment:
    def __init__(self, plan: Plan, addresses: Mapping[str, Address]) -> None:
        self._plan = plan
        self._addresses = addresses
        self._seeded: dict[str, str] = {}
        self.inherited = inherited(plan.stack.config.folder)

    def placeholders(self, service: str | None = None) -> dict[str, str]:
        values = {"project": str(self._plan.stack.config.folder)}
        for name, address in self._addresses.items():
            values |= {f"{name}.{part}": value for part, value in address.parts.items()}
        if service:
            values |= self._addresses[service].parts | {"bind": self._addresses[service].bind}
        return values

    def for_service(self, name: str, base: Mapping[str, str]) -> dict[str, str]:
        return {**base, **self._seeded, **self._declared(name)}

    def for_script(self, service: str | None = None) -> dict[str, str]:
        """For a `seed` or the `run`, which are told where every service is."""
        variables = with_local_programs(self.inherited, self._plan.stack.config.folder)
        for name, address in self._addresses.items():
            prefix = variable_prefix(name)
            variables |= {f"{prefix}_{part.upper()}": value for part, value in address.parts.items()}
            variables.pop(f"{prefix}_FROM_SOURCE", None)
        variables |= {f"{variable_prefix(name)}_FROM_SOURCE": "1" for name in self._plan.refs}
        return variables | self._seeded | self._declared(service)

    def learn(self, seeded: Mapping[str, str]) -> None:
        self._seeded |= hiding_credentials(seeded)

    def _declared(self, service: str | None) -> dict[str, str]:
        plan = self._plan
        own = plan.stack.services[service].env if service else {}
        declared = {}
        for name, value in (own | plan.lane.env).items():
            table = ("services", service) if service and name not in plan.lane.env else ("lanes", plan.name)
            declared[name] = self._filled(str(value), service, (*table, "env", name))
        return hiding_credentials(declared)

    def _filled(self, text: str, service: str | None, keys: tuple[str, ...]) -> str:
        config = self._plan.stack.config

        def variable(name: str) -> str:
            if value := self._seeded.get(name) or config.secret(name):
                return value
            hint = "export it, put it in .env, or print it from an earlier seed"
            raise config.error(f"{name} is not set", *keys, hint=hint)

        return fill_value(text, self.placeholders(service), variable)
