"""Where the outputs that make way for a new run's are kept."""

from pathlib import Path

from callsheet.model.case import digest
from callsheet.support.files import anchored


def previous_path(output: Path, state_folder: Path) -> Path:
    """Outputs of one name in different folders are kept apart."""
    real = anchored(output).resolve()
    is_in_project = real.parent == state_folder.parent
    name = output.name if is_in_project else f"{output.stem}-{digest(str(real))[:8]}{output.suffix}"
    return state_folder / "previous" / name


def side_path(output: Path, state_folder: Path, run_id: str) -> Path:
    """A place that belongs to one run, and that no later run takes."""
    return state_folder / "previous" / f"{output.stem}-{run_id}{output.suffix}"
