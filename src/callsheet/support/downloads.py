"""Pretrained models, fetched once from Hugging Face."""

from pathlib import Path

from callsheet.model.errors import UnreachableError
from callsheet.support.text import excerpt


def hub_file(repository: str, filename: str) -> Path:
    """A cached file, with no request at all; else a download with a progress bar. It blocks."""
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(repository, filename)
    if isinstance(cached, str):
        return Path(cached)
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        return Path(huggingface_hub.hf_hub_download(repository, filename))
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        message = f"cannot download {filename} from {repository}: {excerpt(str(error), 200)}"
        raise UnreachableError(message, hint="check the name and the network") from error
