"""A throwaway project with atoms in it."""

import json
import re
import textwrap


def atom_source(body="return {}", *, name="demo_go", params="", above=""):
    body = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    head = f'def {name}(auth_info: dict{params and ", "}{params}) -> dict:\n    """Do it."""\n'
    return f"{above}\n{head}{body}\n" if above else f"{head}{body}\n"


class Project:
    def __init__(self, folder, cli):
        self.folder = folder
        self.cli = cli
        self.root = folder / "integrations" / "atoms"
        self.seed = folder / "integrations" / "seed_registry.py"
        self.root.mkdir(parents=True)

    def write(self, source, name="demo_go", bundle="demo"):
        path = self.root / bundle / f"{name}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(source if isinstance(source, bytes) else source.encode())
        return path

    def atom(self, body="return {}", *, name="demo_go", bundle="demo", **parts):
        return self.write(atom_source(body, name=name, **parts), name, bundle)

    def declare(self, **bundles):
        self.seed.write_text(f"PROVIDER_META = {bundles!r}\n")

    def register(self, *flags, bundle="demo"):
        finished = self.cli("nexus", "register", bundle, *flags)
        assert finished.code == 0, finished.text
        return re.search(r"Connection id: (\S+)", finished.out)[1]

    def integration(self, connection_id, *flags):
        return self.cli(
            "atom",
            "test",
            "--bundle",
            "demo",
            "--mode",
            "integration",
            "--connection-id",
            connection_id,
            *flags,
        )

    def run(self, *flags, name="demo_go", **args):
        return self.cli("atom", "run", "--bundle", "demo", "--atom", name, "--args", json.dumps(args), *flags)

    def standing(self, name="demo_go"):
        atoms = json.loads(self.cli("atom", "list", "--json").out)["atoms"]
        return next((each["stage"], each["basis"]) for each in atoms if each["id"] == f"demo/{name}")

    def results(self, name="results.json"):
        return json.loads((self.folder / name).read_bytes())["test_results"]
