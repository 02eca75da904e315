"""The suites and starter files that ship with the package."""

from pathlib import Path

FOLDER = Path(__file__).parent
DEMO = FOLDER / "demo"
DEMO_SUITES = (DEMO / "routing.yaml", DEMO / "conversations.yaml", DEMO / "goals.yaml")
STARTER = FOLDER / "starter"
