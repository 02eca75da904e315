import importlib
import sys
import textwrap

import pytest


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a real distribution on the path, of this process and of its children, as pip would leave it."""
    site = tmp_path / "site-packages"
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    modules = []

    def install(package, entry_points, source, group="callsheet.targets"):
        modules.append(module := package.replace("-", "_"))
        (site / f"{module}.py").write_text(textwrap.dedent(source))
        (info := site / f"{module}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        lines = [f"[{group}]", *(f"{name} = {place}" for name, place in entry_points.items())]
        (info / "entry_points.txt").write_text("\n".join(lines))
        importlib.invalidate_caches()

    yield install
    for module in modules:
        sys.modules.pop(module, None)
