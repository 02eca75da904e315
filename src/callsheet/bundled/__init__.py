"""The suites and starter files that ship with the package."""

from pathlib import Path

FOLDER = Path(__file__).parent
DEMO_SUITES = (FOLDER / "demo" / "routing.yaml", FOLDER / "demo" / "conversations.yaml")
STARTER = FOLDER / "starter"
