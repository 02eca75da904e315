"""Where models come from, and what goes wrong in getting one."""

import os
from pathlib import Path


class ModelError(Exception):
    """The name or the folder is not that of a model."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.hint = hint


class DownloadError(ModelError):
    """The hub did not give us the model."""


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "callsheet"


def cached(repository: str, filename: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, filename)
    return Path(found) if isinstance(found, str) else None


def download(repository: str, filename: str) -> Path:
    """A file from Hugging Face, with a progress bar. One that is cached costs no request."""
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        return cached(repository, filename) or Path(hf_hub_download(repository, filename))
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        reason = str(error).strip().partition("\n")[0]
        message = f"cannot download {filename} from {repository}: {reason}"
        raise DownloadError(message, "check the name and the network") from error


def fingerprint(*files: Path) -> str:
    """Changes whenever one of `files` is replaced."""
    return " ".join(f"{file.resolve()}:{file.stat().st_size}:{file.stat().st_mtime_ns}" for file in files)
