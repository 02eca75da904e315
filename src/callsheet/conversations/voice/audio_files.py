"""Audio on disk: the cache of test utterances, and what `--save-audio` keeps."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from callsheet.conversations.voice.audio import Audio, read_audio
from callsheet.model.case import Case, digest
from callsheet.model.errors import CallsheetError, Location, UsageError
from callsheet.support.files import anchored, replacing
from callsheet.support.secrets import scrub

CACHE_FORMAT = 1
_LONGEST_PART_BYTES = 64  # Three of them fit in a file name of 255 bytes.


class UtteranceCache:
    """Losing it costs only time, so a file that cannot be read or written is a miss."""

    def __init__(self, state_folder: Path) -> None:
        self._folder = state_folder / "utterances" / f"v{CACHE_FORMAT}"

    def get(self, key: object) -> Audio | None:
        with suppress(UsageError):
            return read_audio(self._path(key))
        return None

    def put(self, key: object, audio: Audio) -> None:
        with suppress(CallsheetError), replacing(self._path(key)) as file:
            file.write(audio.wav())

    def _path(self, key: object) -> Path:
        return self._folder / f"{digest(key)}.wav"


class SavedAudio:
    """Files named CASE.turnN[.CONDITION][.TAG].utterance.wav and ….reply.wav."""

    def __init__(self, folder: Path, cases: Iterable[Case]) -> None:
        try:
            anchored(folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            message = f"cannot keep audio there: {error.strerror}"
            raise UsageError(message, where=Location(str(folder)), hint="give a folder") from error
        self._folder = folder
        self._namesakes = Counter(file_name_part(case.id).casefold() for case in cases)

    def keep(self, audio: Audio, case: Case, turn_index: int, *labels: str) -> str:
        return self.write(audio.wav(), case, f"turn{turn_index + 1}", *labels)

    def write(self, wav: bytes, case: Case, *labels: str) -> str:
        name = file_name_part(case.id)
        if self._namesakes[name.casefold()] > 1:
            name += f"-{digest((case.suite, case.id))[:6]}"
        path = self._folder / ".".join([name, *(file_name_part(label) for label in labels if label), "wav"])
        with replacing(path) as file:
            file.write(wav)
        return str(path)


def file_name_part(text: str) -> str:
    """`text` with nothing that a path or a shell would act on."""
    plain = re.sub(r"[^\w-]+", "-", scrub(text)).strip("-")
    if plain and len(plain.encode()) <= _LONGEST_PART_BYTES:
        return plain
    return plain.encode()[: _LONGEST_PART_BYTES - 7].decode(errors="ignore") + f"_{digest(text)[:6]}"
